"""Getting today's verdicts: from the ledger where they hold, from an engine where not, and past the guards."""
