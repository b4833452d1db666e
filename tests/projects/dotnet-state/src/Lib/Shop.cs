using System.ComponentModel;

namespace Lib;

// Each member has one mutant. tests/Shared/Checks.cs says how the tests notice it.
public static class Shop
{
    private static readonly int Rate = Environment.ProcessorCount + 100_000;

    public static int Total { get; private set; }

    public static int Visits { get; private set; }

    public static void Main(string[] args) => Console.Write(int.Parse(args[0]) + 3);

    public static int InAPlugin(int value) => value + 4;

    public static int InTheProjectsOwnFolder(int value) => value + 5;

    public static void Buy(int price) => Total = Total + price;

    public static int Opened(int doors) => doors + 1;

    public static int Converted(int amount) => amount + Rate;

    public static int InRegion(int fee) => fee + 6;

    public static void Save(string path)
    {
        File.WriteAllText(path, path);
    }

    public static void Release(string path)
    {
        File.Delete(path);
    }

    public static void Register(Type type, Attribute attribute)
    {
        TypeDescriptor.AddAttributes(type, attribute);
    }

    public static void Visit() => Visits++;

    public static int Unchecked(int value) => value + 7;

    public static int Unreached(int value) => value + 8;

    public static string Greeting(string name, string title) => title + name;
}
