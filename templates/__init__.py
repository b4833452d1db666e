"""Jinja2 templates: the files that `init` writes, and reports."""
