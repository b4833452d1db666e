global using Plain = Xunit.FactAttribute;
using Xunit;
using static Suite.Steps;

namespace Suite;

public class TestsAttribute : Attribute;

public partial class Good
{
    [Theory, InlineData(2), InlineData(3)] public void Rows(int id) => Mark(id);

    [Fact(Skip = "as asked")] public void Skips() { }

    [Fact, Trait("Category", "Slow")] public void Slow() => Mark(4);
}

public class Sourced
{
    public static IEnumerable<object[]> Rows => Parcels();

    [Theory, MemberData(nameof(Rows))] public void Weighs(Parcel parcel, Size size) => Require(parcel.Size == size);
}

public partial class Bad : IClassFixture<Bad.Fixture>
{
    public class Fixture : IDisposable { public void Dispose() => Mark(6); }
}

public partial class Untidy : IClassFixture<Untidy.Fixture>
{
    public class Fixture : IDisposable { public void Dispose() => Require(false); }
}

public partial class Prepared : IClassFixture<Prepared.Fixture>
{
    public class Fixture { public Fixture() => Prepare(); }
}
