"""Shapes that break mutation tools, all in one project.

Two .slnx in a folder; one target framework, in the plural and only in Directory.Build.props; a shared output folder and
a moved `obj`; a linked source; a native library; a file read from the root; rows from the clock; a cleared memo;
a version that only a real build sets; a test of the public API.
"""

import pytest
from driving import Project

pytestmark = pytest.mark.engine

LEFT_OUT = "the test Lib.Tests.ApiTests.The_types_are_as_approved is left out"
TRUE = {
    "price - fee": "Killed",
    "sqlite3_libversion_number() * 1_000_000": "Killed",
    "day - term": "Killed",
    "side / side": "Killed",
}


def by_replacement(project):
    return {mutant[-1]: status for mutant, status in project.verdicts().items() if mutant[-1] in TRUE}


def test_the_warm_host_gives_the_true_verdicts_and_after_an_edit_runs_only_the_tests_that_it_reaches(tmp_path):
    project, slow_runs = Project.copy("dotnet-shapes", tmp_path / "shop"), tmp_path / "slow-runs"
    env = {"SLOW_RUNS": str(slow_runs)}
    project.run("init", expect=0)
    output = project.run("baseline", env=env, expect=0).output
    assert "warm host is not used" not in output
    assert output.count(LEFT_OUT) == 1
    assert by_replacement(project) == TRUE, output

    before, _ = project.verdicts(), slow_runs.unlink()
    project.edit("tests/Lib.Tests/ShopTests.cs", "> day", "!= day")
    output = project.run("verify", env=env, expect=1).output
    assert project.verdicts() == {key: "Survived" if key[-1] == "day - term" else before[key] for key in before}, output
    assert not slow_runs.exists(), output
    assert project.last_run()["engine_invocations"] == 0, output
    assert not (project.root / "made").exists()

    output = project.run("audit", env=env, expect=0).output
    assert "each theory counts as one test" in output
    assert LEFT_OUT in output
    assert "0 stale, 0 flaky" in output
