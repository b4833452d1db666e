"""Proposals against the real parsers.

In the .txt files, each line after a source is `original → replacement → category or filter`.
"""

from pathlib import Path

import pytest

from mutaflow.extras.llm_mutants.alignment import Drop, Fragments
from mutaflow.extras.llm_mutants.categories import CATEGORIES
from mutaflow.extras.llm_mutants.filtering import ProposalFilter
from mutaflow.extras.llm_mutants.store import ProposedEdit

pytestmark = pytest.mark.engine

SMALL_SOURCES = {
    "javascript": ("a.ts", "function f(a) { return g([a + 255]); }"),
    "csharp": ("A.cs", "class A { object F(int a) { return G([a + 255]); } }"),
}


def cases(language):
    """Each source as (path, code), with its rows."""
    text = Path(__file__).with_name(f"{language}.txt").read_text("utf-8")
    for block in f"\n{text}".split("\n=== ")[1:]:
        head, lines = block.split("\n---\n")
        yield tuple(head.split("\n", 1)), [line.split(" → ") for line in lines.splitlines()]


def outcome(mutants, file, proposal):
    """A proposal's category or filter, in whichever function holds its original."""
    for unit in file.units:
        before = mutants.dropped.copy()
        if mutants.add({unit: [proposal]}):
            return mutants.extras[-1].operator
        [drop] = mutants.dropped - before
        if drop is not Drop.UNALIGNED:
            return drop.value
    return Drop.UNALIGNED.value


def test_each_proposal_is_named_or_dropped(reader):
    sources, tables = zip(*cases(reader.name), strict=True)
    files = reader.files(sources)
    rows = [(file, *row) for file, table in zip(files, tables, strict=True) for row in table]
    fragments = Fragments(reader.parse)
    fragments.parse_all((file, piece) for file, *pieces, _ in rows for piece in pieces)
    mutants = ProposalFilter(fragments, [])

    found = [(old, new, outcome(mutants, file, ProposedEdit(old, new))) for file, old, new, _ in rows]

    assert found == [(old, new, wanted) for _, old, new, wanted in rows]
    assert {name for _, _, name in found} == {*CATEGORIES, *Drop} - {Drop.HEURISTIC}


def test_monstrous_text_is_dropped_and_breaks_nothing(reader):
    [file] = reader.files([SMALL_SOURCES[reader.name]])
    deep = ["(" * 1900 + "x" + ")" * 1900, "a" + "?.b" * 1200, "!" * 3000 + "a"]
    texts = [*deep, "a" * 5000, "'\ud800'", "\0", "a /*"]
    mutants = ProposalFilter(Fragments(reader.parse), [])
    assert mutants.add({file.units[0]: [ProposedEdit("255", text) for text in texts]}) == 0
    assert mutants.dropped.total() == len(texts)
