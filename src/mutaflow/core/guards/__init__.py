"""Checks that a result can be trusted, whatever the engine. Those that read an engine's own output live with it."""
