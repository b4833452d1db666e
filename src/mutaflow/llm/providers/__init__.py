"""The providers, one a module, which `asking` lists. `transport` holds what they share."""
