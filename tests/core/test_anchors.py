import random

import pytest

from mutaflow.core.identity import anchor_of, laid_out_anew, span_of
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Position, Span, Text

TOKENS = ["name", "<=", '"😀é"', "(", "42", "`a\nb`"]
GAPS = [" ", "\t", "\n", "\r\n", "\r", "\u2028", " /* 🎉 */ ", " // ü\r\n\t"]


def units(text):
    return len(text.encode("utf-16-le")) // 2


def laid_out(tokens, chance):
    text, starts, ends = chance.choice(["", "\ufeff"]), [], []
    for token in tokens:
        text += chance.choice(GAPS)
        starts.append(units(text))
        text += token
        ends.append(units(text))
    return Text(text), CodeFile("", starts, ends, frozenset())


@pytest.mark.parametrize("seed", range(40))
def test_a_span_keeps_its_tokens_under_any_layout(seed):
    chance = random.Random(seed)
    tokens = chance.choices(TOKENS, k=12)
    (_, before), (text, after) = laid_out(tokens, chance), laid_out(tokens, chance)
    first, last = sorted(chance.choices(range(12), k=2))
    span = span_of(after, anchor_of(before, Span(before.starts[first], before.ends[last])))
    assert span == (after.starts[first], after.ends[last])
    assert text.cut(span).startswith(tokens[first]) and text.cut(span).endswith(tokens[last])
    assert text.span(text.location(span)) == span


def test_columns_count_utf16_units_and_crlf_is_one_break():
    assert Text("\ufeffa\r\n\t😀b").position(7) == Position(2, 4)


def test_a_span_inside_a_token_keeps_its_place_in_it():
    before, after = CodeFile("", [0, 2], [1, 9], frozenset()), CodeFile("", [0, 5], [1, 12], frozenset())
    assert span_of(after, anchor_of(before, Span(3, 8))) == (6, 11)


@pytest.mark.parametrize(
    ("before", "replacement", "after", "expected"),
    [
        ("a<b", "a<=b", "a < b", "a <= b"),
        ("a &&\n  b", "a ||\n  b", "a &&\r\n  b", "a ||\r\n  b"),
        ("f(a) + b", "f(a) - b", "f(a /* why */) + b", "f(a /* why */) - b"),
        ("ok(a,  b)", "!(ok(a,  b))", "ok(a, b)", "!(ok(a, b))"),
        ("{return a;}", "{ }", "{// why\nreturn a;}", "{ }"),
    ],
)
def test_a_replacement_follows_the_layout_of_what_it_copies(before, replacement, after, expected):
    assert laid_out_anew(replacement, before, after) == expected
