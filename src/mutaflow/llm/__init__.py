"""Asking a language model, for LLM mutants and for `improve`.

A feature writes a `Question` and gives it to an `Asker`, which keeps the budget, retries and checks
the answer. The providers behind it only send one question and read the reply.
"""
