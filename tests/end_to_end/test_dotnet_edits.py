"""Edits that change a C# verdict from afar: each ends with the verdicts of a run from scratch, on both runners."""

import shutil

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

TESTED = {
    "callee-changed": 2,
    "const-changed": 2,
    "control-comment-only": 0,
    "data-file-changed": 24,
    "default-parameter-changed": 2,
    "inline-data-row-deleted": 2,
    "mutant-only-callee-changed": 4,
    "static-table-changed": 3,
    "test-added": 3,
    "test-constructor-changed": 2,
    "test-deleted": 2,
    "test-helper-weakened": 1,
}
"""The most mutants that each edit may have tested again, of 24."""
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


def edit(project, case):
    truth = cases.facts(f"dotnet-edits/{case}/verdict.json")
    cases.lay_over(project, f"dotnet-edits/{case}/after")
    for path in truth["deleted"]:
        (project.root / path).unlink()
    return truth


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    project = after_baseline(folder, "auto")
    return project, shutil.copytree(project.root, folder / "saved")


def touches_sources(case):
    return (PROJECTS / f"dotnet-edits/{case}/after/src").exists()


# Edits to tests come first: while the sources stay as they are, Stryker need not run again.
@pytest.mark.parametrize("case", sorted(cases.names("dotnet-edits", "verdict.json"), key=touches_sources))
def test_an_edit_gets_the_true_verdicts_for_the_price_of_what_it_reaches(hosted, case):
    project, saved = hosted
    cases.rewind(project, saved)
    truth = edit(project, case)
    fails_the_gate = any(flip["from"] == "Killed" for flip in truth["flips"])
    output = project.run("verify", expect=int(fails_the_gate)).output
    assert verdicts_of(project) == cases.verdicts(truth["after"]), output
    assert (", warm: " in output) == bool(project.counts()[0]), output
    tested, _, invocations = project.counts()
    assert tested <= TESTED[case], output
    assert invocations == (touches_sources(case) and bool(truth["flips"])), output


@pytest.mark.matrix
def test_in_isolated_runs_too(tmp_path):
    """The edits lie apart from each other, so those that leave the choice of mutants to the rule are made at once."""
    project, expected = after_baseline(tmp_path, "stock"), dict(BASE)
    for case in TESTED.keys() - {"control-comment-only", "data-file-changed"}:
        expected |= dict(cases.verdicts(edit(project, case)["after"]).items() - BASE.items())
    output = project.run("verify", expect=1).output
    assert verdicts_of(project) == expected, output
    assert project.counts()[1] > 0, output
