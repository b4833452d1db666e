"""Threads and a summary on a pull request.

`comments.py` decides what they say. `azure.py` and `github.py` send that, behind `protocol.py`.
"""
