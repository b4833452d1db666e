"""The runners of JavaScript tests, the fastest first.

framework.py runs a test framework under its driver, and driver.py is its line to that process.
command.py writes each mutant into the source, and runs the project's own command.
"""
