"""Every way that stock StrykerJS scores falsely, and some sound projects, through the command line."""

import json
import re
import shutil

import cases
import pytest
from driving import PROJECTS, Project

RUNS = PROJECTS / "js-runs"

BY_COMMAND = "each mutant is written into the source"
NEED_THEIR_COMMAND = (
    "command-runner",
    "fails-when-instrumented",
    "script-builds-first",
    "server-in-a-later-step",
    "linter-in-the-whole-script",
    "stryker-options-lack-the-set-up",
)

pytestmark = pytest.mark.engine


@pytest.fixture
def laid(warm_folder):
    """Makes a project of these folders, laid over each other."""

    def project_of(*layers, name="project", **target):
        project = Project(warm_folder(*(RUNS / layer for layer in layers), name=name))
        for layer in layers:
            shutil.copytree(RUNS / layer, project.root, dirs_exist_ok=True)
        project.declare(app={"engine": "js", "project": ".", **target})
        return project

    return project_of


def verdicts(project):
    return sorted(
        f"{file}:{line}:{column} {replacement} {status}"
        for (file, line, column, *_, replacement), status in project.verdicts().items()
    )


@pytest.mark.parametrize("case", sorted(folder.name for folder in (RUNS / "cases").iterdir()))
def test_ends_with_the_true_verdicts_or_an_error(case, laid, tmp_path):
    truth = json.loads((RUNS / "cases" / case / "truth.json").read_text())
    project = laid(*truth["over"], f"cases/{case}/files")

    ended = project.run("report", env={"OUTSIDE": str(tmp_path)}, expect=truth["exit"])

    assert truth.get("says", "") in ended.output
    if not truth["exit"]:
        assert verdicts(project) == sorted(truth["verdicts"])
        assert (BY_COMMAND in ended.output) == (case in NEED_THEIR_COMMAND)
        assert ended.output.count(": the runner is ") == 1 or not project.last_run()["tested"]
    if truth.get("audit"):
        assert "0 stale, 0 flaky" in project.run("audit", expect=0).output


@pytest.mark.parametrize(("major", "runner"), [(9, "jest"), (10, "vitest"), (10, "mocha")])
def test_each_framework_gives_the_verdicts_of_stock_in_one_invocation(major, runner, laid):
    project = laid("runners", f"stryker-{major}", name="a [b] é", stryker={"testRunner": runner})

    output = project.run("report", env={"MUTAFLOW_WORKERS": "2"}, expect=0).output

    assert BY_COMMAND not in output and output.count(f": the runner is {runner}, ") == 1
    assert verdicts(project) == sorted(json.loads((RUNS / "runners.json").read_text()))
    assert project.last_run()["engine_invocations"] == 1


@pytest.mark.parametrize("runner", ["vitest", *cases.in_the_matrix("jest", "mocha", "command")])
def test_state_that_flows_between_tests_and_runs_gives_no_false_verdict(runner, laid):
    stryker = {"testRunner": runner, "commandRunner": {"command": "mocha"}}
    project = laid("state", "stryker-10", stryker=stryker)

    output = project.run("report", expect=0).output

    assert (BY_COMMAND in output) == (runner == "command")
    lines = {(file, line): status for (file, line, *_), status in project.verdicts().items()}
    named = {
        re.search(r"(?:exports\.|// )(\w+)", project.read(file).splitlines()[line - 1])[1]: status
        for (file, line), status in lines.items()
    }
    survivors = ["deletesATrackedFile", "leavesItsLock", "testedAfterItsNeighbour"]
    kills = ["writesOnlyOnce", "checkedInALaterStep", "behindAMemo", "keptInAGlobal", "checkedInTheTearDown"]
    kills += ["loadedInAHook", "runsInAChildProcess"]
    assert named == dict.fromkeys(survivors, "Survived") | dict.fromkeys(kills, "Killed")


def test_a_survivor_is_tested_again_when_a_later_step_that_never_runs_it_starts_to_check(laid):
    project = laid("base")
    steps = "let got;\ntest('one', () => { got = next(2); });\ntest('two', () => expect(got).toBeDefined());\n"
    project.write("test/main.test.js", project.read("test/main.test.js").partition("\n\n")[0] + steps)
    project.run("report", expect=0)
    assert "src/main.js:2:10 x - 1 Survived" in verdicts(project)

    project.edit("test/main.test.js", "toBeDefined()", "toBe(3)")
    project.run("report", expect=0)

    assert "src/main.js:2:10 x - 1 Killed" in verdicts(project)


@pytest.mark.parametrize("installer", ["npm", *cases.in_the_matrix("pnpm", "yarn")])
def test_a_workspace_package_resolves_into_the_copy(installer, laid):
    project = laid("monorepo", project="packages/app")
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
