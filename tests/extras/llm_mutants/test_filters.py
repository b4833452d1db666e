"""Proposals against real parsers. In the .txt files, a line is `original → replacement → category or filter`."""

from pathlib import Path

import pytest

from mutaflow.extras.llm_mutants import generation
from mutaflow.extras.llm_mutants.alignment import Drop, Fragments
from mutaflow.extras.llm_mutants.categories import CATEGORIES
from mutaflow.extras.llm_mutants.filtering import ProposalFilter
from mutaflow.extras.llm_mutants.store import ProposedEdit

pytestmark = pytest.mark.engine

SPELLINGS = {
    "javascript": (
        "a.ts",
        "function f(a: 'x', b) { return g([a + 255, 'é\\n', { k: 1e3 }], x => `t`, 16n, import('m')); }",
        '/** New. */\r\nfunction f(\r\n  a: "x", // why\r\n  b,\r\n) {\r\n'
        '  return (g([((a) + 0xFF), "\\u00e9\\n", { "k": 1_000, },], (x) => "t", 0x10n, import("m"),))\r\n}',
        [("255", "254"), ("a +", "b +"), ("+", "-"), ("[a", "[, a"), ("16n", "16"), ("g(", "g?.(")],
        "8aef49f206f526c0",
    ),
    "csharp": (
        "A.cs",
        'class A { object F(int a, int b) { return G([a + 255, "é\\\\", 1000.0], 2UL); } }',
        "class A {\r\n/// New.\r\nobject F(\r\n  int a, // why\r\n  int b) {\r\n#if NEVER\r\nH();\r\n#endif\r\n"
        '  return (G([((a) + 0xFF), @"é\\", 1e3,], 2lu));\r\n} }',
        [("255", "254"), ("a +", "b +"), ("+", "-"), ("255", "255L"), ("1000.0", "1000"), ("2UL", "2U")],
        "0bb30a57ac1f7b49",
    ),
}
"""A function, another spelling of it, edits that make it another function, and its fingerprint in version 1."""


def cases(language):
    text = Path(__file__).with_name(f"{language}.txt").read_text("utf-8")
    for block in f"\n{text}".split("\n=== ")[1:]:
        head, lines = block.split("\n---\n")
        yield tuple(head.split("\n", 1)), [line.split(" → ") for line in lines.splitlines()]


def outcome(vetting, file, proposal):
    """In whichever function holds the original."""
    for unit in file.units:
        before = vetting.dropped.copy()
        if vetting.take({unit: [proposal]}):
            return vetting.extras[-1].operator
        if [*(vetting.dropped - before)] != [Drop.UNALIGNED]:
            return next(iter(vetting.dropped - before)).value
    return Drop.UNALIGNED.value


def test_each_proposal_is_named_or_dropped(reader):
    sources, tables = zip(*cases(reader.language), strict=True)
    rows = [(file, *row) for file, table in zip(reader.files(sources), tables, strict=True) for row in table]
    fragments = Fragments(reader.parse)
    fragments.learn((file, piece) for file, *pieces, _ in rows for piece in pieces)
    vetting = ProposalFilter(fragments, [])

    found = [(old, new, wanted, outcome(vetting, file, ProposedEdit(old, new))) for file, old, new, wanted in rows]

    assert not (wrong := [each for each in found if each[2] != each[3]]), "\n".join(map(str, wrong))
    assert {each[3] for each in found} == {*CATEGORIES, *Drop} - {Drop.HEURISTIC}


def test_monstrous_text_is_dropped_and_breaks_nothing(reader):
    [file] = reader.files([SPELLINGS[reader.language][:2]])
    texts = ["(" * 1900 + "x" + ")" * 1900, "a" + "?.b" * 1200, "!" * 3000 + "a", "a" * 5000, "'\ud800'", "\0", "a /*"]
    vetting = ProposalFilter(Fragments(reader.parse), [])
    assert vetting.take({file.units[0]: [ProposedEdit("255", each) for each in texts]}) == 0
    assert vetting.dropped.total() == len(texts)


def test_a_fingerprint_follows_meaning_and_the_model_sees_no_comment(reader):
    path, code, respelt, edits, stored = SPELLINGS[reader.language]
    texts = [code, respelt, *(code.replace(*edit) for edit in edits)]
    first, second, *others = (file.units[0] for file in reader.files([(path, text) for text in texts]))

    assert first.fingerprint == second.fingerprint
    assert len({each.fingerprint for each in (first, *others)}) == 1 + len(edits)
    prompt = generation.question_about(second, 5).prompt
    assert "0xFF" in prompt
    assert not any(word in prompt for word in ("New.", "why", "NEVER", "H()"))
    assert first.fingerprint[:16] == stored
