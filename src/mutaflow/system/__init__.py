"""Processes, files, the store of caches, locks, workspaces, git and the console."""
