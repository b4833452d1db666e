"""However a mutant ends a run, its verdict says so. Each runner tests one project, with a mutant for each ending."""

from dataclasses import replace

import cases
import psutil
import pytest
from driving import Project

from mutaflow.languages.dotnet import config, engine
from mutaflow.languages.protocol import BuiltInJob, KnownCoverage
from mutaflow.model import limits
from mutaflow.model.config import Target
from mutaflow.model.limits import GIB, Limit
from mutaflow.model.mutants import MutantRun, Status
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

TARGET = Target("lib", "dotnet", cases.DOTNET["project"], tuple(cases.DOTNET["tests"]), mutate=("**/Odd.cs",))
ENDINGS = {
    "exits": (Status.KILLED, "the tests crashed"),
    "overflows": (Status.KILLED, "Stack overflow"),
    "eats": (Status.KILLED, "GB of memory"),
    "hangs": (Status.TIMEOUT, "did not end"),
    "asserts": (Status.KILLED, "as asked"),
    "scans": (Status.KILLED, "as asked"),
    "filtered": (Status.NO_COVERAGE, ""),
}
LIBRARY = "".join(f"    public static int {name.title()}(int {name}) => {name} + 1;\n" for name in ENDINGS)
TESTS = """
using System.Diagnostics;
using Xunit;

namespace Lib.Tests;

public class OddTests
{
    [Fact]
    public void Misbehaves()
    {
        if (Odd.Exits(1) != 2) Environment.Exit(0);
        if (Odd.Overflows(1) != 2) new Thread(() => Deeper(0), 256 * 1024).Start();
        if (Odd.Overflows(1) != 2 || Odd.Hangs(1) != 2) Thread.Sleep(Timeout.Infinite);
        for (var held = new List<int[]>(); Odd.Eats(1) != 2;) held.Add(Enumerable.Repeat(1, 1 << 20).ToArray());
        Debug.Assert(Odd.Asserts(1) == 2, "as asked");
    }

    [Fact, Trait("Category", "Slow")]
    public void Is_filtered_out() => Assert.Equal(2, Odd.Filtered(1));

    private static int Deeper(int depth) => Deeper(depth + 1) + 1;
}

public class ScanTests
{
    // In a warm process, it finds the library of an earlier run.
    [Fact]
    public void Takes_the_first_library()
    {
        var library = AppDomain.CurrentDomain.GetAssemblies().Append(typeof(Odd).Assembly).First(IsOurs);
        Assert.True((int)library.GetType("Lib.Odd").GetMethod("Scans").Invoke(null, [1]) == 2, "as asked");
    }

    private static bool IsOurs(System.Reflection.Assembly assembly) => assembly.GetName().Name == "Lib";
}
"""


@pytest.mark.parametrize(
    ("case", "runner"),
    [("xunit2", "auto"), *cases.in_the_matrix(("xunit2", "stock"), ("xunit3-mtp", "auto"), ("xunit3-mtp", "stock"))],
)
def test_each_ending_gets_its_verdict_and_the_users_filter_holds(tmp_path, monkeypatch, case, runner):
    monkeypatch.setattr(config, "LONG", Limit(2, 3))  # only a mutant that never ends meets it
    monkeypatch.setattr(limits, "GIB", GIB // 8)
    project = Project.copy(f"dotnet-runs/{case}", tmp_path / "my project")
    project.write("src/Lib/Odd.cs", f"namespace Lib;\npublic static class Odd\n{{\n{LIBRARY}}}\n")
    project.write("tests/Lib.Tests/OddTests.cs", TESTS)
    earlier = psutil.Process().children()
    run = Run(Tree(project.root), 2)
    target = replace(TARGET, runner=runner, stryker={"test-case-filter": "Category!=Slow"})
    with engine.session(run, BuiltInJob(target, engine.layout(run, target).sources)) as session:
        mutant_runs = [
            MutantRun(listed.mutant, listed.coverage) for listed in session.discover(KnownCoverage()).mutants
        ]
        next(session.test(mutant_runs[-2:]))  # a caller may leave early
        verdicts = {mutant.replacement.split()[0]: verdict for mutant, verdict in session.test(mutant_runs)}
    for name, (status, words) in ENDINGS.items():
        assert (verdicts[name].status, words in verdicts[name].reason) == (status, True), (name, verdicts[name])
    assert verdicts["scans"].killed_by == ("Lib.Tests#Lib.Tests.ScanTests.Takes_the_first_library",)
    started = [child for child in psutil.Process().children() if child not in earlier]
    assert not [child for child in started if "dotnet" in child.name()]
