namespace Billing;

/// <summary>After a week's grace, 0.1% of the total for each day since the due date, up to a quarter of it.</summary>
public static class LateFee
{
    private const int GraceDays = 7;
    private const decimal DailyRate = 0.001m;

    public static decimal For(Invoice invoice, DateOnly paid)
    {
        var daysLate = paid.DayNumber - invoice.Due.DayNumber;
        if (daysLate <= GraceDays)
        {
            return 0m;
        }

        var fee = invoice.Total * DailyRate * daysLate;
        return Money.Round(Math.Min(fee, invoice.Total / 4));
    }
}
