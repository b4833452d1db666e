namespace Billing;

public sealed record Line(string Description, int Quantity, decimal UnitPrice)
{
    public decimal Amount => Quantity * UnitPrice;
}

public sealed record Invoice(string Number, DateOnly Due, decimal TaxRate, IReadOnlyList<Line> Lines)
{
    public decimal Net => Lines.Sum(line => line.Amount - VolumeDiscount.For(line));

    public decimal Tax => Money.Round(Net * TaxRate);

    public decimal Total => Net + Tax;
}
