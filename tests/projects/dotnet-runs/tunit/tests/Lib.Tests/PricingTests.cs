namespace Lib.Tests;

public class PricingTests
{
    [Test]
    public async Task Total_multiplies() => await Assert.That(Pricing.Total(4, 3)).IsEqualTo(12);

    [Test]
    public async Task Fifty_is_bulk() => await Assert.That(Pricing.IsBulk(50)).IsTrue();

    [Test]
    public async Task Zero_fee_changes_nothing() => await Assert.That(Pricing.WithFee(7, 0)).IsEqualTo(7);

    [Test]
    public async Task Paid_label() => await Assert.That(Pricing.Label(true)).IsEqualTo("paid");
}
