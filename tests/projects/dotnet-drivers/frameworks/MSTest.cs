global using Plain = Microsoft.VisualStudio.TestTools.UnitTesting.TestMethodAttribute;
global using Tests = Microsoft.VisualStudio.TestTools.UnitTesting.TestClassAttribute;
using Microsoft.VisualStudio.TestTools.UnitTesting;
using static Suite.Steps;

[assembly: Parallelize(Workers = 4, Scope = ExecutionScope.MethodLevel)]

namespace Suite;

[TestClass]
public class Everything
{
    [AssemblyInitialize] public static void SetUp(TestContext context) => Mark(11);
}

public partial class Good
{
    public TestContext TestContext { get; set; }

    [TestInitialize] public void SetUp() => Require((string)TestContext.Properties["region"] == "eu");

    [TestMethod, DataRow(2), DataRow(3)] public void Rows(int id) => Mark(id);

    [TestMethod, Ignore("as asked")] public void Skips() { }

    [TestMethod, TestCategory("Slow")] public void Slow() => Mark(4);
}

[TestClass]
public class Sourced
{
    public static IEnumerable<object[]> Rows => Parcels();

    [TestMethod, DynamicData(nameof(Rows))] public void Weighs(Parcel parcel, Size size) => Require(parcel.Size == size);
}

public partial class Bad
{
    [ClassCleanup] public static void CleanUp() => Mark(6);
}

public partial class Untidy
{
    [ClassCleanup] public static void CleanUp() => Require(false);
}

public partial class Prepared
{
    [ClassInitialize] public static void SetUp(TestContext context) => Prepare();
}
