using static Suite.Steps;

namespace Suite;

// The tests that read the same in every framework. Each file in frameworks/ names the attributes, and has the rest.

[Tests]
public partial class Good
{
    [Plain] public void Passes() => Mark(1);

    [Plain] public void Prints() => Console.WriteLine("to nobody");

    [Plain] public Task Waits() => WaitAlone(5);

    [Tests]
    public class Nested
    {
        [Plain] public Task Waits() => WaitAlone(12);
    }
}

[Tests]
public partial class Bad
{
    [Plain] public void Fails() => Require(false);

    [Plain] public void FailsToo() => Require(false);
}

[Tests]
public partial class Untidy
{
    [Plain] public void Passes() { }
}

[Tests]
public partial class Prepared
{
    private static bool isPrepared;

    [Plain] public void First() => Check(8);

    [Plain] public void Second() => Check(9);

    private static void Prepare()
    {
        isPrepared = true;
        Mark(7);
    }

    private static void Check(int id)
    {
        Require(isPrepared);
        Mark(id);
    }
}

[Tests]
public class Fresh
{
    [Plain] public void Visits() => VisitOnce();
}
