"""Runs the instrumented DLL outside Stryker: one mutant, in a process of its own."""
