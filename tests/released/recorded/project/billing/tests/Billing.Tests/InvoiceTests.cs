namespace Billing.Tests;

public class InvoiceTests
{
    [Fact]
    public void Total_is_net_plus_tax()
    {
        var invoice = Invoices.Typical();

        Assert.Equal((100m, 20m, 120m), (invoice.Net, invoice.Tax, invoice.Total));
    }

    [Fact]
    public void Net_adds_up_the_discounted_lines()
    {
        var invoice = Invoices.Typical() with { Lines = [new Line("Lamp", 2, 50m), new Line("Bulb", 20, 1m)] };

        Assert.Equal(119m, invoice.Net);
    }

    [Fact]
    public void Half_a_cent_of_tax_goes_up()
    {
        var invoice = Invoices.Typical() with { TaxRate = 0.1m, Lines = [new Line("Fuse", 1, 0.25m)] };

        Assert.Equal(0.03m, invoice.Tax);
    }
}
