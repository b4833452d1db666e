"""The baseline of accepted survivors, and how results compare with it."""
