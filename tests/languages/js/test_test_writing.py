"""The static checks and the layout of new tests in JavaScript. None of these tests is ever executed."""

import pytest
from improve.parsing import before_and_after, parse, reasons_for, validated

from mutaflow.improve.test_files import with_tests
from mutaflow.languages.js import test_writing
from mutaflow.model.text import Text

FINE = "expect(tax(1)).toBe(2);"
IMPORTS = (
    'import fs from "node:fs";',
    'import { join } from "node:path";',
    'import { tmpdir } from "node:os";',
    'import { equal } from "node:assert/strict";',
    'import { execSync as go } from "node:child_process";',
)
BODIES_BY_REASON = {
    None: [
        FINE,
        "equal(tax(1), 2);",
        "expect(tax(1) > 1).to.be.true;",
        "tax(1).should.equal(2);",
        "await expect(tax(0)).rejects.toThrow();",
        "expect(tax(1)).toMatchInlineSnapshot(`2`);",
        f'const folder = fs.mkdtempSync(join(tmpdir(), "a")); fs.writeFileSync(join(folder, "a.js"), ""); {FINE}',
        'expect(tax(fs.readFileSync("test/rates.csv"))).toBe(2);',
        f'process.env.RATE = "2"; vi.spyOn(Math, "random").mockReturnValue(0); {FINE}',
    ],
    "does not compile": ["expect(tax(1).toBe(2);"],
    "is not one plain test": [f'{FINE} }}); it.only("b", () => {{ {FINE}'],
    "asserts nothing": [
        "tax(1); // expect(tax(1)).toBe(2);",
        "expect(tax(1));",
        "expect(tax(1)).toBeTruthy;",
        "tax(1); expect(true).toBe(true);",
        "expect(tax(1)).toBe(tax(1));",
        "expect.assertions(0); tax(1);",
    ],
    "flakes": [f"expect(Math.random()).toBeLessThan(0.5); {FINE}"],
    "reads the source": [
        'expect(fs.readFileSync("src/tax.ts", "utf8")).toContain(">=");',
        'expect(tax.toString()).toContain(">=");',
        'expect(await import("../src/tax.ts?raw")).toContain(">=");',
    ],
    "reads the mutation switch": [
        "expect(globalThis.__stryker__).toBeUndefined();",
        "expect(Object.keys(process.env)).toHaveLength(3);",
    ],
    "starts or ends a process": [f'go("true"); {FINE}', f'require("child_process").fork("a"); {FINE}'],
    "opens a socket": [f"await fetch(address); {FINE}", f'(await import("node:net")).createServer(); {FINE}'],
    "edits the source": [f'fs.writeFileSync("src/tax.ts", ""); {FINE}'],
    "writes outside a temp folder": [
        f'fs.rmSync(join(tmpdir(), "..", "a")); {FINE}',
        f'await fs.promises.writeFile("out.txt", ""); {FINE}',
        "expect(tax(1)).toMatchSnapshot();",
    ],
    "breaks existing tests": [f'vi.mock("../src/tax"); {FINE}'],
}


def test_each_test_is_valid_or_rejected_for_its_own_reason(tmp_path):
    file = "test/a.test.ts", 'import { tax } from "../src/tax";\n'
    expected = {body: reason for reason, bodies in BODIES_BY_REASON.items() for body in bodies}

    reasons = reasons_for(tmp_path, file, IMPORTS, 'it("a", async () => {{ {}\n}});', expected)

    assert reasons == expected


VITEST = """\ufeffimport { describe, expect, it } from "vitest";
import { tax } from "../src/tax";
«import { fee } from "../src/tax";
»
describe("tax", () => {
  describe("of one", () => {
    it("doubles", () => expect(tax(1)).toBe(2));
«
    it("doubles (2)", () => {
      expect(tax(fee(1))).toBe(2);
    });
»  });
});
""".replace("\n", "\r\n")
JEST = """const { tax } = require('../src/tax')

test('doubles', () => {
    expect(tax(1)).toBe(2)
})«

test.each([2])('doubles %i', (net) => {
    expect(tax(net)).toBe(4)
})
»"""
MOCHA = """'use strict';
const { tax } = require('../src/tax');
«const assert = require('node:assert');
»
describe('tax', function () {
\tit('exists', function () {
\t\ttax.should.be.a('function');
\t});
«
\tit('doubles', function () {
\t\tassert.equal(tax(1), 2);
\t});
»});
"""
TESTS = {
    "vitest": (
        VITEST,
        "test/tax.test.ts",
        "of one",
        ('import { it, vi } from "vitest";', 'import { fee, tax } from "../src/tax";'),
        'it("doubles", () => {\n    expect(tax(fee(1))).toBe(2);\n});',
    ),
    "jest": (
        JEST,
        "test/tax.test.js",
        "",
        (),
        "test.each([2])('doubles %i', (net) => {\n  expect(tax(net)).toBe(4)\n})",
    ),
    "mocha": (
        MOCHA,
        "test/tax.cjs",
        "tax",
        ("const assert = require('node:assert');",),
        "it('doubles', function () {\n  assert.equal(tax(1), 2);\n});",
    ),
}


@pytest.mark.parametrize("framework", TESTS)
def test_a_test_is_added_in_the_files_own_manner(framework, tmp_path):
    marked, path, *proposal = TESTS[framework]
    before, after = before_and_after(marked)

    candidates = validated(tmp_path, {path: before}, [(path, *proposal)])

    assert with_tests(candidates).files == {path: after.encode()}


@pytest.mark.parametrize(
    ("framework", "path", "start"),
    [
        ("vitest", "test/new.test.ts", 'import { fee, tax } from "../src/tax";\r\n\r\nit("doubles", () => {\r\n  exp'),
        ("jest", "test/new.test.js", "test.each([2])('doubles %i', (net) => {\n    expect"),
        ("mocha", "test/new.cjs", "'use strict';\n\nconst assert = require('node:assert');\n\nit('doubles'"),
    ],
)
def test_a_new_file_follows_its_neighbour(framework, path, start, tmp_path):
    marked, neighbour, *proposal = TESTS[framework]
    before, _ = before_and_after(marked)

    candidates = validated(tmp_path, {neighbour: before}, [(path, *proposal)])

    assert start in with_tests(candidates).files[path].decode()


def test_tests_of_one_name_are_numbered_and_share_their_imports(tmp_path):
    marked, path, *proposal = TESTS["vitest"]
    before, _ = before_and_after(marked)

    candidates = validated(tmp_path, {path: before}, [(path, *proposal)] * 2)

    assert [candidate.name for candidate in candidates] == ["doubles (2)", "doubles (3)"]
    assert with_tests(candidates).files[path].count(b"import { fee }") == 1


def test_logging_calls_are_told_from_their_namesakes():
    logging = 'this.logger.info("a"); console?.warn(1);'
    others = 'Math.log(2); response.error("a"); const a = log.debug(1);'
    [parsed] = parse([("a.ts", Text(f"{logging} {others}"))])

    names = [name for name, _ in test_writing.logging_calls(parsed)]

    assert names == ["logger.info", "console.warn"]
