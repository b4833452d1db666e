import pytest

from mutaflow.languages.js.rewriting import with_mutant, without_type_checks
from mutaflow.model.mutants import Mutant
from mutaflow.model.text import Span, Text


def written(source, original, mutator, replacement, **place):
    text, start = Text(source), source.index(original)
    mutant = Mutant("0", "a.js", text.location(Span(start, start + len(original))), mutator, replacement)
    return with_mutant(text, mutant, **place)


@pytest.mark.parametrize(
    ("source", "original", "mutator", "replacement", "expected"),
    [
        ("x = a && b && c", "a && b", "LogicalOperator", "a || b", "x = (a || b) && c"),
        ("x = c && !(a || b)", "!(a || b)", "BooleanLiteral", "a || b", "x = c && (a || b)"),
        (
            "x = a?.f(1, 'b c').trim().d",
            "a?.f(1, 'b c').trim()",
            "MethodExpression",
            "a?.f(1, 'b c')",
            "x = a?.f(1, 'b c').d",
        ),
        ("x = a+-b", "-b", "UnaryOperator", "+b", "x = a+ +b"),
        ("if (a) { b(); }", "{ b(); }", "BlockStatement", "{}", "if (a) {}"),
    ],
)
def test_the_replacement_means_in_the_source_what_it_means_in_the_tree(
    source, original, mutator, replacement, expected
):
    assert written(source, original, mutator, replacement) == expected


def test_a_statement_never_starts_with_a_parenthesis():
    changed = written("f()\na && b()", "a && b()", "LogicalOperator", "a || b()", leads_a_statement=True)
    assert changed == "f()\nvoid 0, (a || b())"


@pytest.mark.parametrize("top", ["", "\ufeff", "#!/usr/bin/env node\n", "/** @jsxImportSource preact */"])
def test_type_checks_are_turned_off_below_what_must_come_first(top):
    assert without_type_checks(f"{top}let a;") == f"{top}// @ts-nocheck\nlet a;"
