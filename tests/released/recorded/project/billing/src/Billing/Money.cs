namespace Billing;

public static class Money
{
    /// <summary>To whole cents, with half a cent going up.</summary>
    public static decimal Round(decimal amount) => Math.Round(amount, 2, MidpointRounding.AwayFromZero);
}
