from dataclasses import replace

import pytest
from reports.samples import result, sliced

from mutaflow.model.mutants import Coverage, Test
from mutaflow.model.text import Location, Position
from mutaflow.reports.survivors import MAX_LINE, described
from mutaflow.system.console import show_all


@pytest.fixture
def shown(capsys):
    def show(survivor, **settings):
        show_all(described([survivor], [sliced(survivor, result("other", line=9), **settings)]))
        return capsys.readouterr().out.rstrip().split("\n")

    return show


def test_a_survivor_is_shown_with_its_place_source_change_and_tests(shown):
    lines = shown(result("n2", line=2))
    assert lines.pop(3).startswith("    id:      ")
    assert lines.pop(3).startswith("    hint:    ")
    assert lines == [
        "src/a.js:2:7: Survived: EqualityOperator in check",
        "    source:  if (n2 < limit) return;",
        "    change:  n2 < limit  ->  n2 <= limit",
        "    tests:   limits accepts small",
        "             limits refuses large",
    ]


def test_a_long_change_is_shown_where_it_differs(shown):
    same, plain = " ||\n  ".join(f"is{n}" for n in range(20)), result("a")
    mutant = replace(plain.mutant, location=Location(Position(1, 1), Position(20, 12)), replacement=f"{same} && z")
    long = replace(plain, mutant=mutant, identity=replace(plain.identity, original="is0 || is1..."))
    lead = "...is16 || is17 || is18 || is19 "
    assert shown(long, source=f"{same} || z;")[2] == f"    change:  {lead}|| z  ->  {lead}&& z"


def test_an_uncovered_survivor_says_that_no_test_runs_it(shown):
    assert shown(result("a", "NoCoverage"))[-1] == "    tests:   no test runs this code"


def test_a_survivor_behind_a_memo_names_only_the_tests_that_ran_it(shown):
    tests = {str(n): Test(str(n), f"test {n}") for n in range(8)}
    lines = shown(result("a", coverage=Coverage(frozenset({"6"}), every_test=True)), tests=tests)
    assert lines[-1] == "    tests:   test 6"


def test_a_survivor_that_runs_outside_any_test_names_none(shown):
    lines = shown(result("a", coverage=Coverage(every_test=True)), tests={"1": Test("1", "unrelated")})
    assert lines[-1] == "    tests:   the whole suite"


def test_control_characters_in_source_do_not_reach_the_terminal(shown):
    assert shown(result("a"), source="\ufeffclear('\x1b[2J é');\r\n")[1] == "    source:  clear('\\x1b[2J é');"


def test_a_very_long_line_is_cut(shown):
    assert shown(result("a"), source="x" * 5000)[1] == f"    source:  {'x' * MAX_LINE}..."
