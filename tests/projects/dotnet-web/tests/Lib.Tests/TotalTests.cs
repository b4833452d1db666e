using System.Runtime.CompilerServices;
using Microsoft.AspNetCore.Mvc.Testing;
using Microsoft.EntityFrameworkCore;
using Xunit;

public class TotalTests
{
    [Fact]
    public async Task Adds_the_postage()
    {
        // Each copy of EF Core in each process leaves one file.
        var copy = $"{Environment.ProcessId}-{RuntimeHelpers.GetHashCode(typeof(DbContext))}";
        if (Environment.GetEnvironmentVariable("SEEN") is { } seen) File.WriteAllText(Path.Combine(seen, copy), "");

        await using var application = new WebApplicationFactory<Program>();
        Assert.InRange(int.Parse(await application.CreateClient().GetStringAsync("/total/3")), 18, 21);
    }
}
