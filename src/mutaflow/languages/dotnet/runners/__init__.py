"""The runners of .NET tests: the warm host, isolated runs under VSTest or MTP, and the project's own command."""
