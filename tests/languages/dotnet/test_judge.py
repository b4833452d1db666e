"""The judge of replays, over a runner whose results are a function of what it is asked."""

from itertools import count
from types import SimpleNamespace

import pytest

from mutaflow.languages.dotnet.replay.judge import Judge
from mutaflow.languages.dotnet.replay.outcome import Outcome
from mutaflow.languages.dotnet.replay.runner import NO_MUTANT, THROWING
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Mutant, Status
from mutaflow.model.text import Location, Position

MUTANT = Mutant("7", "A.cs", Location(Position(1, 1), Position(1, 2)), "String mutation", '""')
ALL = frozenset({"first", "second"})


def judge_of(behave, canary=True):
    numbers = count(1)

    def run(mutant, seconds, only=(), bail=True):
        ran = frozenset(only) or ALL
        if mutant == THROWING:
            return Outcome(ran, {"first": "FormatException"} if canary else {})
        asked = SimpleNamespace(on=mutant != NO_MUTANT, ran=ran, number=next(numbers), limit=seconds)
        return Outcome(ran, **behave(asked) or {})

    dll = SimpleNamespace(read_bytes=lambda: b"")
    return Judge(SimpleNamespace(run=run, build=SimpleNamespace(mutated=[dll])), run(NO_MUTANT, 900), 900)


def fails(test, when):
    return lambda run: test in run.ran and when(run) and {"failed": {test: "Assert.Equal() Failure"}}


def test_a_killer_that_coverage_missed_is_found():
    verdict = judge_of(fails("second", lambda run: run.on)).verdict(MUTANT, ["first"])
    assert (verdict.status, verdict.killed_by, verdict.confirmed) == (Status.KILLED, ("second",), True)


def test_a_test_that_fails_only_when_run_alone_kills_nothing():
    assert judge_of(fails("second", lambda run: run.ran != ALL)).verdict(MUTANT, ["second"]).status is Status.SURVIVED


def test_a_test_that_fails_on_the_instrumented_assembly_is_named():
    with pytest.raises(Untrusted, match=r"(?s)instrumented.*second: Assert"):
        judge_of(fails("second", lambda run: True))


def test_a_flaky_killer_is_named():
    with pytest.raises(Untrusted, match=r"(?s)flaky.*second"):
        judge_of(fails("second", lambda run: run.number % 3 == 2)).verdict(MUTANT)


def test_a_flaky_test_is_caught_where_no_survivor_meets_it():
    with pytest.raises(Untrusted, match="flaky"):
        judge_of(fails("second", lambda run: run.number == 3)).require_steady_tests()


def test_a_kill_that_does_not_repeat_is_none(capsys):
    assert judge_of(fails("first", lambda run: run.number == 2)).verdict(MUTANT).status is Status.SURVIVED
    assert "first killed the mutant at A.cs:1 only by chance" in capsys.readouterr().err


def test_a_crash_that_repeats_is_a_kill_with_that_reason():
    verdict = judge_of(lambda run: run.on and {"crash": "Stack overflow."}).verdict(MUTANT)
    assert (verdict.status, verdict.reason) == (Status.KILLED, "Stack overflow.")


def test_an_endless_loop_is_a_confirmed_timeout():
    verdict = judge_of(lambda run: run.on and {"timed_out": True}).verdict(MUTANT)
    assert (verdict.status, verdict.confirmed) == (Status.TIMEOUT, True)


def test_tests_that_turn_slow_by_themselves_get_more_time():
    judge = judge_of(lambda run: run.number > 1 and {"timed_out": run.limit < 60, "seconds": min(60, run.limit)})
    assert judge.verdict(MUTANT).status is Status.SURVIVED


def test_no_survivor_is_believed_while_the_switch_is_dead():
    with pytest.raises(Untrusted, match="cannot switch"):
        judge_of(lambda run: None, canary=False).verdict(MUTANT)
