"""Frozen dataclasses and pure functions over them. Imports nothing else of ours."""
