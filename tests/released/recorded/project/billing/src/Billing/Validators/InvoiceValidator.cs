namespace Billing.Validators;

public static class InvoiceValidator
{
    /// <summary>Every reason why the invoice cannot be sent.</summary>
    public static IReadOnlyList<string> Problems(Invoice invoice)
    {
        var problems = new List<string>();
        if (!invoice.Number.StartsWith("INV-", StringComparison.Ordinal))
        {
            problems.Add("The number must start with INV-.");
        }

        if (invoice.TaxRate < 0m || invoice.TaxRate >= 1m)
        {
            problems.Add("The tax rate must be a fraction, such as 0.2.");
        }

        if (invoice.Lines.Count == 0)
        {
            problems.Add("There are no lines.");
        }

        if (invoice.Lines.Any(line => line.Quantity <= 0))
        {
            problems.Add("Every quantity must be positive.");
        }

        return problems;
    }
}
