"""One run on several machines.

1. `plan.py` estimates the work that is left, and says how many parts it is worth.
2. Each part works out its own share with `split.py`, and tests it in `running.py`.
3. Each part writes the file of `part.py`.
4. `merging.py` checks that the files make one whole run, and joins them in the ledger.
"""
