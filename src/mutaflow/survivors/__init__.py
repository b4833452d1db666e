"""Working on survivors by hand: the work list, `check` and `accept`. No model is involved."""
