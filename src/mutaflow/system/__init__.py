"""Processes, files, locks, workspaces, git and the console."""
