import json

import pytest
from driving import Project

from mutaflow.languages.dotnet.shim import find_v3_uses

pytestmark = pytest.mark.engine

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
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("v3"))
    files = {"a/Suite.cs": SUITE, "b/Innocent.cs": INNOCENT, "c/Explicit.cs": EXPLICIT}
    for path, text in {**files, "c/xunit.runner.json": '{"explicit": "on"}'}.items():
        project.write(path, text)
    return project


@pytest.fixture(scope="module")
def hits(project):
    return find_v3_uses(project.root, ["a/Suite.cs", "b/Innocent.cs", "c/Explicit.cs"])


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


def test_comments_strings_inactive_code_and_namesakes_are_no_hits(hits):
    assert not [hit for hit in hits if hit.file == "b/Innocent.cs"]


def test_explicit_tests_bear_on_coverage_where_the_runner_runs_them(hits):
    assert [hit.coverage_impact for hit in hits if hit.file == "c/Explicit.cs"] == ["bearing"]


def test_the_command_gives_advice_and_decides_nothing(project):
    summary = json.loads(project.run("xunit-v3", "a", "b/Innocent.cs", "--json", expect=0).output)["summary"]
    assert (summary["files"], summary["recommendation"]) == (["a/Suite.cs"], "mtp")
    assert 'shim: {exclude: ["c/Explicit.cs"]}' in project.run("xunit-v3", "c", expect=0).output
