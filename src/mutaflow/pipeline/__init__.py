"""pipeline.yaml, checked and compiled into doit tasks."""
