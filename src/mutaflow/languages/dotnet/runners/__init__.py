"""The runners of .NET tests, the fastest first.

warm_host.py keeps a process up. vstest.py and mtp.py start a test platform for each run, and
platforms.py chooses between them. command.py builds each mutant, and runs the project's command.
The first three run one assembly at a time, in a worker's sandbox, as workers.py tells them to.
"""
