"""Shapes that are known to break mutation tools, all in one project on Vitest 5."""

import json

import pytest
from driving import Project

pytestmark = pytest.mark.engine


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    project = Project.copy("js-shapes", tmp_path_factory.mktemp("shapes") / "project")
    project.write("tools/node_modules/greeting/package.json", '{"name": "greeting", "type": "module"}')
    project.write("tools/node_modules/greeting/index.js", "export default 'hello';")
    project.run("init", expect=0)
    project.run("baseline", expect=0)
    return project


def statuses(project, file):
    return [status for (path, *_), status in project.verdicts().items() if path == f"web/src/{file}"]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        pytest.param("app/[id]/page.ts", ["Killed", "Killed"], id="brackets, two globs, a config from above"),
        pytest.param("Price.vue", ["Killed"], id="a component"),
        pytest.param("store.ts", ["Killed", "Killed", "Survived"], id="a mutant that breaks beforeAll"),
        pytest.param("untested.ts", ["NoCoverage", "NoCoverage"], id="no test"),
    ],
)
def test_each_file_gets_its_true_verdicts(web, file, expected):
    assert statuses(web, file) == expected


def test_the_macros_of_a_component_leave_the_driver_its_coverage(web):
    mutants = json.loads(web.read("StrykerOutput/mutation-report.json"))["files"]["web/src/Price.vue"]["mutants"]
    assert {mutant["status"] for mutant in mutants if mutant["location"]["start"]["line"] < 4} == {"Ignored"}


def test_a_changed_file_with_no_test_is_uncovered(web):
    web.commit()
    web.edit("web/src/untested.ts", "x / 2", "x - 2")
    assert "NoCoverage" in web.run("changed", "--since", "HEAD", expect=0).output
    assert web.counts()[0] == 0


def test_an_edit_above_the_package_is_seen(web):
    web.edit("tools/vitest.shared.js", "GREETING", "UNUSED")
    assert "has a title" in web.run("report", expect=2).output
