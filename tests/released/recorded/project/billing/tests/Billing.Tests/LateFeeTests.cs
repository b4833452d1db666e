namespace Billing.Tests;

public class LateFeeTests
{
    private static decimal FeeAfter(int days)
    {
        var invoice = Invoices.Typical();
        return LateFee.For(invoice, invoice.Due.AddDays(days));
    }

    [Fact]
    public void The_last_day_of_grace_is_free()
    {
        Assert.Equal(0m, FeeAfter(7));
    }

    [Fact]
    public void After_the_grace_every_day_counts()
    {
        Assert.Equal(0.96m, FeeAfter(8));
    }

    [Fact]
    public void A_very_late_payment_is_capped()
    {
        Assert.Equal(30m, FeeAfter(400));
    }
}
