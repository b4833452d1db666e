"""`improve`: a model writes tests for the survivors, and those that are proven go into a patch.

Start at `improvement.py`. It runs `rounds.py` for each target, and a round has three steps:

1. `questions.py` asks the model about one source file, and reads its proposed tests.
2. `validation.py` rejects a test for what its text shows. The rest are candidates.
3. `proof.py` runs the candidates, without mutants and then with them. The rest are accepted.

All that depends on the language is behind `protocol.py`.
"""
