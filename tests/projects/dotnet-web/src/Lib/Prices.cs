public static class Prices
{
    static readonly int Postage = 6 / 2;

    public static int Total(int price, int count) => price * count + Postage + Tip(price);

    static int Tip(int price) => price / 100;
}
