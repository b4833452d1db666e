namespace Lib;

public static class Sums
{
    private static (int Side, int Area) latest;

    public static int Area(int side) => latest.Side == side ? latest.Area : (latest = (side, side * side)).Area;

    public static int Twice(int value) => value + value;

    public static int Gross(int net) => net + 1;

    public static bool Settle(Func<bool> pending, bool waits)
    {
        while (waits && pending()) { }
        return waits;
    }
}
