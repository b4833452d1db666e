"""Running on a CI service.

`parts/` shares one run out over several machines. The other modules show how a run ended:
`outcome.py` reads that from its files, `summary.py` and `formats.py` write it down, and
`publishing.py` and `azure/` hand it to the service and the pull request.
"""
