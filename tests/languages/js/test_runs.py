"""Every way that stock StrykerJS scores falsely, and some sound projects, through the command line."""

import json
import shutil

import pytest
from driving import PROJECTS, Project

RUNS = PROJECTS / "js-runs"

pytestmark = pytest.mark.engine


def laid(folder, *layers, **target):
    for layer in layers:
        shutil.copytree(RUNS / layer, folder, dirs_exist_ok=True)
    project = Project(folder)
    project.declare(app={"engine": "js", "project": ".", **target})
    return project


def verdicts(project):
    return sorted(
        f"{file}:{line}:{column} {replacement} {status}"
        for (file, line, column, *_, replacement), status in project.verdicts().items()
    )


@pytest.mark.parametrize("case", sorted(each.name for each in (RUNS / "cases").iterdir()))
def test_ends_with_the_true_verdicts_or_a_refusal(case, tmp_path):
    truth = json.loads((RUNS / "cases" / case / "truth.json").read_text())
    project = laid(tmp_path / "project", *truth["over"], f"cases/{case}/files")

    ended = project.run("report", expect=truth["exit"])

    assert truth.get("says", "") in ended.output
    if not truth["exit"]:
        assert verdicts(project) == sorted(truth["verdicts"])


@pytest.mark.parametrize("runner", ["vitest", "jest", "mocha"])
@pytest.mark.parametrize("major", [9, 10])
def test_each_runner_gives_the_verdicts_of_stock_in_one_invocation(major, runner, tmp_path):
    project = laid(tmp_path / "a [b] é", "runners", f"stryker-{major}", stryker={"testRunner": runner})

    project.run("report", expect=0)

    assert verdicts(project) == sorted(json.loads((RUNS / "runners.json").read_text()))
    assert project.last_run()["engine_invocations"] == 1


@pytest.mark.parametrize("installer", ["npm", "pnpm", "yarn"])
def test_a_workspace_package_resolves_into_the_copy(installer, tmp_path):
    project = laid(tmp_path / "project", "monorepo", project="packages/app")
    if installer == "pnpm":
        project.write("pnpm-workspace.yaml", "packages: [packages/*]\nlinkWorkspacePackages: true\n")
    if installer == "yarn":
        project.write("yarn.lock", "")
    project.run("report", expect=0)
    assert "packages/app/src/main.js:4:10 x - step Killed" in verdicts(project)

    project.edit("packages/numbers/index.js", "1", "0")
    project.run("report", expect=0)

    assert "packages/app/src/main.js:4:10 x - step Survived" in verdicts(project)
    assert not list(project.root.rglob("node_modules"))
