"""The core: how a mutant gets its verdict in every language, what is tested again, and the gate.

Front ends reach it through `mutaflow.api`. `verdicts.py` is the place to start reading.

A verdict takes this way from a test process to the gate:

1. A language's runner reports a `RunResult`, as languages/runner.py defines it.
2. execution.py hands that to policy.py, which asks for another run or gives a `Verdict`.
3. The language's session.py yields the verdict to verdicts.py, which saves it in the ledger.
4. stages/mutate.py writes it into a slice's report, and stages/verify.py reads it back.
5. gate.py compares the survivors with the baseline.
"""
