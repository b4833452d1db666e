"""Which units an edit changes, with Stryker's own Babel. An edit is marked «before|after»."""

import json
import re
import subprocess

import msgspec
import pytest

from mutaflow.core.changes import Changes
from mutaflow.languages.js import tools
from mutaflow.languages.js.frameworks import HELPERS
from mutaflow.languages.js.units import PARAMETERS, SplitCode, SplitFile
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

ON = 'stryMutAct_9fa48("{0}")'
COVER = 'stryCov_9fa48("{0}")'


def switched(mutant, replacement, original):
    return f"{ON.format(mutant)} ? {replacement} : ({COVER.format(mutant)}, {original})"


LENGTHS, KEYS = "the numbers of the functions' parameters", "the methods of the objects that are handed around"
SOURCE_EDITS = {
    "function f(a«|?: T», «b|b: number» = 1)«|: T» { return «a|(a! as T)»; } «|interface T {}»": [],
    "«|import type { T } from './t'; import { U } from './u';» const f = «|<V,>»(a) => a;": [],
    "class A «|implements I» { «|private readonly» a = 1; «|declare b: B; m(): void;» m() {} }": [],
    "function f(«a|b») { const «c|d» = «a|b»; return () => ({ c: «c|d» }); }": [],
    "function f() { return «'a'|\"a\" /* why */»; «|;» }": [],
    "const f = () => <p>«a b|\n  a\n  b\n»</p>;": [],
    "export function f() {} «|export function g() {} export class A {} export const b = 1;»": [],
    "export class A { m() {} «|n() {} o = () => 1;» }": [],
    "function f() {} «|function g() {}» module.exports = { f«|, g» };": [],
    "const { a«|, b» } = require('./a'); function f() { return a; }": [],
    "class A { m() {} } class B extends A { «|n() {}» }": [],
    "const a = { m() {}, «|n() {}» }; a.m();": [],
    "const a = { m() {}, «|n() {}» }; function f() { return Object.keys(a); }": ["a", KEYS],
    "import { b as c } from './b'; const b = { m() {}, «|n() {}» }; const f = (d) => d in c;": ["b", KEYS],
    "import * as a from './a'; export const f = (b) => a[b]; «|export function g() {}»": [""],
    "function f() { return «1|2»; } function g() { return f(); }": ["f"],
    "function f() { return [() => 1, () => «1|2»]; }": ["f/function 2"],
    "export const f = () => «1|{ return 2; }»;": ["f/f"],
    "class A { m() { return «1|2»; } n() {} }": ["A/m"],
    "function f(a, b) { return «a|b»; }": ["f"],
    "function f(a) { return { «a|b: a» }; }": ["f"],
    "function f() { { let «x|y»; } return «x|y»; }": ["f"],
    "function f() { return a«|?».b; }": ["f"],
    "«|async» function f() {}": ["f"],
    "function f() { return escape(1); } «|function escape() {}»": ["f"],
    "import { «a|b as a» } from './a'; function f() { return a; } function g() {}": ["f"],
    "export const a = «1|2»;": ["a"],
    "enum A { «B, C|C, B» }": ["A"],
    "class A { constructor(«|private» a) {} }": ["A/constructor"],
    "class A { m() {} } class B extends A { «|m() {}» }": ["B"],
    "class A extends Error { «|m() {}» }": ["A"],
    "class A { «|toString() {}» }": ["A"],
    "class A { «m() {}|» }": ["A", "A/m"],
    "import { B } from './«v1|v2»'; class A { @Get() m(b: B) {} }": ["", "A", "A/m"],
    "function f({ a }«| = {}») {}": ["", "f"],
    "function f({ a: { b }«| = {}» }) {}": ["", "f"],
    "function f() { return g((«[a]|a») => 1); }": ["f", "f/function"],
    "function f(a = «g()|1») {}": ["", "f"],
    "function«*|» f() {}": ["", "f"],
    "function f({ «a|b = 1, a» }«|, [c]») {}": ["", "f"],
    "function f({ «a|b = 1, a» }) {} function g(«a|{ a }») {}": ["f", "g"],
    "async function f() { return (await import('./a')).g ?? 1; } «|export function g() {}»": ["f"],
    "@Injectable() class A { constructor(b: «B|C») {} }": ["A", "A/constructor"],
    "«import { a } from './a'; import { b } from './b'|import { b } from './b'; import { a } from './a'»;": [""],
    "export { «a|b as a» } from './a';": [""],
    "export * from './a'; «|export const b = 1;»": [""],
    "/** @vitest-environment «node|jsdom» */ const a = 1;": [""],
    "function f(a«|, b») {} function g() { return f.length; }": ["f", "g", LENGTHS],
    "function f(a«|, b») {} const g = (h) => h.length, i = (s) => s.length + s[0]; g(f);": ["f", "g,i/g", LENGTHS],
    "function f(a«|, b») {} function g(h) { return f(h.length); }": ["f"],
    "function f(a«|, b = 1») {} function g() { return f.length; }": ["f"],
    "function f() { g((a«|, b») => 1); } function g(h) { return h.length; }": ["f/function", "g", LENGTHS],
    "function f() { «|g(() => 1);» g((a) => 1); } function g(h) { return h.length; }": ["f", "f/function"],
    "class A { «|m() {}» } function f(a) { return typeof a.m; } function g(a) { return a.m(); }": ["f"],
    "const a = { «|m() {}» }; function f(b) { return 'm' in b; } function g(b) { if (b?.m) return; }": ["f", "g"],
    "const a = { m() {}, «|n() {}» }; function f(b) { return Object.keys(b); } f(a);": ["f", KEYS],
    "const a = { m() {}, «|n() {}» }; function f(b) { return Object.keys(b); } f(a.m());": [],
}
TEST_EDITS = {
    "test('a', () => {}); «|test('b', () => {});»": [],
    "describe('a', () => { «|const n = 1; it('b', () => n);» const m = 1; it('a', () => m); });": [],
    "describe('a', () => { const n = «1|2»; it('a', () => n); });": ["call"],
    "test('a', () => { check(«1|2»); }); test('b', () => {});": ["call"],
    "«test('a', ({ page }) => {});|» test('b', () => {});": ["call"],
    "«beforeEach(() => {});|» test('a', () => {});": ["call"],
    "«it('a', () => {}); it('b', () => {});|it('b', () => {}); it('a', () => {});»": [""],
    "test('a', () => { «|spy.mockImplementation(() => 1);» });": ["call"],
}
BESIDE_A_NEW_TEST = {
    f"test('a', () => {{}}); «|{added}»": changes
    for added, changes in {
        "const b = 1; describe('b', () => { let c; beforeAll(() => { c = 1; }); it('b', function leaf() {}); });": [],
        "for (const b of [1]) test('b', function leaf() {});": [],
        "a.b = 1;": [""],
        "const spy = vi.spyOn(a, 'b');": [""],
        "vi.mock('./a');": [""],
        "vi.mock('./a', () => ({}));": [""],
        "beforeAll(() => reset());": [""],
        "describe('b', () => { a.b = 1; it('b', function leaf() {}); });": [""],
    }.items()
}
ACTING = {
    "const a = [1, { b: `c` }], f = () => g();": False,
    "class A extends B { a = g(); static b = 1; }": False,
    "exports.f = () => 1;": False,
    "exports.a = 1;": True,
    "const a = g();": True,
    "class A { static { g(); } }": True,
    "class A { @Get() m() {} }": True,
    "import 'a';": True,
    "a.b = 1;": True,
}
WRITING = {
    "let a; function f() { a++; }": True,
    "const a = new Map(); function f() { a.set(1, 2); }": True,
    "class A { m() { this.a.b = 1; } }": True,
    "class A { constructor() { this.a = 1; } }": False,
    "const a = []; function f(a) { let b; { b = a.push(1); } }": False,
    "import { a } from './a'; async function f() { await a.b.set(1).save(); }": True,
    "import { a } from './a'; function f() { return a.get(1); }": False,
    "class A { m() { this.a.push(1); } }": True,
    "function f(a) { console.log(a); check(a).is(1); const b = []; b.push(1); b[0] = 1; }": False,
}
BRANCHING = "function f() { try { return g(«1|2»); } catch { log.error(); } }"
MAYBE_WRITING = ["const a = new Map(); function f() { return a.delete(1); }", "function f(a) { a.b = 1; }"]
INSTRUMENTED = (
    "«|function added() { return " + switched(0, "false", "true") + "; }»"
    "function f(a) {"
    f"  if ({ON.format('«0|1»')}) {{ {{}} }} else {{ {COVER.format('«0|1»')};"
    f"    return {switched('«1|2»', 'a || [1].map((n) => n)', 'a && [1].map((n) => n)')};"
    "} }"
)
PLAIN = "function f(a) { return a && [1].map((n) => n); }"
CHECKED = "«|type B = 1;» type A = «1|2»; function f(a: «A|B») {}"
SIGNED = (
    f"function f(a: «A|B») {{}} function g() {{ return {switched(0, 'f(1)', '0 && f(0)')}; }} function h() {{ f(); }}"
)
PROBED = """#!/usr/bin/env node
'use strict'
const f = (a) => (b) => ({ a, b })
class A { static m() { 'use strict'
  return this.name } }
const line = new Error().stack.match(/:(\\d+):/)[1]
console.log(JSON.stringify([f(1)(2), f.name, A.m(), (function () { return this })(), line]))
"""


