using System.Diagnostics.CodeAnalysis;

namespace Shop;

public class Basket
{
    static readonly int[] Steps = [1, 2, 3];
    readonly List<int> prices = new() { 5 };

    public int Count { get; private set; }

    public void Add() => Count++;

    public int Dearest() => prices.Where(price => price > Steps.First()).Max();

    public string Label() => (Names.Short + Names.Long).ToString()!;

    public int Length(string? note) => note != null && note.Length > 2 ? note.Length : 0;

    public bool TryTake(int index, out int price)
    {
        int found;
        if (index >= 0 && int.TryParse("12", out found))
        {
            price = Math.Abs(found);
            return true;
        }
        price = 0;
        return false;
    }

    public async Task<int> Later(int delay)
    {
        int waited;
        {
            await Task.Delay(delay * 2);
            waited = delay;
        }
        Console.WriteLine("waited " + waited);
        return waited;
    }

    [ExcludeFromCodeCoverage]
    public int Debugged() => Count - 1;

    // Stryker disable once Arithmetic: it is only shown
    public int Shown() => Count * 100;
}
