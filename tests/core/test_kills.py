"""What one test does with one mutant, against a scripted runner."""

from types import SimpleNamespace

import pytest

from mutaflow.core.kills import KillTable
from mutaflow.core.snapshot import Anchor, Record
from mutaflow.languages.runner import Ending, Group, Isolation, RunResult, Suite
from mutaflow.model.mutants import Coverage, Mutant, Status, Test, Verdict
from mutaflow.model.results import Identity
from mutaflow.model.text import Location, Position

TESTS = ("a", "b", "c")
WARM = frozenset({Isolation.NEW_PROCESS, Isolation.RELOADED})


def record(name, tests="abc", verdict=None, is_shared=False):
    mutant = Mutant(name, "x", Location(Position(1, 1), Position(1, 2)), "Any", "")
    coverage = Coverage(frozenset(tests), every_test=is_shared)
    return Record(mutant, Identity(name, "", "", ""), coverage, "", Anchor(0, 0, 0, 0), "", verdict)


class World:
    """One group of tests. `fails` takes a mutant's id or None, a test, the tests before it and the request."""

    def __init__(self, fails, *records, isolations=frozenset({Isolation.NEW_PROCESS}), counts=False, **facts):
        snapshot = SimpleNamespace(records=records, tests={key: Test(key, key, group="g") for key in TESTS})
        self.table, self.requests = KillTable(snapshot, dict.fromkeys(TESTS, 0), (), counts=counts), []
        self._fails, self._facts = fails, facts
        suite = Suite([Group("g", TESTS, 0)], isolations)
        for question in self.table.questions():
            steps, result = question.steps(suite), None
            with pytest.raises(StopIteration):
                while True:
                    result = self._run(steps.send(result))

    def _run(self, request):
        self.requests.append(request)
        for index, test in enumerate(request.tests):
            if ending := self._fails(request.mutant and request.mutant.id, test, request.tests[:index], request):
                ending = Ending.FAILED if ending is True else ending
                return RunResult(ending, request.tests[: index + 1], test, **self._facts)
        return RunResult(Ending.PASSED, request.tests, **self._facts)

    def of(self, test):
        return self.table.kills(test), self.table.reaches(test), self.table.is_complete(test)


def test_a_test_behind_the_first_killer_is_asked_by_itself():
    world = World(lambda mutant, test, *_: bool(mutant) and test != "c", record("1"))
    assert list(map(world.of, TESTS)) == [(1, 1, True), (1, 1, True), (0, 1, True)]


def test_what_the_ledger_knows_takes_no_run():
    killed, survived = Verdict(Status.KILLED, ("a",)), Verdict(Status.SURVIVED)
    world = World(
        None, record("1", "a", killed), record("2", "ab", survived), record("3", "c", Verdict(Status.TIMEOUT))
    )
    assert not world.requests
    assert list(map(world.of, TESTS)) == [(1, 2, True), (0, 1, True), (0, 0, True)]


@pytest.mark.parametrize(("counts", "known"), [(False, (1, 2, False)), (True, (2, 2, True))])
def test_the_first_kill_ends_the_work_unless_counts_are_asked_for(counts, known):
    world = World(lambda mutant, *_: bool(mutant), record("1", "a"), record("2", "a"), counts=counts)
    assert world.of("a") == known


@pytest.mark.parametrize("isolations", [WARM, WARM - {Isolation.RELOADED}])
@pytest.mark.parametrize("kills", [0, 1])
def test_a_test_that_fails_alone_is_judged_among_its_neighbours(isolations, kills):
    def fails(mutant, test, before, request):
        return test == "b" and ("a" not in before or bool(mutant and kills))

    assert World(fails, record("1", "b"), isolations=isolations).of("b") == (kills, 1, True)


@pytest.mark.parametrize(("killer", "is_known"), [("a", False), ("c", True)])
def test_a_test_that_needs_a_neighbour_which_fails_first_is_not_blamed(killer, is_known):
    def fails(mutant, test, before, request):
        return (test == "b" and "a" not in before) or (test == killer and bool(mutant))

    assert World(fails, record("1", "b")).of("b") == (0, 1, is_known)


def test_a_failure_that_does_not_repeat_is_no_kill():
    failures = iter([True])
    assert World(lambda *_: next(failures, False), record("1", "a")).of("a") == (0, 1, False)


def test_a_timeout_counts_neither_way():
    assert World(lambda mutant, *_: mutant and Ending.TIMED_OUT, record("1", "a")).of("a") == (0, 0, True)


@pytest.mark.parametrize(("known_state", "kills"), [(True, 0), (False, 1)])
def test_a_warm_pass_is_believed_only_in_a_known_state(known_state, kills):
    def fails(mutant, test, before, request):
        return bool(mutant) and request.isolation is Isolation.NEW_PROCESS

    assert World(fails, record("1", "a"), isolations=WARM, known_state=known_state).of("a") == (kills, 1, True)


def test_a_mutant_that_breaks_the_set_up_is_to_no_tests_credit():
    set_up = record("set-up", "", Verdict(Status.KILLED, ("a",)), is_shared=True)
    world = World(lambda mutant, *_: mutant == "set-up", record("own", "a"), set_up)
    assert list(map(world.of, TESTS)) == [(0, 1, True), (0, 0, True), (0, 0, True)]


@pytest.mark.parametrize(("is_thrown", "of_a"), [(False, (1, 2, True)), (True, (0, 1, True))])
def test_a_test_that_reaches_only_its_set_up_may_check_what_its_file_has_loaded(is_thrown, of_a):
    records = record("set-up", "ab"), record("constant", "", is_shared=True)
    world = World(lambda mutant, test, *_: (mutant, test) == ("constant", "a"), *records, is_thrown=is_thrown)
    assert list(map(world.of, TESTS)) == [of_a, (0, 1, True), (0, 0, True)]


def test_a_kill_by_throwing_counts_and_the_search_goes_on():
    thrown = Verdict(Status.KILLED, ("a",), is_thrown=True)
    world = World(lambda mutant, *_: bool(mutant), record("1", "a", thrown), record("2", "a"))
    assert world.of("a") == (2, 2, True) and world.table.checks("a")
    world = World(lambda mutant, *_: bool(mutant), record("1", "a", thrown), record("2", "a"), is_thrown=True)
    assert world.of("a") == (2, 2, True) and not world.table.checks("a")
