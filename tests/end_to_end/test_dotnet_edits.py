"""Edits that change a C# verdict from afar: each ends with the verdicts of a run from scratch, on both runners."""

import shutil

import cases
import pytest
from driving import Project

pytestmark = pytest.mark.engine

TESTED = {
    "callee-changed": 2,
    "const-changed": 2,
    "control-comment-only": 0,
    "data-file-changed": 22,
    "default-parameter-changed": 2,
    "inline-data-row-deleted": 2,
    "mutant-only-callee-changed": 4,
    "static-table-changed": 3,
    "test-added": 3,
    "test-constructor-changed": 2,
    "test-deleted": 2,
    "test-helper-weakened": 1,
}
"""The most mutants that each edit may have tested again, of 22."""


@pytest.fixture(scope="module", params=["auto", "stock"])
def base(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    project = Project.copy("dotnet-edits/base", folder / "[café] shop")
    project.declare(lib={**cases.DOTNET, "runner": request.param})
    project.run("baseline", expect=0)
    return project, shutil.copytree(project.root, folder / "saved"), project.verdicts()


def test_a_cold_run_gives_stocks_verdicts(base):
    assert base[2] == cases.verdicts(cases.facts("dotnet-edits/base.json")["mutants"])


@pytest.mark.parametrize("case", cases.names("dotnet-edits", "verdict.json"))
def test_an_edit_gets_the_true_verdicts_for_the_price_of_what_it_reaches(base, case):
    (project, saved, _), truth = base, cases.facts(f"dotnet-edits/{case}/verdict.json")
    cases.rewind(project, saved)
    cases.lay_over(project, f"dotnet-edits/{case}/after")
    for path in truth["deleted"]:
        (project.root / path).unlink()
    fails_the_gate = any(flip["from"] == "Killed" for flip in truth["flips"])
    output = project.run("verify", expect=int(fails_the_gate)).output
    assert project.verdicts() == cases.verdicts(truth["after"]), output
    tested, _, invocations = project.counts()
    assert tested <= TESTED[case], output
    assert invocations > 0 if truth["flips"] else invocations == 0
