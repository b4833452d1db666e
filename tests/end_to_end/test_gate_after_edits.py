"""The gate with the real StrykerJS, in a clone that has a baseline and no ledger."""

import json
import shutil

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

PACKAGES = "js-edits/test-helper/before"
"""A project with Vitest. Only its settings are used."""
HANDLER = "export const handler = (user) => (user ? 'ok' : 401);\n"
HEAVY = "  if (order.heavy) return false;\n"
SERVED = "  expect(handler('ann')).toBe('ok');\n"
FILES = {
    "src/legacy.js": HANDLER,
    "src/orders.js": HANDLER,
    "src/ship.js": f"export function canShip(order) {{\n{HEAVY}  return true;\n}}\n",
    "test/shop.test.js": "import { expect, test } from 'vitest';\nimport { handler } from '../src/orders.js';\n"
    "import { canShip as can } from '../src/ship.js';\n"
    f"test('shop', () => {{\n  expect(handler()).toBe(401);\n{SERVED}  expect(can({{}})).toBe(true);\n}});\n",
}


def test_it_follows_a_rename_and_a_tested_guard_and_fails_on_the_twin_of_a_deleted_file(warm_folder):
    project = Project.copy(PACKAGES, warm_folder(PROJECTS / PACKAGES, name="[café] shop"))
    for file in [*project.root.glob("src/*"), *project.root.glob("test/*")]:
        file.unlink()
    project.declare(web=cases.JS)
    for path, text in FILES.items():
        project.write(path, text)
    project.run("baseline", expect=0)
    project.run("accept", "canShip", "--reason", "Nothing is heavy yet.", expect=0)
    shutil.rmtree(project.root / ".mutaflow")

    project.edit("src/ship.js", HEAVY, f"  if (order.cancelled) return false;\n{HEAVY}")
    project.write("src/ship.js", project.read("src/ship.js").replace("canShip", "mayShip").replace("order", "parcel"))
    project.edit("test/shop.test.js", "canShip", "mayShip")
    project.edit("test/shop.test.js", SERVED, "  expect(can({ cancelled: true })).toBe(false);\n")
    (project.root / "src/legacy.js").unlink()
    output = project.run("verify", expect=1).output
    new = json.loads(project.read("StrykerOutput/findings.json"))["new"]
    assert [(finding["file"], finding["original"]) for finding in new] == [("src/orders.js", "'ok'")], output
    assert "like:    src/legacy.js, handler" in output

    project.run("baseline", "--prune", expect=0)
    entries = json.loads(project.read("mutation-baseline.json"))["survivors"]
    assert [(entry["declaration"], entry["reason"]) for entry in entries] == [("mayShip", "Nothing is heavy yet.")] * 2