def side(marked, number):
    return re.sub("«(.*?)\\|(.*?)»", lambda edit: edit[number], marked, flags=re.DOTALL)


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    """Splits all the texts of this file in one process, and gives the file for a text."""
    tests = [*TEST_EDITS, *BESIDE_A_NEW_TEST]
    marked = [*SOURCE_EDITS, *tests, *ACTING, *WRITING, *MAYBE_WRITING]
    marked += [INSTRUMENTED, PLAIN, CHECKED, SIGNED, PROBED, BRANCHING, "function ("]
    requests = [
        {
            "path": "a.js" if text == PROBED else "a.tsx",
            "text": side(text, number),
            "is_mutated": text not in tests,
            "keeps_types": text in (CHECKED, SIGNED),
        }
        for text in marked
        for number in (1, 2)
    ]
    stryker = tools.own_stryker(Run(Tree(tmp_path_factory.mktemp("project")), 1), tools.PINNED)
    argv = ["node", HELPERS / "split.cjs", stryker]
    memory = {"folder": str(tmp_path_factory.mktemp("memory")), "version": ""}
    call = json.dumps({"method": "split", "params": {"files": requests, "memory": memory}})
    answer = subprocess.run(argv, input=call.encode(), capture_output=True, check=True).stdout
    files = msgspec.convert(json.loads(answer)["result"], list[SplitFile | None])
    return dict(zip(marked, zip(files[::2], files[1::2], strict=True), strict=True)).get


