import random
import re

import pytest

from mutaflow.core.identity import Identities, anchor_of, laid_out_anew, span_of
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Position, Span, Text


def identities(source, *replacements, declaration="Shop.Total", mutator="Arithmetic"):
    """One for each span that is marked «so»."""
    marks = [found.start() - n for n, found in enumerate(re.finditer("[«»]", source))]
    text = re.sub("[«»]", "", source)
    tokens = [found for found in re.finditer(r"//.*|/\*(?s:.*?)\*/|(\"[^\"]*\"|'[^']*'|\w+|\S)", text) if found[1]]
    code = CodeFile("", [each.start() for each in tokens], [each.end() for each in tokens])
    namer, spans = Identities(Text(text), code), map(Span, marks[::2], marks[1::2])
    return [
        namer.next(declaration, mutator, span, anchor_of(code, span), replacement)
        for span, replacement in zip(spans, replacements, strict=True)
    ]


[PLAIN] = identities('return «f(a, "x") + b»;', 'f(a, "x") - b')


def test_the_recipe_is_the_one_that_committed_baselines_hold():
    assert (PLAIN.id, PLAIN.original, PLAIN.replacement) == ("58c037b2800385c3", 'f(a, "x") + b', 'f(a, "x") - b')


@pytest.mark.parametrize(
    ("source", "replacement"),
    [
        ('\n\n\treturn «f(a,"x")+b»;', 'f(a,"x")-b'),
        ('return «f(\r\n  a,\r\n  "x",\r\n)\r\n  + b»;', 'f(\r\n  a,\r\n  "x",\r\n)\r\n  - b'),
        ("return «f(a, 'x') + (b)»", "f(a, 'x') - (b)"),
        ('return «f(a, "x") /* plus\n * more */ + // tax\n b»;', 'f(a, "x") /* plus\n    * more */ - // tax\n b'),
        ('return /* why */ «f(a, "x") + b» // so', '/* why */f(a, "x") - b // so'),
    ],
)
def test_layout_comments_and_a_formatters_choices_make_nothing_new(source, replacement):
    assert identities(source, replacement)[0].id == PLAIN.id


def test_comments_are_left_out_of_what_people_read():
    [identity] = identities('return «f(a, "x") // tax\r\n    + b»;', 'f(a, "x") // tax\r\n    - b')
    assert identity == PLAIN


def test_each_part_of_the_identity_counts():
    others = [
        *identities('«f(a, "y") + b»', 'f(a, "x") - b'),
        *identities('«f(a, "x") + b»', 'f(a, "x") * b'),
        *identities('«f(a, "x") + b»', 'f(a, "x") - b', declaration="Shop.Other"),
        *identities('«f(a, "x") + b»', 'f(a, "x") - b', mutator="Other"),
    ]
    assert len({PLAIN.id, *(each.id for each in others)}) == 5


def test_equal_mutants_differ_by_rank_whatever_stands_between_them():
    first, second = identities("«a + b»; «a + b»", "a - b", "a - b")
    assert first.id != second.id
    assert identities("«a + b»; «c + d»; «a + b»", "a - b", "c - d", "a - b")[::2] == [first, second]


def test_slashes_in_a_string_are_no_comment():
    assert identities('«u + "//a"»', 'u - "//a"')[0].replacement == 'u - "//a"'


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
    return Text(text), CodeFile("", starts, ends)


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
    before, after = CodeFile("", [0, 2], [1, 9]), CodeFile("", [0, 5], [1, 12])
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
