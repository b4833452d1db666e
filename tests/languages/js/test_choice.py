import pytest

from mutaflow.languages.js.choice import choice_of, fewer_tests
from mutaflow.languages.js.events import Plan
from mutaflow.model.mutants import Coverage, Listed, Mutant, Test, Trial
from mutaflow.model.text import Location, Position

MUTANT = Mutant("1", "x.js", Location(Position(1, 1), Position(1, 2)), "", "")
TESTS = {key: Test(key, key, key[0]) for key in ("a1", "a2", "b1")}
ALL, STATIC = Coverage(frozenset(TESTS)), Coverage(every_test=True)


def hints(trial, *covered):
    """`covered` holds the tests of each listed mutant. Every test of the file `c` is skipped."""
    listed = tuple(Listed(MUTANT, Coverage(frozenset(tests))) for tests in covered)
    plan = Plan(listed, TESTS, {f"{key[0]}#{key}": (key,) for key in TESTS}, {file: f"{file}#any" for file in "abc"})
    return choice_of(plan, [trial], fewer_tests([trial], TESTS), hold=False).mutants["1"]


@pytest.mark.parametrize(
    ("passed", "expected"),
    [({"a1", "a2"}, ["b#b1"]), ({"a1", "b1"}, ["a#a1", "a#a2"]), ({"a1"}, None), ({"a1", "a2", "b1"}, None)],
)
def test_only_whole_files_are_spared_and_never_all(passed, expected):
    assert hints(Trial(MUTANT, ALL, passed=frozenset(passed))).filter == expected


def test_a_static_mutant_gets_all_of_each_file_that_is_not_known_to_pass():
    assert hints(Trial(MUTANT, STATIC, passed=frozenset({"a1", "a2"}))).filter == ["b#", "c#"]
    assert hints(Trial(MUTANT, STATIC)).filter is None


def test_the_file_whose_tests_cover_least_goes_first():
    assert hints(Trial(MUTANT, ALL), TESTS, {"b1"}).narrow == ["a#a1", "a#a2"]
    assert hints(Trial(MUTANT, ALL), TESTS, {"a1"}).narrow == ["b#b1"]


def test_tests_of_one_file_are_not_run_twice():
    assert hints(Trial(MUTANT, Coverage(frozenset({"a1", "a2"}))), TESTS).narrow is None
