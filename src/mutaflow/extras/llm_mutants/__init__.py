"""The LLM tier: mutants that a model proposes, kept in mutation-proposals/ and filtered each time they are used."""
