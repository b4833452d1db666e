using Billing.Validators;

namespace Billing.Tests;

public class InvoiceValidatorTests
{
    [Fact]
    public void A_typical_invoice_has_no_problems()
    {
        Assert.Empty(InvoiceValidator.Problems(Invoices.Typical()));
    }

    [Fact]
    public void An_invoice_may_be_free_of_tax()
    {
        Assert.Empty(InvoiceValidator.Problems(Invoices.Typical() with { TaxRate = 0m }));
    }

    [Fact]
    public void The_number_needs_its_prefix()
    {
        var problems = InvoiceValidator.Problems(Invoices.Typical() with { Number = "1042" });

        Assert.Contains("INV-", Assert.Single(problems));
    }

    [Theory]
    [InlineData(-1)]
    [InlineData(1)]
    [InlineData(20)]
    public void The_tax_rate_is_a_fraction(int rate)
    {
        var problems = InvoiceValidator.Problems(Invoices.Typical() with { TaxRate = rate });

        Assert.Contains("tax rate", Assert.Single(problems));
    }

    [Fact]
    public void A_quantity_of_zero_is_a_problem()
    {
        var problems = InvoiceValidator.Problems(Invoices.Typical() with { Lines = [new Line("Lamp", 0, 50m)] });

        Assert.Single(problems);
    }

    [Fact]
    public void An_invoice_needs_a_line()
    {
        var problems = InvoiceValidator.Problems(Invoices.Typical() with { Lines = [] });

        Assert.Contains("There are no lines.", problems);
    }
}
