"""Mutation testing over stock Stryker.NET and StrykerJS."""
