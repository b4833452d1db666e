"""The front ends that stay up between edits, for a terminal, an editor or a coding agent."""
