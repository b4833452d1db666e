"""Running on a CI service.

`parts/` shares one run out over several machines. The other modules show how a run ended:
`outcome.py` reads that from its files, `summary.py` and `formats.py` write it down, and
`publishing.py`, `pull_requests/` and `dashboard.py` hand it to the services.
"""
