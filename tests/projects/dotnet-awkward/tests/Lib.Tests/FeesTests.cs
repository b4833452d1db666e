using Xunit;

namespace Lib.Tests;

public class FeesTests
{
    [Theory]
    [InlineData(7, 0)]
    [InlineData(7, 2)]
    public void Fee_is_added(int amount, int fee) => Assert.Equal(amount + fee, Fees.Add(amount, fee));

    [Fact]
    public void Flat_fee_is_small() => Assert.True(Fees.Flat() < 10);

    [Fact]
    public void Twice_three() => Assert.Equal(6, Linked.Twice(3));

    [Fact]
    public void Next_of_one() => Assert.Equal(2, Linked.Next(1));
}
