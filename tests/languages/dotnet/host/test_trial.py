import pytest
from languages.dotnet.host.scripted import Scripted, failing, judge

from mutaflow.languages.dotnet.host.trial import Trials
from mutaflow.languages.dotnet.host.wire import Ending
from mutaflow.model.mutants import Coverage, Mutant, Status, Trial
from mutaflow.model.text import Location, Position

MUTANT = Mutant("7", "Lib.cs", Location(Position(3, 1), Position(3, 5)), "Equality mutation", "a != b")
SECONDS = {"a": 3.0, "b": 1.0, "c": 2.0, "d": 4.0}
COVERED = Coverage(frozenset({"S:a", "S:b", "S:c"}))


def decide(script, trial, *, alone=False, trials=None):
    host = Scripted(script)
    verdict = (trials or Trials({"S": judge(SECONDS)})).verdict(trial, lambda _: host, alone=alone)
    return verdict, ["".join(ask.tests) for ask in host.asks if ask.fresh]


def test_the_earlier_killer_goes_first_then_the_quickest_then_all_in_their_own_order():
    verdict, rounds = decide(lambda *_: None, Trial(MUTANT, COVERED, first=("S:c",)))
    assert rounds == ["c", "b", "abc"]
    assert (verdict.status, verdict.tests_run, verdict.confirmed) == (Status.SURVIVED, 3, False)


def test_a_test_that_killed_a_neighbour_goes_before_a_quicker_one():
    trials = Trials({"S": judge(SECONDS)})
    for _ in range(2):
        verdict, rounds = decide(lambda _, t, m: failing(t == "a" and m == 7), Trial(MUTANT, COVERED), trials=trials)
    assert (verdict.status, verdict.killed_by, rounds) == (Status.KILLED, ("S:a",), ["a"])


def test_tests_known_to_pass_are_skipped():
    assert decide(lambda *_: None, Trial(MUTANT, COVERED, passed=frozenset({"S:a", "S:b"})))[1] == ["c"]


@pytest.mark.parametrize("coverage", [Coverage(every_test=True), Coverage(frozenset({"S:unknown"}))])
def test_every_test_runs_where_any_may_depend_on_the_mutant(coverage):
    assert decide(lambda *_: None, Trial(MUTANT, coverage, passed=frozenset({"S:a"})))[1][-1] == "abcd"


def test_a_confirmed_survivor_ran_all_its_tests_once():
    verdict, rounds = decide(lambda *_: None, Trial(MUTANT, COVERED), alone=True)
    assert (verdict.status, verdict.confirmed, rounds) == (Status.SURVIVED, True, ["abc"])


@pytest.mark.parametrize(
    ("ending", "status", "reason"),
    [
        (Ending.CRASHED, Status.KILLED, "b crashed: as scripted"),
        (Ending.TIMED_OUT, Status.TIMEOUT, "b did not finish: as scripted"),
        (Ending.INCOMPLETE, Status.RUNTIME_ERROR, "b did not finish: as scripted"),
    ],
)
def test_a_run_that_the_mutant_cuts_short_gives_its_reason(ending, status, reason):
    verdict, _ = decide(lambda _, __, mutant: ending if mutant == 7 else None, Trial(MUTANT, COVERED))
    assert (verdict.status, verdict.reason, verdict.confirmed) == (status, reason, True)


def test_each_suite_runs_its_own_tests_in_its_own_host():
    hosts = {"S": Scripted(lambda *_: None), "T": Scripted(lambda _, __, mutant: failing(mutant == 7))}
    trials = Trials({"S": judge({"a": 0.0}), "T": judge({"a": 0.0})})
    verdict = trials.verdict(Trial(MUTANT, Coverage(every_test=True)), hosts.get, alone=False)
    assert (verdict.killed_by, verdict.tests_run) == (("T:a",), 2)
