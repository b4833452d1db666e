"""The warm host: runs the mutants that Stryker made, each in a fresh load context of a process that stays up."""
