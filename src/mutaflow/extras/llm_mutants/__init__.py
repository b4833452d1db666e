"""LLM mutants: extras that a model proposes, one function at a time.

A model's answers are kept in mutation-proposals/, and filtered each time that they are used.
`proposing` holds the steps, which are:

1. `code` and `functions` read the sources, and give each function a fingerprint.
2. `store` finds the answers that were stored for those functions.
3. `generation` asks about the others, within the budget.
4. `filtering` turns proposals into mutants, with `alignment`, `safety` and `categories`.
"""
