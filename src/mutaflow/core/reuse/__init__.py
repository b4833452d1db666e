"""What to re-test, and the ledger that it is decided from."""
