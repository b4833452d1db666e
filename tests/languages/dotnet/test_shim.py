import json

import pytest
from driving import Project

from mutaflow.languages.dotnet.shim import overlay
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
    return overlay(Tree(project.root), Target("lib", "dotnet", LIBRARY, (TESTS,), shim=Shim(exclude)))


def test_an_exclusion_that_matches_nothing_is_refused(project):
    with pytest.raises(UsageError, match=r'"OnlyV3\.cs", which the shim .* matches no file'):
        overlay_of(project, "OnlyV3.cs")


@pytest.mark.engine
def test_files_that_break_the_shim_are_listed_until_a_person_excludes_them(project):
    with pytest.raises(UsageError, match=f"{BREAKER}:1: dynamic-skip") as refusal:
        overlay_of(project)
    assert "shim: {exclude:" in refusal.value.remedy


@pytest.mark.engine
def test_the_shim_gives_the_true_verdicts_and_stays_in_the_workspace(project):
    before = project.read(TESTS)
    project.declare(lib={"engine": "dotnet", "project": LIBRARY, "tests": [TESTS], "shim": {"exclude": [BREAKER]}})
    project.run("report", expect=0)
    totals = json.loads(project.read("StrykerOutput/aggregate-mutation-report.json"))
    assert totals["honest_score"] == 44.44
    assert project.read(TESTS) == before
