"""Fingerprints, with the real parsers."""

import pytest

from mutaflow.extras.llm_mutants.generation import question_about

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
"""A path, a function, another spelling of it, edits that make it another, and its fingerprint."""

TEMPLATES = [
    "`${a}`",
    "`x${a}${b}\\n${a}y`",
    "`${`inner ${a}`} \\` 😀\r\n${b}`",
    "tag`a\\d${a}`",
    "(`${a}(` as string)",
]


def test_a_fingerprint_follows_meaning_and_the_model_sees_no_comment(reader):
    path, code, respelt, edits, stored = SPELLINGS[reader.name]
    texts = [code, respelt, *(code.replace(*edit) for edit in edits)]
    files = reader.files([(path, text) for text in texts])
    first, second, *others = (file.units[0] for file in files)

    assert first.fingerprint == second.fingerprint
    assert len({function.fingerprint for function in (first, *others)}) == 1 + len(edits)
    prompt = question_about(second, 5).prompt
    assert "0xFF" in prompt
    assert not any(word in prompt for word in ("New.", "why", "NEVER", "H()"))
    assert first.fingerprint[:16] == stored


def test_each_babel_knows_the_fingerprint_that_the_other_gives_a_template(babel_7, babel_8):
    sources = [("a.ts", f"function f(a, b) {{ return {template}; }}") for template in TEMPLATES]
    for file_7, file_8 in zip(babel_7.files(sources), babel_8.files(sources), strict=True):
        [under_7], [under_8] = file_7.units, file_8.units
        assert list(under_7.other_fingerprints()) == [under_8.fingerprint]
        assert list(under_8.other_fingerprints()) == [under_7.fingerprint]
