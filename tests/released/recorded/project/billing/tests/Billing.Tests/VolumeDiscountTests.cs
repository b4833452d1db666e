namespace Billing.Tests;

public class VolumeDiscountTests
{
    [Theory]
    [InlineData(9, 0)]
    [InlineData(10, 1)]
    [InlineData(50, 5)]
    [InlineData(250, 50)]
    public void Grows_with_the_quantity(int quantity, int discount)
    {
        Assert.Equal(discount, VolumeDiscount.For(new Line("Bulb", quantity, 2m)));
    }
}
