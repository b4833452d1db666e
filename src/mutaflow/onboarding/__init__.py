"""Finding the targets in a repository, and writing its first pipeline.yaml."""
