"""Shapes that break mutation tools, all in one project.

Two .slnx in a folder; one target framework, in the plural and only in Directory.Build.props; a shared output folder and
a moved `obj`; a linked source; a native library; a file read from the root; rows from the clock; a cleared memo;
a version that only a real build sets; a test of the public API.
"""

import pytest
from driving import Project

pytestmark = pytest.mark.engine

TRUE = {
    "price - fee": "Killed",
    "sqlite3_libversion_number() * 1_000_000": "Killed",
    "day - term": "Killed",
    "side / side": "Killed",
}


def by_replacement(project):
    return {mutant[-1]: status for mutant, status in project.verdicts().items() if mutant[-1] in TRUE}


def test_the_warm_host_gives_the_true_verdicts_and_after_an_edit_keeps_the_coverage_of_the_other_classes(tmp_path):
    project = Project.copy("dotnet-shapes", tmp_path / "shop")
    project.run("init", expect=0)
    output = project.run("baseline", expect=0).output
    assert ", warm: " in output
    assert "is left out" not in output
    assert by_replacement(project) == TRUE, output

    before = project.verdicts()
    project.edit("tests/Lib.Tests/ShopTests.cs", "> day", "!= day")
    output = project.run("verify", expect=1).output
    assert project.verdicts() == {key: "Survived" if key[-1] == "day - term" else before[key] for key in before}, output
    assert "kept the coverage of" in output
    assert project.last_run()["engine_invocations"] == 0, output
    assert not (project.root / "made").exists()

    output = project.run("audit", "--sample", "2", expect=0).output
    assert "0 stale, 0 flaky" in output
