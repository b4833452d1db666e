import json
from dataclasses import replace

import pytest
from reports.samples import result, sliced

from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity, NamedFunction, Result
from mutaflow.model.text import Span, Text
from mutaflow.reports import brief
from mutaflow.reports.findings import FindingMaker
from mutaflow.reports.hints import hint_for

TESTS = {
    "a": Test("a", "a checkout works", "test/shop.test.js", 3),
    "b": Test("b", "bills add up", "test/shop.test.js", 9),
    "r": Test("r", "the refund is half", "test/price.test.js"),
    "c": Test("c", "Shop.Tests.StockTests.Counts(3)"),
}


def place(source, part):
    start = source.rindex(part)
    return Text(source).location(Span(start, start + len(part)))


def mutant(source, old, new="0", tests="a", killer="", file="src/x.js", function="fee"):
    status = Status.KILLED if killer else Status.SURVIVED if tests else Status.NO_COVERAGE
    identity, coverage = Identity(old, function, old, new), Coverage(frozenset(tests))
    return Result(Mutant("1", file, place(source, old), "Any", new), identity, coverage, Verdict(status, tuple(killer)))


def hint(source, survivor, *others, has_body=True):
    bodies = [NamedFunction(place(source, source[source.index("{") :]), "", False)] if has_body else []
    owner = sliced(survivor, *others, source=source, tests=TESTS, functions={survivor.mutant.file: bodies})
    return hint_for(survivor, owner)


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("total(a, b) >= 24", "total(a, b) > 24", "Test the boundary, where `total(a, b)` equals `24`."),
        ("n /* < */ <\n  max", "n <= max", "Test the boundary, where `n` equals `max`."),
        ("n > 3", "true", "Test a case where `n > 3` is false, and assert the outcome."),
        ("f(a ? 1 : 2) ? x : y", "(false?x :y)", "Test a case where `f(a ? 1 : 2)` is true, and assert the outcome."),
        ("a == b", "a != b", "Assert the outcome where `a == b` is true, and where it is false."),
        ("a.ok", "!(a.ok)", "Assert an outcome that depends on whether `a.ok` is true."),
        ("a < 1 && b", "a < 1 || b", "Test a case where only one of `a < 1` and `b` is true."),
        ("log.save(order);", ";", "Assert the effect of `log.save(order)`: the tests pass without it."),
        ("{ a(); b(); }", "{}", "Assert the effect of this block: the tests pass without it."),
        ("{ throw new Late(); }", "{}", "Assert that `new Late()` is thrown."),
        ("break;", ";", "Assert what `break` changes: the tests pass without it."),
        ("case 2: go();", "case 2:", "Assert the outcome of `case 2`."),
        ("{ id: 1 }", "{}", "Assert what `{ id: 1 }` holds."),
        ("(x) => x.n", "() => undefined", "Assert what `(x) => x.n` returns or does."),
        ('"a < b"', '""', 'Assert the text `"a < b"`.'),
        ('""', '"Stryker was here!"', "Assert that this text is empty."),
        ("a * count", "a / count", "Assert the exact result of `a * count`, where `count` is not 1."),
        ("a + 2", "a - 2", "Assert the exact result of `a + 2`."),
        ("user?.name", "user.name", "Test a case where `user` has no value."),
        ("code ?? none", "none", "Test a case where `code` has a value."),
        ("name.trim()", "name", "Test an input that `.trim()` changes, and assert the result."),
        ("all.Any", "all.All", "Test `all.Any` with items of which only some match."),
        ("all.Sum", "all.Max", "Test an input for which `Sum` and `Max` differ, and assert the result."),
        ("50", "51", "Assert a result that differs between `50` and `51`."),
    ],
)
def test_the_advice_follows_from_the_change(old, new, advice):
    source = f"function fee() {{ {old} }}"
    assert hint(source, mutant(source, old, new)).advice == advice


def test_a_block_with_no_semicolon_is_not_taken_for_an_object():
    source = "function fee() { if (late) { fine(order) } }"
    advice = hint(source, mutant(source, "{ fine(order) }", "{}")).advice
    assert advice == "Assert the effect of `fine(order)`: the tests pass without it."


def test_an_emptied_body_asks_for_an_assertion_on_its_function():
    source = "decimal Fee(int n) { return n; }"
    survivor = mutant(source, "{ return n; }", "{}", function="Shop.Prices.Fee(int)")
    assert hint(source, survivor).advice == "Assert what `Prices.Fee` returns or does."


@pytest.mark.parametrize(
    ("body", "case"),
    [
        ("if (ran) return here;", "where `ran` is true"),
        ("if (ran && f(')')) { a(); for (;;) { b(); } g(here); }", "where `ran && f(')')` is true"),
        ("if (a) { b(); } else if (ran) { here }", "where `ran` is true"),
        ("if (ran) { b(); } else { // if (no)\n here }", "that takes this `else`"),
        ("try { ran(); } catch (error) { here }", "where the `try` before it throws"),
        ("switch (ran) { case 'x': return here; }", "for `case 'x'`"),
        ("if (ran) { return 1; } here", "that reaches this code"),
        ("if (taken) { if (ran) return 1; here }", "that reaches this code"),
    ],
)
def test_uncovered_code_names_the_branch_that_no_test_takes(body, case):
    source = f"function fee() {{ {body} }}"
    found = hint(source, mutant(source, "here", tests=""), mutant(source, "ran", tests="b"))
    assert (
        str(found) == f'Test a case {case}, and assert the outcome. Nearest test: "bills add up" (test/shop.test.js:9).'
    )


def test_a_function_that_no_test_runs_gets_the_tests_of_its_file_or_class():
    source = "int Left() { if (a) return 1; }"
    found = hint(source, mutant(source, "1", tests="", file="src/Stock.cs", function="Shop.Stock.Left()"))
    assert found.advice == "Write a test that runs `Stock.Left` as far as this code, and assert the result."
    assert found.test == TESTS["c"]
    assert hint(source, mutant(source, "1", tests="")).test is None


def test_the_nearest_test_is_named_after_the_function_or_else_kills_a_mutant_in_it():
    source = "function f() { one; two }"
    killed = mutant(source, "two", tests="ab", killer="b")
    assert hint(source, mutant(source, "one", tests="abr"), killed).test == TESTS["b"]
    assert hint(source, mutant(source, "one", tests="abr", function="refund"), killed).test == TESTS["r"]


@pytest.mark.parametrize("letter", ["x", "語", "😀", '"\\'])
def test_a_survivor_costs_an_agent_under_500_bytes(letter):
    plain, long = result("a", file=f"src/{'deep/' * 20}a.js"), letter * 900
    survivor = replace(plain, identity=replace(plain.identity, original=long, replacement=long))
    owner = sliced(survivor, source=long, tests={"k1": Test("k1", long, f"test/{'deep/' * 20}a.js")})
    [finding] = FindingMaker([owner]).best([survivor], 1)
    entry = brief.of_survivor(finding)
    assert len(json.dumps(entry)) < 500
    assert entry["file"] == survivor.mutant.file and entry["hint"].startswith("Assert")
