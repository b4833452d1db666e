"""From `init` to verdicts under node:test, under the frameworks that have no driver, and under a bare script."""

import json

import pytest
from driving import Project

from mutaflow.model.errors import RunFailed
from mutaflow.model.events import DryRunFailed, MutantDecided
from mutaflow.pipeline.projects import open_project

pytestmark = pytest.mark.engine

SOURCE = """export function add(a, b) { return a + b; }
export async function double(a) { await null; return a * 2; }
"""
IMPORTS = "import assert from 'node:assert/strict'; import { add, double } from '../src/sums.js';\n"
NODE_TESTS = f"""import {{ describe, it, test }} from 'node:test'; {IMPORTS}
describe('sums', () => {{
  describe('of two', () => it('adds (1 + 2)', () => assert.equal(add(1, 2), 3)));
  it.skip('is skipped', () => assert.fail());
  it.todo('is to do', () => assert.fail());
}});
test('doubles', (t) => t.test('zero', async () => assert.equal(await double(0), 0)));
"""
VERDICTS = {(1, "{}"): "Killed", (1, "a - b"): "Killed", (2, "{}"): "Killed", (2, "a / 2"): "Survived"}
CHECKS = "assert.equal(add(1, 2), 3); assert.equal(await double(0), 0);"


def project_with(folder, script, tests, packages=None):
    """Its script starts with a linter that always fails."""
    project = Project(folder)
    manifest = {"name": "sums", "type": "module", "scripts": {"test": f"node lint.js && {script}"}}
    project.write("package.json", json.dumps(manifest | {"devDependencies": packages or {}}))
    for path, text in {"src/sums.js": SOURCE, "lint.js": "process.exit(1);", **tests}.items():
        project.write(path, text)
    project.run("init", expect=0)
    return project


def mutants_of(project):
    report = json.loads(project.read("StrykerOutput/mutation-report.json"))
    names = {test["id"]: test["name"] for file in report["testFiles"].values() for test in file["tests"]}
    return {
        (mutant["location"]["start"]["line"], mutant["replacement"]): (
            mutant["status"],
            [names[id] for id in mutant["coveredBy"]],
        )
        for mutant in report["files"]["src/sums.js"]["mutants"]
    }


def verdicts_of(project):
    return {mutant: status for mutant, (status, _) in mutants_of(project).items()}


def test_node_test_has_coverage_for_each_test_and_an_edit_costs_what_it_reaches(tmp_path):
    script = 'node --test --test-reporter tap --experimental-test-coverage --test-coverage-lines=100 "test/*.js"'
    project = project_with(tmp_path, script, {"test/[id].js": NODE_TESTS})
    assert "the runner is node:test" in project.run("baseline", expect=0).output
    assert verdicts_of(project) == VERDICTS
    covering = {line: tests for (line, _), (_, tests) in mutants_of(project).items()}
    assert covering == {1: ["sums of two adds (1 + 2)"], 2: ["doubles"]}

    project.edit("src/sums.js", "a * 2", "a * 2 * 1")
    project.write("notes.txt", "Nothing reads this.")
    project.run("verify", expect=1)
    assert project.counts() == (3, 2, 1)


@pytest.mark.matrix
def test_a_test_that_an_edit_turns_red_is_named_at_once_and_the_next_round_is_green(tmp_path):
    project = Project(tmp_path)
    project.write("package.json", json.dumps({"type": "module", "scripts": {"test": "node --test"}}))
    project.write("src/sums.js", SOURCE)
    project.write("test/a.js", NODE_TESTS)
    project.declare(app={"engine": "js", "project": "."})
    events = []
    opened = open_project(project.root, events.append)

    def round_after(old, new):
        project.edit("src/sums.js", old, new)
        events.clear()
        opened.refresh()
        opened.test()

    with opened.resident():
        opened.test()
        with pytest.raises(RunFailed, match="tests fail before any mutation"):
            round_after("a + b", "a + b + 1")
        [warning] = (event for event in events if isinstance(event, DryRunFailed))
        assert "adds (1 + 2)" in warning.why
        round_after("a + b + 1", "b + a")

    decided = {each.mutant.replacement: each.verdict.status for each in events if isinstance(each, MutantDecided)}
    assert decided["b - a"] == "Killed"


def test_any_other_script_runs_whole_without_a_linter_that_fails(tmp_path):
    project = project_with(tmp_path, "node test/all.js", {"test/all.js": IMPORTS + CHECKS})
    output = project.run("baseline", expect=0).output
    assert "fails and runs none of your sources, so it is left out: lint.js" in output
    assert verdicts_of(project) == VERDICTS


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("name", "version", "file", "text"),
    [
        ("ava", "8.6.0", "test/a.js", "import test from 'ava'; test('sums', async (t) => { CHECKS t.pass(); });"),
        ("tap", "21.8.0", "test/a.js", "import t from 'tap'; t.test('sums', async (t) => { CHECKS t.pass(); });"),
        ("jasmine", "7.1.0", "spec/a.spec.js", "describe('sums', () => { it('add up', async () => { CHECKS }); });"),
    ],
    ids=["ava", "tap", "jasmine"],
)
def test_a_framework_with_no_driver_is_told_from_the_other_steps(tmp_path, name, version, file, text):
    tests = {file: IMPORTS + text.replace("CHECKS", CHECKS), "src/sums.js": SOURCE + "export const idle = () => {};"}
    project = project_with(tmp_path, f"{name} {file}", tests, {name: version})
    assert f"no driver for {name}" in project.run("baseline", expect=0).output.lower()
    assert verdicts_of(project) == VERDICTS
