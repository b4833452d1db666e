"""The runners for JavaScript: a test framework under its driver, and the project's own command."""
