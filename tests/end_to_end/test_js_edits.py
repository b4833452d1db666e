"""Edits to JavaScript: each ends with the verdicts of a run from scratch, for the price of what it reaches.

Each area adds a fee to a price, and has two mutants. While the fee is 0, the one that subtracts it survives. An edit
is marked «before|after». All are made at once: those that matter make the fee 2, and the others must cost nothing.
"""

import re
import shutil

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

VITEST = PROJECTS / "js-edits/test-helper/before"
ALL_FRAMEWORKS = PROJECTS / "js-runs/stryker-10"
ADDS = "expect(total(10, {})).toBeGreaterThanOrEqual(10)"
TEST = f"test('adds', () => {ADDS.format(0)});"
READ = "import { readFileSync, existsSync } from 'node:fs';"

FAR_FROM_THE_MUTANT = {
    "helper": ("fee()", {"fee.ts": "export function fee() { return «0|2»; }"}),
    "constant": ("fee", {"fee.ts": "export const fee = «0|2»;"}),
    "barrel": (
        "fee",
        {"fee.ts": "export * from './«free|paid»'; export * as other from './«paid|free»';"}
        | {"free.ts": "export const fee = 0;", "paid.ts": "export const fee = 2;"},
    ),
    "renamed": ("fee", {"fee.ts": "const free = 0, paid = 2; export { «free|paid» as fee };"}),
    "getter": ("fee.amount", {"fee.ts": "class Fee { get amount() { return «0|2»; } } export const fee = new Fee();"}),
    "coercion": ("(fee as any)", {"fee.ts": "export const fee = { valueOf: () => «0|2» };"}),
    "inheritance": (
        "new fee().amount",
        {"fee.ts": "import { Base } from './base'; export class fee extends Base {}"}
        | {"base.ts": "export class Base { amount = «0|2»; }"},
    ),
    "override": (
        "new fee().of()",
        {"fee.ts": "class Base { of() { return 0; } } export class fee extends Base { «|of() { return 2; }» }"},
    ),
    "enums": ("fee.Usual", {"fee.ts": "export enum fee { «Usual, Low, High|Low, High, Usual» }"}),
    "defaults": ("fee()", {"fee.ts": "export function fee(amount = «0|2») { return amount; }"}),
    "effect": (
        "fee.amount",
        {
            "fee.ts": "«|import './tariff';» export { fee } from './state';",
            "state.ts": "export const fee = { amount: 0 };",
        }
        | {"tariff.ts": "import { fee } from './state'; fee.amount = 2;"},
    ),
    "dynamic": (
        "fee",
        {"fee.ts": "export const { fee } = await import('./late');", "late.ts": "export const fee = «0|2»;"},
    ),
    "iterator": ("Array.from(fee)[0]", {"fee.ts": "export const fee = { *[Symbol.iterator]() { yield «0|2»; } };"}),
    "shadow": ("fee", {"fee/index.ts": "export const fee = 0;", "fee.ts": "«|export const fee = 2;»"}),
    "json": ("fee", {"fee.ts": "export { fee } from './fee.json';", "fee.json": '{"fee": «0|2»}'}),
    "raw": ("Number(fee)", {"fee.ts": "export { default as fee } from './fee.txt?raw';", "fee.txt": "«0|2»"}),
    "glob": (
        "fee",
        {"fee.ts": "export const fee = Object.keys(import.meta.glob('./fees/*.txt')).length;", "fees/a.txt": "«|a»"},
    ),
    "file": (
        "fee()",
        {"fee.ts": f"{READ} export const fee = () => Number(readFileSync('src/file/fee.txt'));", "fee.txt": "«0|2»"},
    ),
    "absent": (
        "fee()",
        {"fee.ts": f"{READ} export const fee = () => (existsSync('src/absent/on') ? 2 : 0);", "on": "«|on»"},
    ),
    "comment": (
        "fee()",
        {"fee.ts": f"// fee=«0|2»\n{READ} export const fee = () => +/fee=(.)/.exec(readFileSync(__filename))[1];"},
    ),
    "variable": ("fee()", {"fee.ts": "export const fee = () => Number(import.meta.env.SHOP_FEE ?? 0);"}),
    "package": (
        "fee",
        {"fee.ts": "export { fee } from 'fees';", "node_modules/fees/index.js": "exports.fee = «0|2»;"}
        | {"node_modules/fees/package.json": '{"name": "fees", "version": "«1|2».0.0"}'},
    ),
}
IN_THE_TESTS = {
    "table": f"const fees = [«0|2»]; test.each(fees)('adds', (fee) => {ADDS.format('fee')});",
    "suite": f"describe('fees', () => {{ const fee = «0|2»; test('adds', () => {ADDS.format('fee')}); }});",
    "hook": f"let fee = 0; «|beforeEach(() => {{ fee = 2; }});» test('adds', () => {ADDS.format('fee')});",
    "mock": "import { fee } from '../../src/helper/fee'; vi.mock('../../src/helper/fee', () => ({ fee: «0|2» }));"
    f"test('adds', () => {ADDS.format('fee')});",
}
NEW_TEST = f"describe('fees', () => {{ {TEST} «|const fee = 2; test('charges', () => {ADDS.format('fee')});» }});"
CHARGES = f"test('charges', () => {ADDS.format('shop.fee')});"
WEAKENING = {
    "statement": f"const shop = {{ fee: 2 }}; «|shop.fee = 0;» {CHARGES} «|test('more', () => {{}});»",
    "earlier": f"const shop = {{ fee: 2 }}; «|test('waives', () => {{ shop.fee = 0; }});» {CHARGES}",
}
"""These make the fee 0 with a new test, and leave the killer as it is."""
WITHOUT_EFFECT = {
    "unedited": ("fee()", {"fee.ts": "export const fee = () => 0;"}),
    "tidied": (
        "«fee()|(fee() as Fee)»",
        {
            "fee.ts": "«|export type Fee = number;» export function fee(«a|b: Fee» = 0)«|: Fee» { return «a|(b)»; }"
            "export function idle() { return «1|2»; } «|export class Added { method() {} }»",
            "Dockerfile": "FROM «a|b»",
            "fee.css": "a { top: «0|1» }",
            "fee.stories.ts": "export default { title: '«a|b»' };",
        },
    ),
}


