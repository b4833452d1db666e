"""How a mutant gets its verdict, in every language: the runner contract, the policy, and the workers that apply it."""
