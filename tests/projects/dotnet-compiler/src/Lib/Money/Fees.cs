namespace Shop;

public static class Fees
{
    public static int Of(int total)
    {
#if WHOLESALE
        return total / 20;
#else
        return total / 10;
#endif
    }
}
