"""Ways to change a verdict without naming, or even running, what was edited.

Each area adds a fee to a price. While the fee is 0, the mutant that subtracts it survives; the edit, marked
«before|after», makes it 2. All edits are made at once, and one area has none, so it must not be tested again.
"""

import re

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

JAVASCRIPT = {
    "unedited": ("fee()", {"fee": "export const fee = () => 0;"}),
    "barrel": (
        "fee",
        {"fee": "export * from './«free|paid»'; export * as other from './«paid|free»';"}
        | {"free": "export const fee = 0;", "paid": "export const fee = 2;"},
    ),
    "renamed": ("fee", {"fee": "const free = 0, paid = 2; export { «free|paid» as fee };"}),
    "getter": ("fee.amount", {"fee": "class Fee { get amount() { return «0|2»; } } export const fee = new Fee();"}),
    "coercion": ("(fee as any)", {"fee": "export const fee = { valueOf: () => «0|2» };"}),
    "inheritance": (
        "new fee().amount",
        {
            "fee": "import { Base } from './base'; export class fee extends Base {}",
            "base": "export class Base { amount = «0|2»; }",
        },
    ),
    "enums": ("fee.Usual", {"fee": "export enum fee { «Usual, Low, High|Low, High, Usual» }"}),
    "defaults": ("fee()", {"fee": "export function fee(amount = «0|2») { return amount; }"}),
    "effect": (
        "fee.amount",
        {"fee": "import './tariff'; export { fee } from './state';", "state": "export const fee = { amount: 0 };"}
        | {"tariff": "import { fee } from './state'; fee.amount = «0|2»;"},
    ),
    "dynamic": ("fee", {"fee": "export const { fee } = await import('./late');", "late": "export const fee = «0|2»;"}),
    "iterator": ("[...fee][0]", {"fee": "export const fee = { *[Symbol.iterator]() { yield «0|2»; } };"}),
}
_ADDS = "expect(total(10, {})).toBeGreaterThanOrEqual(10)"
JAVASCRIPT_TESTS = {
    "table": f"const fees = [«0|2»]; test.each(fees)('adds', (fee) => {_ADDS.format('fee')});",
    "suite": f"describe('fees', () => {{ const fee = «0|2»; test('adds', () => {_ADDS.format('fee')}); }});",
    "mock": "import { fee } from '../../src/mock/fee'; vi.mock('../../src/mock/fee', () => ({ fee: «0|2» }));"
    f"test('adds', () => {_ADDS.format('fee')});",
}


def javascript_files():
    def test_file(area, body):
        imports = (
            f"import {{ describe, expect, test, vi }} from 'vitest';\nimport {{ total }} from '../../src/{area}/price';"
        )
        return f"test/{area}/price.test.ts", f"{imports}\n{body}\n"

    for area, (fee, modules) in JAVASCRIPT.items():
        yield from ((f"src/{area}/{name}.ts", f"{code}\n") for name, code in modules.items())
        yield (
            f"src/{area}/price.ts",
            f"import {{ fee }} from './fee';\nexport function total(price) {{ return price + {fee}; }}\n",
        )
        yield test_file(area, f"test('adds', () => {_ADDS.format('')});")
    for area, body in JAVASCRIPT_TESTS.items():
        yield f"src/{area}/price.ts", "export function total(price, fee) { return price + fee; }\n"
        yield test_file(area, body)
    yield "src/mock/fee.ts", "export const fee = 0;\n"
    for name in ("package.json", "stryker.conf.json"):
        yield name, (PROJECTS / "js-edits/test-helper/before" / name).read_text()


def write(project, files, side):
    for path, text in files:
        project.write(path, re.sub("«(.*?)\\|(.*?)»", lambda edit: edit[side], text))


def subtractions(project):
    found = project.verdicts().items()
    return {mutant[0].split("/")[-2]: status for mutant, status in found if mutant[-1].startswith("price - ")}


@pytest.mark.parametrize(
    ("files", "target", "areas"),
    [
        (javascript_files, {**cases.JS, "mutate": ["**/price.ts"]}, [*JAVASCRIPT, *JAVASCRIPT_TESTS]),
    ],
    ids=["javascript"],
)
def test_every_far_edit_is_seen_and_nothing_else_is_tested(tmp_path, files, target, areas):
    project, (unedited, *edited) = Project(tmp_path / "shop"), areas
    write(project, files(), 1)
    project.declare(shop=target)
    project.run("baseline", expect=0)
    assert subtractions(project) == dict.fromkeys(areas, "Survived")
    write(project, files(), 2)
    output = project.run("verify", expect=0).output
    assert subtractions(project) == {unedited: "Survived", **dict.fromkeys(edited, "Killed")}, output
    kept = sum(f"/{unedited}/" in file for file, *_ in project.verdicts())
    assert project.counts()[:2] == (len(project.verdicts()) - kept, kept), output
