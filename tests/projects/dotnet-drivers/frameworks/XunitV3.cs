using Xunit;

[assembly: AssemblyFixture(typeof(Suite.Everything))]

namespace Suite;

// Xunit.cs has the rest.
public class Everything
{
    public Everything() => Steps.Mark(11);
}

public partial class Good
{
    public Good(Everything everything) => Steps.Require(everything != null && TestContext.Current.Test != null);
}
