"""Edits after which StrykerJS's own incremental mode is stale: each ends with the verdicts of a run from scratch."""

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

APART = {
    "src/apart.js": "export const half = (n) => n / 2;\n",
    "test/apart.test.js": "import { expect, test } from 'vitest';\nimport { half } from '../src/apart.js';\n"
    "test('half', () => expect(half(4)).toBe(2));\n",
}
"""Code that no edit reaches, so its two verdicts must be kept."""
TESTED = {
    "dependency": 4,
    "helper-other-file": 4,
    "module-constant": 2,
    "same-function-other-line": 3,
    "static-survivor-new-test": 1,
    "test-helper": 2,
    "vitest-before-each": 2,
}
"""How many mutants each edit has tested again. Another version of a package cannot be traced to a declaration."""


@pytest.mark.parametrize("case", cases.names("js-edits", "verdict.json"))
def test_an_edit_gets_the_true_verdicts_for_the_price_of_what_it_reaches(warm_folder, case):
    before = f"js-edits/{case}/before"
    project = Project.copy(before, warm_folder(PROJECTS / before, name="[café] shop"))
    project.declare(web=cases.JS)
    for path, text in APART.items():
        project.write(path, text)
    project.run("baseline", expect=0)
    cases.lay_over(project, f"js-edits/{case}/after")
    output = project.run("report", expect=0).output
    found = {mutant: status for mutant, status in project.verdicts().items() if mutant[0] not in APART}
    assert found == cases.verdicts(cases.facts(f"js-edits/{case}/verdict.json")["after"]), output
    assert project.counts()[0] == TESTED[case], output
    assert not (project.root / "node_modules").exists()
