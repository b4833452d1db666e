from dataclasses import replace

import pytest
from languages.dotnet.host.scripted import LONG, Scripted, failing

from mutaflow.languages.dotnet.bench import Unsupported
from mutaflow.languages.dotnet.host.failing import blame
from mutaflow.languages.dotnet.host.survey import first_look, prove_switch, second_look, third_look
from mutaflow.languages.dotnet.host.wire import NO_MUTANT, Ask, Ending, Outcome, Ran
from mutaflow.model.errors import RunFailed, Untrusted

TESTS = ("a", "b", "c")


def surveyed(script):
    host = Scripted(script)
    return host, first_look(host.run(Ask(NO_MUTANT, TESTS, coverage=True), LONG))


def test_what_a_memo_runs_once_is_told_from_what_runs_every_time():
    host, survey = surveyed(lambda host, test, _: {1, 2} if host.calls.total() == 1 else {1})
    assert second_look(host, survey, LONG).once == {2}


def test_code_that_only_a_second_pass_reaches_stays_uncovered():
    host, survey = surveyed(lambda host, test, _: {1, 2} if host.calls[test] == 2 else {1})
    assert second_look(host, survey, LONG).once == set()


def test_tests_that_a_crash_kept_from_the_second_pass_count_as_running_once():
    host, survey = surveyed(lambda host, test, _: Ending.CRASHED if host.calls[test] == 2 else {ord(test)})
    assert second_look(host, survey, LONG).once == set(map(ord, TESTS))


def test_a_slow_test_does_not_use_up_the_time_to_find_a_memos_reader(monkeypatch):
    host, survey = surveyed(lambda host, test, _: {1, 2} if test == "a" else {1})
    survey = replace(survey, tests={**survey.tests, "slow": Ran(seconds=3)})
    host.script = lambda host, test, _: {1, 2} if test == "b" else None
    monkeypatch.setattr("time.monotonic", lambda: 3.1 * any(ask.tests == ("slow",) for ask in host.asks))
    assert third_look(host, survey, LONG).once == {2}


def test_a_test_that_cannot_be_run_by_name_is_unsupported():
    host, survey = surveyed(lambda host, test, _: Ending.INCOMPLETE if host.calls[test] == 2 else {1})
    with pytest.raises(Unsupported, match="cannot be run by its name"):
        second_look(host, survey, LONG)


def test_skipped_tests_are_left_out():
    assert [*first_look(Outcome(Ending.PASSED, {"a": Ran(skipped=True), "b": Ran()})).tests] == ["b"]


def test_tests_that_do_not_reach_a_later_contexts_library_are_unsupported():
    host, survey = surveyed(lambda host, test, _: {1} if host.calls[test] == 1 else None)
    with pytest.raises(Unsupported, match="does not use the copy"):
        prove_switch(host, survey, LONG)


def test_a_library_that_does_not_obey_is_unsupported():
    host, survey = surveyed(lambda *_: {1})
    host.marks = {"unswitched": "Lib.dll"}
    with pytest.raises(Unsupported, match="cannot be switched"):
        prove_switch(host, survey, LONG)


@pytest.mark.parametrize(
    ("instrumented", "original", "vstest", "kind", "words"),
    [
        (True, True, True, RunFailed, "fails before any mutation"),
        (True, False, False, Untrusted, "instrumented copy"),
        (False, False, False, Untrusted, "is flaky"),
        (True, True, False, Unsupported, "passes under VSTest"),
    ],
)
def test_a_failing_clean_pass_is_blamed_on_its_cause(instrumented, original, vstest, kind, words):
    clean = Outcome(Ending.FAILED, {"a": Ran(failure="expected 2")}, "a", "expected 2")
    hosts = Scripted(lambda *_: failing(instrumented)), Scripted(lambda *_: failing(original))
    error = blame(clean, *hosts, lambda _: not vstest, LONG)
    assert type(error) is kind
    assert "the test a" in str(error) and words in str(error)
    assert kind is Unsupported or ("as scripted" if original else "expected 2") in str(error)
