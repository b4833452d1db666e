"""Front ends for users of the old Stryker.NET scripts. Each translates their flags and files into a pipeline."""
