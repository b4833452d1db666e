using Xunit;

namespace Lib.Tests;

public class ApiTests
{
    [Fact]
    public void The_types_are_as_approved() => Assert.All(typeof(Shop).Assembly.GetTypes(), type => Assert.Equal("Lib", type.Namespace));
}
