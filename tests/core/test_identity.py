import re

import pytest

from mutaflow.core.identity import Identities, anchor_of
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Span, Text


def identities(source, *replacements, declaration="Shop.Total", mutator="Arithmetic"):
    """One for each span that is marked «so»."""
    marks = [found.start() - n for n, found in enumerate(re.finditer("[«»]", source))]
    text = re.sub("[«»]", "", source)
    tokens = [found for found in re.finditer(r"//.*|/\*(?s:.*?)\*/|(\"[^\"]*\"|'[^']*'|\w+|\S)", text) if found[1]]
    code = CodeFile("", [each.start() for each in tokens], [each.end() for each in tokens], frozenset())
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
