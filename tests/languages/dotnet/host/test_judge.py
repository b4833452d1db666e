import pytest
from languages.dotnet.host.scripted import LONG, SHORT, Scripted, failing, judge

from mutaflow.languages.dotnet.host.wire import NO_MUTANT, Ask, Ending
from mutaflow.model.errors import Untrusted

TESTS = ("a", "b", "c")
MUTANT = 7


def rule(host, tests=TESTS, how="warm"):
    ruling = getattr(judge(dict.fromkeys(TESTS, 0.0)), how)(host, Ask(MUTANT, tests))
    return ruling.outcome.ending, ruling.outcome.culprit, ruling.confirmed


def test_a_survivor_takes_one_run_and_is_not_confirmed():
    host = Scripted(lambda *_: None)
    assert rule(host) == (Ending.PASSED, "", False)
    assert len(host.asks) == 1


def test_a_kill_counts_once_the_killer_passes_with_no_mutant_in_the_same_host():
    host = Scripted(lambda _, test, mutant: failing(test == "b" and mutant == MUTANT))
    assert rule(host) == (Ending.FAILED, "b", False)
    assert (host.asks[-1].mutant, host.asks[-1].tests, host.process) == (NO_MUTANT, ("b",), 1)


def test_a_mutant_that_marks_a_static_is_checked_in_a_fresh_context_of_the_same_host():
    def script(host, test, mutant):
        host.in_context.add(mutant)
        return failing(MUTANT in host.in_context)

    host = Scripted(script)
    assert rule(host) == (Ending.FAILED, "a", False)
    assert (host.asks[-1].fresh, host.process) == (True, 1)


def test_a_failure_from_state_that_an_earlier_mutant_left_is_asked_again_in_a_new_host():
    host = Scripted(lambda host, *_: failing("leak" in host.in_process))
    host.in_process.add("leak")
    assert rule(host) == (Ending.PASSED, "", True)


def test_a_spoilt_host_cannot_vouch_for_its_own_kill():
    host = Scripted(lambda host, *_: failing("leak" in host.in_process))
    host.in_process.add("leak")
    host.marks = {"changed": "the current folder"}
    assert rule(host) == (Ending.PASSED, "", True)
    assert not any(ask.fresh and ask.mutant == NO_MUTANT for ask in host.asks)


def test_a_pass_while_code_of_an_earlier_context_ran_is_not_believed():
    host = Scripted(lambda host, _, mutant: failing(host.process > 1 and mutant == MUTANT))
    host.marks = {"haunted": True}
    assert rule(host) == (Ending.FAILED, "a", True)


@pytest.mark.parametrize("how", ["warm", "alone"])
@pytest.mark.parametrize("period", [2, 3, 5])
def test_a_flaky_test_is_named_and_kills_nothing(capsys, period, how):
    host = Scripted(lambda host, test, _: failing(test == "b" and host.calls[test] % period == 1))
    assert rule(host, how=how)[0] is Ending.PASSED
    assert "the test b is flaky" in "".join(capsys.readouterr())


def test_a_flaky_test_does_not_hide_a_later_killer():
    def script(host, test, mutant):
        return failing((test == "a" and host.calls[test] % 2) or (test == "c" and mutant == MUTANT))

    assert rule(Scripted(script), how="alone")[:2] == (Ending.FAILED, "c")


def test_a_flaky_test_that_always_fails_with_the_mutant_kills_it():
    host = Scripted(lambda host, test, mutant: failing(mutant == MUTANT or host.calls[test] % 3 == 0))
    assert rule(host, how="alone") == (Ending.FAILED, "a", True)


def test_a_test_that_needs_the_others_is_run_with_them():
    def script(host, test, _):
        host.in_context.add(test)
        return failing(test == "b" and "a" not in host.in_context)

    host = Scripted(script)
    assert rule(host, ("b",)) == (Ending.PASSED, "", True)
    assert host.asks[-1].tests == TESTS


def test_a_test_that_has_stopped_passing_is_refused_by_name():
    with pytest.raises(Untrusted, match="the test b passed at the start"):
        rule(Scripted(lambda _, test, __: failing(test == "b")))


def test_an_endless_loop_pays_the_long_limit_once():
    long_runs = []

    def script(host, _, mutant):
        long_runs.extend([host.process] if mutant == MUTANT and host.limits is LONG else [])
        return Ending.TIMED_OUT if mutant == MUTANT else None

    assert rule(Scripted(script)) == (Ending.TIMED_OUT, "a", True)
    assert long_runs == [2]


@pytest.mark.parametrize(("endless", "ending"), [("a", Ending.TIMED_OUT), ("b", Ending.PASSED)])
def test_the_short_limit_will_do_only_in_the_test_that_is_known_not_to_end(endless, ending):
    host = Scripted(lambda host, *_: Ending.TIMED_OUT if host.limits is SHORT else None)
    ruling = judge(dict.fromkeys(TESTS, 0.0)).warm(host, Ask(MUTANT, TESTS), [endless])
    assert (ruling.outcome.ending, ruling.confirmed) == (ending, True)


def test_a_mutant_that_is_only_slow_survives():
    host = Scripted(lambda host, *_: Ending.TIMED_OUT if host.limits is SHORT else None)
    assert rule(host) == (Ending.PASSED, "", True)


def test_a_test_that_has_turned_slow_is_refused_by_name():
    with pytest.raises(Untrusted, match="the test a passed at the start"):
        rule(Scripted(lambda *_: Ending.TIMED_OUT))


@pytest.mark.parametrize(("crashes", "ending"), [(1, Ending.PASSED), (2, Ending.CRASHED)])
def test_a_crash_counts_only_if_it_repeats_in_a_new_process(crashes, ending):
    host = Scripted(lambda host, _, mutant: Ending.CRASHED if mutant == MUTANT and host.process <= crashes else None)
    assert rule(host)[::2] == (ending, True)


def test_a_test_that_does_not_run_is_never_a_pass():
    with pytest.raises(Untrusted, match="the test c"):
        rule(Scripted(lambda _, test, __: Ending.INCOMPLETE if test == "c" else None))


def test_a_copy_that_does_not_obey_the_switch_is_refused():
    host = Scripted(lambda *_: None)
    host.marks = {"unswitched": "plugins/Lib.dll"}
    with pytest.raises(Untrusted, match="plugins/Lib"):
        rule(host)
