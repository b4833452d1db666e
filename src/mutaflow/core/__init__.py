"""The core: how a mutant gets its verdict in every language, what is tested again, and the gate.

Front ends reach it through `mutaflow.api`. `verdicts.py` is the place to start reading.
"""
