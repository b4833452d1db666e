using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace Lib.Tests;

[TestClass]
public class PricingTests
{
    [TestMethod]
    public void Total_multiplies() => Assert.AreEqual(12, Pricing.Total(4, 3));

    [TestMethod]
    public void Fifty_is_bulk() => Assert.IsTrue(Pricing.IsBulk(50));

    [TestMethod]
    public void Zero_fee_changes_nothing() => Assert.AreEqual(7, Pricing.WithFee(7, 0));

    [TestMethod]
    public void Paid_label() => Assert.AreEqual("paid", Pricing.Label(true));
}
