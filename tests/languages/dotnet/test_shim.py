import json

import pytest
from driving import Project

from mutaflow.languages.dotnet.shim import find_v3_uses, project_files
from mutaflow.model.config import Shim, Target
from mutaflow.model.errors import UsageError
from mutaflow.system.tree import Tree

LIBRARY, TESTS = "src/Lib/Lib.csproj", "tests/Lib.Tests/Lib.Tests.csproj"
BREAKER = "tests/Lib.Tests/Only v3;é.cs"


@pytest.fixture
def project(tmp_path):
    project = Project.copy("dotnet-runs/xunit3-mtp", tmp_path / "project")
    project.write(BREAKER, 'public class OnlyV3 { [Xunit.Fact] public void Skips() => Xunit.Assert.Skip("no"); }')
    return project


def overlay_of(project, *exclude):
    return project_files(Tree(project.root), Target("lib", "dotnet", LIBRARY, (TESTS,), shim=Shim(exclude)))


def test_an_exclusion_that_matches_nothing_is_refused(project):
    with pytest.raises(UsageError, match=r'"OnlyV3\.cs", which the shim .* matches no file'):
        overlay_of(project, "OnlyV3.cs")


@pytest.mark.engine
def test_files_that_break_the_shim_are_listed_until_a_person_excludes_them(project):
    with pytest.raises(UsageError, match=f"{BREAKER}:1: dynamic-skip") as raised:
        overlay_of(project)
    assert "shim: {exclude:" in raised.value.remedy


@pytest.mark.engine
def test_the_shim_gives_the_true_verdicts_and_stays_in_the_workspace(project):
    before = project.read(TESTS)
    project.declare(lib={"engine": "dotnet", "project": LIBRARY, "tests": [TESTS], "shim": {"exclude": [BREAKER]}})
    project.run("report", expect=0)
    totals = json.loads(project.read("StrykerOutput/aggregate-mutation-report.json"))
    assert totals["honest_score"] == 44.44
    assert project.read(TESTS) == before


SUITE = """\ufeffclass Tests : IAsyncLifetime {\r
    public ValueTask InitializeAsync() => default;\r
    [Xunit.Fact(\r
        Explicit = true)] public void Slow() { Assert.Skip("no"); }\r
    [Fact] public void Some() { Xunit.Assert\r
        .SkipWhen(true, "no"); }\r
    [Fact] public Task Waits() => Task.Delay(1, TestContext.Current.CancellationToken);\r
    [Fact] public void Logs() => Log(TestContext.Current);\r
    void Log(ITestContext context) { }\r
    static IEnumerable<TheoryDataRow<int>> Rows => [];\r
    [Fact] public async ValueTask Unawaited() => await Task.Yield();\r
    [Theory(SkipUnless = nameof(OnLinux))] public void Native(int n) { }\r
}"""


INNOCENT = """class Tests {
    // Assert.Skip("in a comment"); TestContext.Current
    [Fact(Skip = "TheoryDataRow")] public void Text() => Log(new Options { Explicit = true }, items.Skip(1));
#if NEVER
    ITestContext context;
#endif
}
class Connection : IAsyncDisposable { public ValueTask DisposeAsync() => default; }"""


EXPLICIT = "class Tests { [Fact(Explicit = true)] public void Slow() { } }"


@pytest.fixture(scope="module")
def suites(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("v3"))
    files = {"a/Suite.cs": SUITE, "b/Innocent.cs": INNOCENT, "c/Explicit.cs": EXPLICIT}
    for path, text in {**files, "c/xunit.runner.json": '{"explicit": "on"}'}.items():
        project.write(path, text)
    return project


@pytest.fixture(scope="module")
def hits(suites):
    return find_v3_uses(suites.root, ["a/Suite.cs", "b/Innocent.cs", "c/Explicit.cs"])


@pytest.mark.engine
def test_each_construct_is_found_and_classed(hits):
    assert [(hit.line, hit.construct, hit.is_translatable, hit.is_bearing) for hit in hits if hit.file[0] == "a"] == [
        (2, "valuetask-lifetime", True, True),
        (4, "explicit", False, False),
        (4, "dynamic-skip", False, False),
        (5, "dynamic-skip", False, True),
        (7, "cancellation-token", True, True),
        (8, "test-context", False, True),
        (9, "test-context", False, True),
        (10, "theory-data-row", True, True),
        (11, "valuetask-test", True, True),
        (12, "dynamic-skip", False, True),
    ]


@pytest.mark.engine
def test_comments_strings_inactive_code_and_namesakes_are_no_hits(hits):
    assert not [hit for hit in hits if hit.file == "b/Innocent.cs"]


@pytest.mark.engine
def test_explicit_tests_bear_on_coverage_where_the_runner_runs_them(hits):
    assert [hit.coverage_impact for hit in hits if hit.file == "c/Explicit.cs"] == ["bearing"]


@pytest.mark.engine
def test_the_command_gives_advice_and_decides_nothing(suites):
    summary = json.loads(suites.run("xunit-v3", "a", "b/Innocent.cs", "--json", expect=0).output)["summary"]
    assert (summary["files"], summary["recommendation"]) == (["a/Suite.cs"], "mtp")
    assert 'shim: {exclude: ["c/Explicit.cs"]}' in suites.run("xunit-v3", "c", expect=0).output
