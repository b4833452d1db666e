"""New tests take the manner of the file that they go into, in each framework."""

import pytest
from improve.parsing import admit, parse

from mutaflow.improve.test_files import written
from mutaflow.languages.dotnet import test_writing
from mutaflow.languages.js import test_writing as javascript
from mutaflow.model.text import Text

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
VITEST = """\ufeffimport { describe, expect, it } from "vitest";
import { tax } from "../src/tax";
«import { fee } from "../src/tax";
»
describe("tax", () => {
  describe("of one", () => {
    it("doubles", () => expect(tax(1)).toBe(2));
«
    it("doubles (2)", () => {
      expect(tax(fee(1))).toBe(2);
    });
»  });
});
""".replace("\n", "\r\n")
JEST = """const { tax } = require('../src/tax')

test('doubles', () => {
    expect(tax(1)).toBe(2)
})«

test.each([2])('doubles %i', (net) => {
    expect(tax(net)).toBe(4)
})
»"""
MOCHA = """'use strict';
const { tax } = require('../src/tax');
«const assert = require('node:assert');
»
describe('tax', function () {
\tit('exists', function () {
\t\ttax.should.be.a('function');
\t});
«
\tit('doubles', function () {
\t\tassert.equal(tax(1), 2);
\t});
»});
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
    "vitest": (
        VITEST,
        "test/tax.test.ts",
        "of one",
        ('import { it, vi } from "vitest";', 'import { fee, tax } from "../src/tax";'),
        'it("doubles", () => {\n    expect(tax(fee(1))).toBe(2);\n});',
    ),
    "jest": (
        JEST,
        "test/tax.test.js",
        "",
        (),
        "test.each([2])('doubles %i', (net) => {\n  expect(tax(net)).toBe(4)\n})",
    ),
    "mocha": (
        MOCHA,
        "test/tax.cjs",
        "tax",
        ("const assert = require('node:assert');",),
        "it('doubles', function () {\n  assert.equal(tax(1), 2);\n});",
    ),
}


def before(marked):
    return "".join(piece.rpartition("»")[2] for piece in marked.split("«"))


@pytest.mark.parametrize("framework", TESTS)
def test_a_test_is_added_in_the_files_own_manner(framework, tmp_path):
    """What stands between « and » is new."""
    marked, path, *proposal = TESTS[framework]

    candidates = admit(tmp_path, {path: before(marked)}, [(path, *proposal)])

    assert written(candidates).files == {path: marked.replace("«", "").replace("»", "").encode()}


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
        ("vitest", "test/new.test.ts", 'import { fee, tax } from "../src/tax";\r\n\r\nit("doubles", () => {\r\n  exp'),
        ("jest", "test/new.test.js", "test.each([2])('doubles %i', (net) => {\n    expect"),
        ("mocha", "test/new.cjs", "'use strict';\n\nconst assert = require('node:assert');\n\nit('doubles'"),
    ],
)
def test_a_new_file_follows_its_neighbour(framework, path, start, tmp_path):
    marked, neighbour, *proposal = TESTS[framework]

    candidates = admit(tmp_path, {neighbour: before(marked)}, [(path, *proposal)])

    assert start in written(candidates).files[path].decode()


def test_tests_of_one_name_are_numbered_and_share_their_imports(tmp_path):
    marked, path, *proposal = TESTS["vitest"]

    candidates = admit(tmp_path, {path: before(marked)}, [(path, *proposal)] * 2)

    assert [each.name for each in candidates] == ["doubles (2)", "doubles (3)"]
    assert written(candidates).files[path].count(b"import { fee }") == 1


@pytest.mark.parametrize(
    ("dialect", "path", "code", "names"),
    [
        (
            test_writing,
            "A.cs",
            'class A { void F() { _log?.LogError("a"); logger.Info("a"); Console.WriteLine(1); Math.Log(2); } }',
            ["LogError", "logger.Info", "Console.WriteLine"],
        ),
        (
            javascript,
            "a.ts",
            'this.logger.info("a"); console?.warn(1); Math.log(2); response.error("a"); const a = log.debug(1);',
            ["logger.info", "console.warn"],
        ),
    ],
)
def test_logging_calls_are_told_from_their_namesakes(dialect, path, code, names):
    [parsed] = parse([(path, Text(code))])

    assert [name for name, _ in dialect.logging_calls(parsed)] == names
