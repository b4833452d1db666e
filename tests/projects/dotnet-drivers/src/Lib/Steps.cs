namespace Suite;

public enum Size { Small, Large }

public record Parcel(Size Size);

// What each framework's tests do. A mark stands for a mutant that was reached.
public static class Steps
{
    private static int running, visits;

    public static void Mark(int id)
    {
        using var map = new FileStream(Environment.GetEnvironmentVariable("MAP"), FileMode.Open, FileAccess.Write, FileShare.ReadWrite);
        map.Position = int.Parse(Environment.GetEnvironmentVariable("FIRST_MARK")) + id;
        map.WriteByte(1);
    }

    public static void Require(bool holds)
    {
        if (!holds) throw new InvalidOperationException("not so");
    }

    public static void VisitOnce() => Require(++visits == 1);

    public static async Task WaitAlone(int id)
    {
        Require(Interlocked.Increment(ref running) == 1);
        await Task.Delay(30);
        Mark(id);
        Interlocked.Decrement(ref running);
    }

    public static IEnumerable<object[]> Parcels()
    {
        Mark(10);
        return [[new Parcel(Size.Small), Size.Small], [new Parcel(Size.Large), Size.Large]];
    }
}