def changed(files, *, all_ran=True):
    def units(file):
        return SplitCode({"a.tsx": file}).units([piece.name for piece in file.pieces if all_ran])

    names = Changes(*map(units, files)).units - {"a.tsx" + PARAMETERS}
    return sorted(re.sub(r"^a\.tsx#?| [\da-f]{8}", "", name) for name in names)


@pytest.mark.parametrize(("edit", "expected"), (SOURCE_EDITS | TEST_EDITS).items())
def test_an_edit_changes_only_the_units_that_it_reaches(split, edit, expected):
    assert changed(split(edit)) == expected


def test_a_call_whose_function_never_ran_is_code_like_any_other(split):
    assert changed(split(next(iter(TEST_EDITS))), all_ran=False) == [""]


@pytest.mark.parametrize(("edit", "expected"), BESIDE_A_NEW_TEST.items())
def test_only_what_leads_to_a_test_may_be_added_to_a_test_file(split, edit, expected):
    def units(file):
        names = {piece.name for piece in file.pieces}
        in_tests = {file.pieces[1].name, *(piece.name for piece in file.pieces[-1:] if "leaf" in side(edit, 2))}
        return SplitCode({"a.tsx": file}).units(in_tests, names - in_tests)

    changes = Changes(*map(units, split(edit)))
    assert [name.removeprefix("a.tsx") for name in changes.units] == expected


def test_types_count_where_a_checker_reads_them(split):
    assert changed(split(CHECKED)) == ["f", "the types and constant enums"]
    assert changed(split(SIGNED)) == ["f", "g"]


@pytest.mark.parametrize(("statement", "acts"), ACTING.items())
def test_a_statement_acts_unless_it_only_binds(split, statement, acts):
    assert split(statement)[0].pieces[1].acts == acts


@pytest.mark.parametrize(("code", "writes"), WRITING.items())
def test_a_function_writes_if_its_effect_outlives_the_call(split, code, writes):
    file = split(code)[0]
    assert file.pieces[-1].writes == writes == bool(SplitCode({"a.tsx": file}).writers)


@pytest.mark.parametrize("code", MAYBE_WRITING)
def test_a_kill_also_rests_on_an_earlier_function_that_only_may_write(split, code):
    file = split(code)[0]
    assert SplitCode({"a.tsx": file}).writers == {"a.tsx#f"}
    assert not file.pieces[-1].writes


def test_a_block_that_writes_has_a_probe_of_its_own_and_changes_with_its_function(split):
    before, after = split(BRANCHING)
    _, function, branch = after.pieces

    assert SplitCode({"a.tsx": after}).writers == {branch.name}
    assert f"catch {{;(globalThis as any).__mutaflow__?.({branch.probe});" in after.text
    assert Changes(*(SplitCode({"a.tsx": file}).units() for file in (before, after))).units == {
        function.name,
        branch.name,
    }


def test_strykers_switches_are_in_no_hash_and_a_site_outlives_its_id(split):
    before, after = (SplitCode({"a.tsx": file}).sites for file in split(INSTRUMENTED))

    assert changed([split(PLAIN)[0], split(INSTRUMENTED)[1]]) == []
    assert (before["0"], before["1"]) == (after["1"], after["2"])
    assert len(set(after.values())) == 3


def test_a_mutants_copy_of_a_function_has_that_functions_probe(split):
    file = split(INSTRUMENTED)[0]
    assert file.text.count(str(file.pieces[-1].probe)) == 2


def test_probes_change_neither_behaviour_nor_lines(split, tmp_path):
    def printed(text):
        (tmp_path / "a.cjs").write_text(text)
        return subprocess.run(["node", tmp_path / "a.cjs"], capture_output=True, check=True).stdout

    file = split(PROBED)[0]

    assert printed(file.text) == printed(PROBED)
    assert file.text.count("__mutaflow__") == 5


def test_a_file_that_does_not_parse_gets_no_probes(split):
    assert split("function (") == (None, None)
