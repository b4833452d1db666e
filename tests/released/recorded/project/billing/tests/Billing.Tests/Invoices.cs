namespace Billing.Tests;

internal static class Invoices
{
    /// <summary>A valid invoice with a total of 120.</summary>
    public static Invoice Typical() => new("INV-1042", new DateOnly(2030, 3, 1), 0.2m, [new Line("Lamp", 2, 50m)]);
}
