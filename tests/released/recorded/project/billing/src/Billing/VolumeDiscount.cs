namespace Billing;

/// <summary>5% off a line from 10 units, and 10% from 100.</summary>
public static class VolumeDiscount
{
    public static decimal For(Line line) => Money.Round(line.Amount * Rate(line.Quantity));

    private static decimal Rate(int quantity)
    {
        if (quantity >= 100)
        {
            return 0.10m;
        }

        return quantity >= 10 ? 0.05m : 0m;
    }
}
