"""Stock Stryker.NET behind the engine protocol."""
