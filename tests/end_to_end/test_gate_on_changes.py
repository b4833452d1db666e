"""`changed --gate` with the real StrykerJS, in a repository that has no baseline and no ledger."""

import json

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

PACKAGES = "js-edits/test-helper/before"
"""A project with Vitest. Only its settings are used."""
FILES = {
    "src/fees.js": "export const half = (n) => n / 2;\nexport const next = (n) => n + 1;\n"
    "export const untested = (n) => n - 1;\n",
    "test/checks.js": "import { expect } from 'vitest';\nexport const same = (a, b) => expect(a).toBe(b);\n",
    "test/half.test.js": "import { test } from 'vitest';\nimport { half } from '../src/fees.js';\n"
    "import { same } from './checks.js';\ntest('half', () => { same(half(4), 2); });\n",
    "test/next.test.js": "import { expect, test } from 'vitest';\nimport { next } from '../src/fees.js';\n"
    "test('next', () => expect(next(4)).toBe(5));\n",
}


def test_it_finds_a_weakened_helper_a_deleted_test_file_and_an_untested_line(warm_folder):
    project = Project.copy(PACKAGES, warm_folder(PROJECTS / PACKAGES, name="[café] shop"))
    for file in [*project.root.glob("src/*"), *project.root.glob("test/*")]:
        file.unlink()
    project.declare(web=cases.JS)
    for path, text in FILES.items():
        project.write(path, text)
    project.commit()
    project.edit("test/checks.js", "toBe(b)", "toBeDefined()")
    (project.root / "test/next.test.js").unlink()
    project.write("src/new.js", "export function isBig(n) {\n  return n > 9;\n}\n")

    output = project.run("changed", "--since", "main", "--gate", expect=1).output
    report = json.loads(project.read("StrykerOutput/changed/partial-report.json"))
    living = {
        (file, mutant["location"]["start"]["line"], mutant["replacement"])
        for file, entry in report["files"].items()
        for mutant in entry["mutants"]
        if mutant["status"] != "Killed"
    }
    lost = {("src/fees.js", 1, "n * 2"), ("src/fees.js", 2, "n - 1"), ("src/fees.js", 2, "() => undefined")}
    assert {mutant for mutant in living if mutant[0] == "src/fees.js"} == lost, output
    assert "3 new survivors. These were killed at the merge base" in output
    assert "Never run: no test calls this function" in output
