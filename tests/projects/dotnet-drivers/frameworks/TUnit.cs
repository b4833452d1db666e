global using Plain = TUnit.Core.TestAttribute;
using static Suite.Steps;

namespace Suite;

public class TestsAttribute : Attribute;

public class Everything
{
    [Before(Assembly)] public static void SetUp() => Mark(11);
}

[NotInParallel("a key of its own")]
public partial class Good
{
    [Before(Test)] public void SetUp() => Require(TestContext.Current != null && TestContext.Configuration.Get("shop:region") == "eu");

    [Test, Arguments(2), Arguments(3)] public void Rows(int id) => Mark(id);

    [Test, Skip("as asked")] public void Skips() { }

    [Test, Category("Slow")] public void Slow() => Mark(4);
}

public class Sourced
{
    public static IEnumerable<object[]> Rows() => Parcels();

    [Test, MethodDataSource(nameof(Rows)), DependsOn(typeof(Good), nameof(Good.Prints))]
    public async Task Weighs(Parcel parcel, Size size) => await Assert.That(parcel.Size).IsEqualTo(size);
}

public partial class Bad
{
    [After(Class)] public static void CleanUp() => Mark(6);
}

public partial class Untidy
{
    [After(Class)] public static void CleanUp() => Require(false);
}

public partial class Prepared
{
    [Before(Class)] public static void SetUp() => Prepare();
}
