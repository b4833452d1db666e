"""`mutaflow tests` with the real engines, in projects that have no ledger."""

import json

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

FEES = "export const half = (n) => n / 2;\nexport const LIMIT = 2 * 5;\n"
FEES += "function rate() { return { of: 2 }; }\nexport const fee = (n) => n * rate().of;\n"
OLD_JS = """import { beforeEach, describe, expect, it } from 'vitest';
import { fee, half, LIMIT } from '../src/fees.js';

describe('fees', () => {
  let amount;
  it('old and weak', () => { half(4); });
  it('first', () => { amount = 8; expect(half(4)).toBe(2); });
});
"""
NEW_JS = """  it('behind the first', () => { expect(half(6)).toBe(3); });
  it('weak', () => { expect(half(6)).not.toBeNull(); });
  it('of a constant', () => { expect(LIMIT).toBe(10); });
  it('needs the first', () => { expect(amount).toBe(8); half(amount); });
  it.each([[0, 0]])('row %i', (n) => { half(n); });
  it('throws', () => { fee(1); });
  describe('set up', () => {
    beforeEach(() => { fee(1); });
    it('weak', () => { half(2); });
    it('constant', () => { expect(LIMIT).toBe(10); });
  });
});
"""
THROWING_JS = """const assert = require('node:assert');
const { fee } = require('../src/fees.js');

it('throws', () => { fee(1); });
it('checks', () => { assert.equal(fee(2), 4); });
describe('set up', () => {
  beforeEach(() => { fee(1); });
  it('weak', () => { fee(2); });
});
"""
VERSIONS = {"jest": "30.5.2", "mocha": "12.0.3"}
NEW_CS = """
using System.Reflection;
using Xunit;

public class MoreTests
{
    [Fact]
    public void Strong() => Assert.Equal(16, Lib.Rates.Square(4));

    [Theory, InlineData(5), InlineData(6)]
    public void Weak(int n) => Assert.True(Lib.Rates.Square(n) > 0);

    [Fact]
    public void Members() =>
        Assert.Empty(typeof(Lib.Rates).Module.GetFields(BindingFlags.NonPublic | BindingFlags.Static));
}

public class SetUpTests
{
    public SetUpTests() => _ = (new int[Lib.Rates.Square(2)])[3];

    [Fact]
    public void Weak() => Lib.Rates.Square(2);
}
"""


def judged(project):
    """The status and line of each new test. The JSON is the one line that starts with a bracket and a brace."""
    output = project.run("tests", "--since", "main", "--json", expect=1).output
    [rows] = [json.loads(line) for line in output.splitlines() if line.startswith("[{")]
    return {row["name"]: (row["status"], row["line"]) for row in rows}


def test_vitest(warm_folder):
    packages = "js-edits/test-helper/before"
    project = Project.copy(packages, warm_folder(PROJECTS / packages))
    for file in [*project.root.glob("src/*"), *project.root.glob("test/*")]:
        file.unlink()
    project.declare(web=cases.JS)
    project.write("src/fees.js", FEES)
    project.write("test/fees.test.js", OLD_JS)
    project.commit()
    project.write("test/fees.test.js", OLD_JS.removesuffix("});\n") + NEW_JS)
    assert judged(project) == {
        "fees behind the first": ("Kills", 8),
        "fees weak": ("KillsNothing", 9),
        "fees of a constant": ("ReachesNothing", 10),
        "fees needs the first": ("Unknown", 11),
        "fees row 0": ("KillsNothing", 12),
        "fees throws": ("KillsByThrowing", 13),
        "fees set up weak": ("KillsNothing", 16),
        "fees set up constant": ("Kills", 17),
    }


@pytest.mark.matrix
def test_xunit(warm_folder):
    case = "dotnet-runs/static-state-vstest"
    project = Project.copy(case, warm_folder(PROJECTS / case))
    project.declare(lib=cases.DOTNET)
    project.commit()
    project.write("tests/Lib.Tests/MoreTests.cs", NEW_CS)
    assert judged(project) == {
        "MoreTests.Strong": ("Kills", 7),
        "MoreTests.Weak": ("KillsNothing", 10),
        "MoreTests.Members": ("OnlyInspects", 13),
        "SetUpTests.Weak": ("ReachesNothing", 22),
    }


@pytest.mark.matrix
@pytest.mark.parametrize("framework", ["jest", "mocha"])
def test_an_error_of_a_source_is_told_from_a_check(tmp_path, framework):
    project = Project(tmp_path / "fees")
    manifest = {"name": "fees", "scripts": {"test": framework}, "devDependencies": {framework: VERSIONS[framework]}}
    project.write("package.json", json.dumps(manifest))
    project.write(
        "src/fees.js", "function rate() { return { of: 2 }; }\nexports.fee = function (n) { return n * rate().of; };\n"
    )
    project.declare(web=cases.JS)
    project.commit()
    project.write("test/fees.test.js", THROWING_JS)
    assert {name: status for name, (status, _) in judged(project).items()} == {
        "throws": "KillsByThrowing",
        "checks": "Kills",
        "set up weak": "KillsNothing",
    }
