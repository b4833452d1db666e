global using Plain = NUnit.Framework.TestAttribute;
global using Tests = NUnit.Framework.TestFixtureAttribute;
using NUnit.Framework;
using static Suite.Steps;

[assembly: Parallelizable(ParallelScope.All)]

namespace Suite;

[SetUpFixture]
public class Everything
{
    [OneTimeSetUp] public void SetUp() => Mark(11);
}

public partial class Good
{
    [SetUp] public void SetUp() => Require(TestContext.Parameters["region"] == "eu");

    [TestCase(2), TestCase(3)] public void Rows(int id) => Mark(id);

    [Test, Ignore("as asked")] public void Skips() { }

    [Test, Category("Slow")] public void Slow() => Mark(4);
}

public class Sourced
{
    [TestCaseSource(typeof(Steps), nameof(Parcels))] public void Weighs(Parcel parcel, Size size) => Require(parcel.Size == size);
}

public partial class Bad
{
    [OneTimeTearDown] public void CleanUp() => Mark(6);
}

public partial class Untidy
{
    [OneTimeTearDown] public void CleanUp() => Require(false);
}

public partial class Prepared
{
    [OneTimeSetUp] public void SetUp() => Prepare();
}
