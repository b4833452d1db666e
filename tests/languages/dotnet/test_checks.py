"""What is known of a target with no process: its paths, its settings and its Stryker."""

from dataclasses import replace

import pytest
from driving import Project

from mutaflow.languages.dotnet import engine
from mutaflow.languages.dotnet.config import options_of
from mutaflow.languages.dotnet.tools import STRYKER_VARIABLE, StrykerTool, choose_stryker
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system.tree import Tree

TARGET = Target("lib", "dotnet", "src/Lib/Lib.csproj", ("tests/Lib.Tests/Lib.Tests.csproj",))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv(STRYKER_VARIABLE, raising=False)
    return Project.copy("dotnet-runs/xunit2", tmp_path / "project")


@pytest.mark.parametrize(
    ("changes", "keys", "remedy"),
    [
        ({"project": "src/Lib/Lip.csproj"}, ("project",), 'Did you mean "src/Lib/Lib.csproj"?'),
        ({"tests": ("tests/Lib.Tests",)}, ("tests", 0), 'Did you mean "tests/Lib.Tests/Lib.Tests.csproj"?'),
        ({"tests": ()}, ("tests",), ".csproj"),
        ({"stryker": {"mutation-levl": "Basic"}}, ("stryker", "mutation-levl"), 'Did you mean "mutation-level"?'),
        ({"stryker": {"mutation-level": "Most"}}, ("stryker", "mutation-level"), "Basic, Standard"),
        ({"stryker": {"concurrency": True}}, ("stryker", "concurrency"), "a whole number"),
        ({"stryker": {"since": {}}}, ("stryker", "since"), "stale"),
    ],
)
def test_a_wrong_path_or_key_is_found_with_a_remedy(project, changes, keys, remedy):
    [problem] = engine.check(Tree(project.root), replace(TARGET, **changes))
    assert problem.keys == keys
    assert remedy in problem.remedy


def test_a_config_file_is_honoured_under_the_target_but_for_what_is_ours(project):
    config = '{"stryker-config": {"mutation-level": "basic", // why\n "since": {}, "concurrency": 2,}}'
    project.write("tests/Lib.Tests/stryker-config.json", f"\ufeff{config}")
    found = options_of(Tree(project.root), replace(TARGET, stryker={"concurrency": 1, "coverage-analysis": False}))
    assert found == {"mutation-level": "Basic", "concurrency": 1, "coverage-analysis": "off"}


@pytest.mark.parametrize("content", ["stryker-config: {timeout: 5}", "stryker-config: [", "[]"])
def test_a_wrong_config_file_is_named(project, content):
    project.write("tests/Lib.Tests/stryker-config.yaml", content)
    with pytest.raises(UsageError, match=r"stryker-config\.yaml"):
        options_of(Tree(project.root), TARGET)


def test_globs_of_the_config_start_at_the_project_and_those_of_the_target_at_the_root(project):
    for name in ("Rules/A.cs", "Rules/B.cs", "Rules/C.cs"):
        project.write(f"src/Lib/{name}", "")
    project.write("tests/Lib.Tests/stryker-config.yml", "stryker-config: {mutate: [Rules/*.cs, '!**/Lib/Rules/B.cs']}")
    target = replace(TARGET, exclude=("src/Lib/Rules/C.cs",))
    assert engine.likely_sources(Tree(project.root), target) == ["src/Lib/Rules/A.cs"]


def test_the_manifest_chooses_the_version_and_changes_the_stamp(project):
    before = engine.cache_key(Tree(project.root), TARGET)
    project.write(".config/dotnet-tools.json", '{"isRoot": true, "tools": {"dotnet-stryker": {"version": "4.16.0"}}}')
    assert choose_stryker(Tree(project.root), TARGET) == StrykerTool("4.16.0", ".config/dotnet-tools.json")
    assert engine.cache_key(Tree(project.root), TARGET) != before


def test_a_variable_that_names_no_program_is_refused(project, monkeypatch):
    monkeypatch.setenv(STRYKER_VARIABLE, str(project.root / "nowhere"))
    with pytest.raises(UsageError, match=STRYKER_VARIABLE):
        choose_stryker(Tree(project.root), TARGET)
