using Xunit;

namespace Lib.Tests;

public class SlowTests
{
    [Fact]
    public void Takes_its_time() => Thread.Sleep(3000);
}
