namespace Lib;

public static class Linked
{
    public static int Twice(int n) => n * 2;

    public static int Half(int n) => n / 2;

    // Stryker disable all : not worth testing
    public static int Next(int n) => n + 1;
}
