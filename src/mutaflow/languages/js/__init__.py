"""StrykerJS behind the engine protocol."""
