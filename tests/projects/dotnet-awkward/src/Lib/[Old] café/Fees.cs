namespace Lib;

public static class Fees
{
#line 200 "Fees.template"
    public static int Add(int amount, int fee) // 💶
    {
        return amount + fee;
    }
#line default

    public static int Flat()
    {
        return 5;
    }

#if !NET10_0_OR_GREATER
    public static int Old(int amount) => amount - 1;
#endif
}
