"""The static checks and the layout of new tests in C#. None of these tests is ever executed."""

import pytest
from improve.parsing import before_and_after, parse, reasons_for, validated

from mutaflow.improve.test_files import with_tests
from mutaflow.languages.dotnet import test_writing
from mutaflow.model.text import Text

OK = "Assert.Equal(2, Tax.Of(1));"
BODIES_BY_REASON = {
    None: [
        OK,
        "Tax.Of(1).Should().Be(2);",
        "Tax.Of(1).ShouldBe(2);",
        "Assert.That(Tax.Of(1), Is.EqualTo(2));",
        "Assert.ThrowsException<Exception>(() => Tax.Of(0));",
        "var log = new Mock<ILog>(); Tax.Of(1, log.Object); log.Verify(it => it.Write());",
        f'var file = Path.Combine(Path.GetTempPath(), "a.cs"); File.WriteAllText(file, ""); {OK}',
        'Assert.Equal(2, Tax.Parse(File.ReadAllText("rates.csv")));',
        f"order.Process(); var draw = new Random(1); {OK} // Process.Start",
    ],
    "does not compile": ["Assert.Equal(2, Tax.Of(1);"],
    "is not one plain test": [f"{OK} }} [Fact] public void B() {{ {OK}", f"\n#if DEBUG\n{OK}\n#endif\n"],
    "asserts nothing": [
        "Tax.Of(1); // Assert.Equal(2, Tax.Of(1));",
        "Tax.Of(1); Assert.True(true);",
        "var tax = Tax.Of(1); Assert.Equal(tax, tax);",
        "Tax.Of(1); Assert.That(1, Is.EqualTo(1));",
        "Tax.Of(1); Assert.Pass();",
    ],
    "flakes": [f"Assert.True(new Random().Next(2) == 0); {OK}", f"Assert.True(System.Random.Shared.Next(2) < 1); {OK}"],
    "reads the source": [
        'Assert.Contains(">=", File.ReadAllText("../src/Tax.cs"));',
        "Assert.Equal(3, typeof(Tax).Assembly.GetTypes().Length);",
    ],
    "reads the mutation switch": [
        'Assert.Null(Environment.GetEnvironmentVariable("STRYKER_MUTANT_FILE"));',
        "Assert.Empty(Environment.GetEnvironmentVariables());",
    ],
    "starts or ends a process": [f'System.Diagnostics.Process.Start("true"); {OK}', f"Environment.Exit(0); {OK}"],
    "opens a socket": [f"using var client = new HttpClient(); {OK}", f"TcpClient client = new(); {OK}"],
    "edits the source": [f'File.WriteAllText("src/Tax.cs", ""); {OK}'],
    "writes outside a temp folder": [
        f'File.AppendAllText("out.txt", ""); {OK}',
        f'File.Delete(Path.Combine(Path.GetTempPath(), "../a")); {OK}',
        f'using var writer = new StreamWriter("out.txt"); {OK}',
    ],
}


def test_each_test_is_valid_or_rejected_for_its_own_reason(tmp_path):
    file = "tests/TaxTests.cs", "public class TaxTests\n{\n}\n"
    expected = {body: reason for reason, bodies in BODIES_BY_REASON.items() for body in bodies}

    reasons = reasons_for(tmp_path, file, (), "[Fact] public void A() {{ {} }}", expected)

    assert reasons == expected


XUNIT = """\ufeffnamespace Shop.Tests;

public class TaxTests
{
    [Fact]
    public void Doubles() => Assert.Equal(2, Tax.Of(1));
«
    [Theory]
    [InlineData(2)]
    public void Doubles_2(int net)
    {
        Assert.Equal(@"4
  a", Tax.Text(net));
    }
»}
""".replace("\n", "\r\n")
NUNIT = """using NUnit.Framework;
«using System.Linq;
»
namespace Shop.Tests
{
\t[TestFixture]
\tpublic class TaxTests
\t{
\t\t[Test]
\t\tpublic void Doubles()
\t\t{
\t\t\tAssert.That(Tax.Of(1), Is.EqualTo(2));
\t\t}
«
\t\t[TestCase(2, ExpectedResult = 4)]
\t\tpublic int Sums(int net)
\t\t{
\t\t\treturn Tax.All(net).Sum();
\t\t}
»\t}
}"""
MSTEST = """using Microsoft.VisualStudio.TestTools.UnitTesting;

namespace Shop.Tests;

[TestClass]
public class TaxTests
{
  [TestMethod]
  public void Doubles() => Assert.AreEqual(2, Tax.Of(1));
}

[TestClass]
public class FeeTests
{
  [TestMethod]
  public void Is_flat() => Assert.AreEqual(1, Fee.Of(9));
«
  [TestMethod]
  public void Is_free()
  {
    Assert.AreEqual(0, Fee.Of(0));
  }
»}
"""
TESTS = {
    "xunit": (
        XUNIT,
        "tests/TaxTests.cs",
        "TaxTests",
        (),
        '[Theory]\n[InlineData(2)]\npublic void Doubles(int net)\n{\n\tAssert.Equal(@"4\n  a", Tax.Text(net));\n}',
    ),
    "nunit": (
        NUNIT,
        "tests/TaxTests.cs",
        "Unknown",
        ("using NUnit.Framework;", "using System.Linq;"),
        "[TestCase(2, ExpectedResult = 4)]\npublic int Sums(int net)\n{\n  return Tax.All(net).Sum();\n}",
    ),
    "mstest": (
        MSTEST,
        "tests/TaxTests.cs",
        "FeeTests",
        (),
        "[TestMethod]\n    public void Is_free()\n    {\n        Assert.AreEqual(0, Fee.Of(0));\n    }",
    ),
}


@pytest.mark.parametrize("framework", TESTS)
def test_a_test_is_added_in_the_files_own_manner(framework, tmp_path):
    marked, path, *proposal = TESTS[framework]
    before, after = before_and_after(marked)

    candidates = validated(tmp_path, {path: before}, [(path, *proposal)])

    assert with_tests(candidates).files == {path: after.encode()}


@pytest.mark.parametrize(
    ("framework", "path", "start"),
    [
        ("xunit", "tests/NewTests.cs", "\ufeffnamespace Shop.Tests;\r\n\r\npublic class NewTests\r\n{\r\n    [Theory]"),
        (
            "nunit",
            "tests/NewTests.cs",
            "\nnamespace Shop.Tests\n{\n\t[TestFixture]\n\tpublic class NewTests\n\t{\n\t\t[",
        ),
        (
            "mstest",
            "tests/a/NewTests.cs",
            ";\n\nnamespace Shop.Tests;\n\n[TestClass]\npublic class NewTests\n{\n  [Test",
        ),
    ],
)
def test_a_new_file_follows_its_neighbour(framework, path, start, tmp_path):
    marked, neighbour, *proposal = TESTS[framework]
    before, _ = before_and_after(marked)

    candidates = validated(tmp_path, {neighbour: before}, [(path, *proposal)])

    assert start in with_tests(candidates).files[path].decode()


def test_logging_calls_are_told_from_their_namesakes():
    calls = '_log?.LogError("a"); logger.Info("a"); Console.WriteLine(1); Math.Log(2);'
    [parsed] = parse([("A.cs", Text(f"class A {{ void F() {{ {calls} }} }}"))])

    names = [name for name, _ in test_writing.logging_calls(parsed)]

    assert names == ["LogError", "logger.Info", "Console.WriteLine"]
