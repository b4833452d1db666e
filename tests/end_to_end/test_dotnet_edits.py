"""Edits that change a C# verdict from afar end with the verdicts of a run from scratch.

The edits lie apart from each other, so several are made at once, and the count shows that no other mutant is tested.
"""

import cases
import pytest
from driving import Project

pytestmark = pytest.mark.engine

OF_TESTS = {
    "data-file-changed": 2,
    "inline-data-row-deleted": 2,
    "test-added": 2,
    "test-constructor-changed": 2,
    "test-deleted": 2,
    "test-helper-weakened": 1,
}
OF_SOURCES = {
    "callee-changed": 1,
    "const-changed": 2,
    "default-parameter-changed": 2,
    "mutant-only-callee-changed": 4,
    "static-table-changed": 3,
}
"""The most mutants that each edit may have tested again, of 24."""
RUN_BY_EVERY_CLASS = 1
"""The kill in a static initialiser rests on a run of all the tests."""
BASE = cases.verdicts(cases.facts("dotnet-edits/base.json")["mutants"])


def verdicts_of(project):
    """All but the one mutant that stock Stryker drops, which empties a table that the tests read."""
    verdicts = project.verdicts()
    [recovered] = [key for key in verdicts if key[0] == "src/Lib/Tables.cs"]
    assert verdicts.pop(recovered) == "Killed"
    return verdicts


def after_baseline(folder, runner):
    project = Project.copy("dotnet-edits/base", folder / "[café] shop")
    project.declare(lib={**cases.DOTNET, "runner": runner})
    project.run("baseline", expect=0)
    assert verdicts_of(project) == BASE
    return project


def edit(project, *edits):
    """Makes these edits, and gives the true verdicts that they change."""
    changed = {}
    for case in edits:
        truth = cases.facts(f"dotnet-edits/{case}/verdict.json")
        cases.lay_over(project, f"dotnet-edits/{case}/after")
        for path in truth["deleted"]:
            (project.root / path).unlink()
        changed |= dict(cases.verdicts(truth["after"]).items() - BASE.items())
    return changed


def test_edits_get_the_true_verdicts_for_the_price_of_what_they_reach(tmp_path):
    project, expected = after_baseline(tmp_path, "auto"), dict(BASE)
    moved = cases.verdicts(cases.facts("dotnet-edits/control-comment-only/verdict.json")["after"])
    edit(project, "control-comment-only")
    output = project.run("verify", expect=0).output
    assert verdicts_of(project) == moved, output
    assert ", warm: " not in output
    assert project.counts()[::2] == (0, 0), output

    cases.lay_over(project, "dotnet-edits/base")
    for edits, stryker_runs in ((OF_TESTS, 0), (OF_SOURCES, 1)):
        expected |= edit(project, *edits)
        output = project.run("verify", expect=1).output
        assert verdicts_of(project) == expected, output
        assert ", warm: " in output
        tested, _, invocations = project.counts()
        assert tested <= sum(edits.values()) + RUN_BY_EVERY_CLASS, output
        assert invocations == stryker_runs, output


@pytest.mark.matrix
def test_in_isolated_runs_too(tmp_path):
    """There a file that any test reads counts for more verdicts, so the data stays as it is."""
    project, edits = after_baseline(tmp_path, "stock"), (OF_TESTS | OF_SOURCES).keys() - {"data-file-changed"}
    expected = BASE | edit(project, *edits)
    output = project.run("verify", expect=1).output
    assert verdicts_of(project) == expected, output
    assert project.counts()[1] > 0, output
