import pytest
from driving import Project

from mutaflow.languages.js.events import Plan
from mutaflow.languages.js.installed import installed_for
from mutaflow.languages.js.memo_sites import Kind, sites_in
from mutaflow.languages.js.memos import behind_memos, passed_over
from mutaflow.model.config import Target
from mutaflow.model.mutants import Coverage, Listed, Mutant, Test
from mutaflow.model.program import Node
from mutaflow.model.text import Location, Position, Text
from mutaflow.syntax import javascript
from mutaflow.syntax.tree import Source, parsed
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

COVERING = ("a1", "a2", "a1 a2", "a1 b1", "")
MODULES = {
    "let a; function f() { return (a ??= g()); }": [Kind.MEMO],
    "const seen = new Map(); export const f = (k) => { seen.set(k, g(k)); };": [Kind.HOLDER, Kind.MEMO],
    "class A { static f() { this.known ||= g(); } }": [Kind.MEMO],
    "export const table = { f() { this.known ||= g(); } };": [Kind.MEMO],
    "export const f = lodash.memoize(g);": [Kind.MEMO],
    "function keep(g) { let a; return () => (a ??= g()); } export const f = keep(h);": [Kind.HOLDER, Kind.STORE],
    "class A { constructor() { this.a = 1; } f() { this.b = 2; } }": [Kind.STORE],
    "function f(xs, out) { const ys = []; xs.forEach((x) => ys.push(x)); out.a = ys; }": [],
    "let count = 0; const next = () => ++count; module.exports = next;": [],
}


@pytest.mark.engine
def test_stores_that_outlive_a_call_are_found(tmp_path):
    project = Project.copy("js-runs/base", tmp_path / "project")
    babel_from = installed_for(Run(Tree(project.root), 1), Target("app", "js", ".")).babel_from

    lines = javascript.dump([Source(Text(code), ".js") for code in MODULES], babel_from)

    trees = {code: parsed(Text(code), line).root for code, line in zip(MODULES, lines, strict=True)}
    assert {code: [kind for kind, _ in sites_in(tree)] for code, tree in trees.items()} == MODULES


def test_a_store_is_a_memo_only_where_a_module_holds_it():
    uses = {"<file>": (1, 5), "held": (0, 2), "keep": (0, 3), "compute": (0,), "Cart": (0,), "other": (0, 6)}
    uses["<everything>"] = tuple(range(6))
    nodes = [Node("a.js", name, "", used) for name, used in uses.items()]
    sites = [(Kind.HOLDER, 1), (Kind.STORE, 2), (Kind.STORE, 4), (Kind.HOLDER, 5)]

    assert {nodes[node].name for node in behind_memos(nodes, sites)} == {"held", "keep", "compute"}


def test_only_a_later_test_of_the_same_file_can_be_passed_over():
    tests = {key: Test(key, key, key[0]) for key in ("a1", "a2", "b1")}
    place = Location(Position(1, 1), Position(1, 2))
    mutants = [Listed(Mutant(keys, "x.js", place, "", ""), Coverage(frozenset(keys.split()))) for keys in COVERING]

    found = passed_over(Plan(tuple(mutants), tests, {}, frozenset("ab")))

    assert [each.mutant.id for each in found] == ["a1", "a1 b1"]