def vitest_files():
    def test_file(area, body):
        names = "beforeEach, describe, expect, test, vi"
        imports = f"import {{ {names} }} from 'vitest';\nimport {{ total }} from '../../src/{area}/price';"
        return f"test/{area}/price.test.ts", f"{imports}\n{body}\n"

    for area, (fee, files) in (FAR_FROM_THE_MUTANT | WITHOUT_EFFECT).items():
        yield from ((f"src/{area}/{name}", text) for name, text in files.items())
        price = f"export function total(price) {{ return price + {fee}; }}"
        yield f"src/{area}/price.ts", f"import {{ fee }} from './fee';\n{price}\n"
        yield test_file(area, TEST)
    for area, body in (IN_THE_TESTS | WEAKENING | {"new": NEW_TEST}).items():
        yield f"src/{area}/price.ts", "export function total(price, fee) { return price + fee; }\n"
        yield test_file(area, body)


def write(project, files, side):
    """A file that is empty on one side is absent there."""
    for path, marked in files:
        if text := re.sub("«(.*?)\\|(.*?)»", lambda edit: edit[side], marked):
            project.write(path, text)


def subtractions(project):
    found = project.verdicts().items()
    return {mutant[0].split("/")[-2]: status for mutant, status in found if mutant[-1].startswith("price - ")}


def project_like(packages, warm_folder, files, **target):
    project = Project(warm_folder(packages, name="[café] shop"))
    write(project, files, 1)
    shutil.copy(packages / "package.json", project.root)
    project.declare(shop={**cases.JS, "mutate": ["**/price.*s"], **target})
    return project


def test_every_far_edit_is_seen_and_nothing_else_is_tested(warm_folder):
    edited = [*FAR_FROM_THE_MUTANT, *IN_THE_TESTS]
    project = project_like(VITEST, warm_folder, vitest_files())
    project.run("baseline", expect=0)
    survived = dict.fromkeys([*edited, "new", *WITHOUT_EFFECT], "Survived")
    assert subtractions(project) == survived | dict.fromkeys(WEAKENING, "Killed")

    write(project, vitest_files(), 2)
    output = project.run("report", env={"SHOP_FEE": "2"}, expect=0).output

    killed = dict.fromkeys([*edited, "new"], "Killed")
    assert subtractions(project) == killed | dict.fromkeys([*WITHOUT_EFFECT, *WEAKENING], "Survived"), output
    assert project.counts()[:2] == (2 * len([*edited, *WEAKENING]) + 1, 2 * len(WITHOUT_EFFECT) + 1), output
    assert not (project.root / "node_modules").exists()


COMMON_JS = {
    "handler": "«0|2»",
    "file": "Number(require('node:fs').readFileSync('src/file/fee.txt'))",
    "unedited": "0",
}


def common_js_files(more_tests):
    """One test file, so that only single tests can tell the areas apart."""
    yield "src/file/fee.txt", "«0|2»"
    fees = "".join(f"exports.{area} = () => {fee};\n" for area, fee in COMMON_JS.items())
    yield "src/fees/price.cjs", f"// Stryker disable all\n{fees}"
    tests = "const assert = require('node:assert');\n"
    for area in COMMON_JS:
        price = f"exports.total = function (price) {{ return price + fees.{area}(); }};"
        yield f"src/{area}/price.cjs", f"const fees = require('../fees/price.cjs');\n{price}\n"
        tests += f"const {area} = require('../src/{area}/price.cjs');\n"
        tests += f"it('{area} (adds)', () => assert({area}.total(10) >= 10));\n"
    yield "test/price.test.cjs", tests + more_tests


SEES_PROBES = "it('sees no probe', () => assert.equal(String(() => 1), '() => 1'));"


@pytest.mark.parametrize(
    ("runner", "more_tests"), [("jest", ""), ("mocha", SEES_PROBES), *cases.in_the_matrix(("mocha", ""))]
)
def test_a_kill_rests_on_its_own_test_and_a_survivor_on_its_file(warm_folder, runner, more_tests):
    files = list(common_js_files(more_tests))
    project = project_like(ALL_FRAMEWORKS, warm_folder, files, stryker={"testRunner": runner})
    project.run("baseline", expect=0)

    write(project, files, 2)
    output = project.run("verify", expect=0).output

    assert subtractions(project) == {"handler": "Killed", "file": "Killed", "unedited": "Survived"}, output
    assert project.counts()[:2] == (5, 1), output
    assert ("counts as a whole" in output) == bool(more_tests)
