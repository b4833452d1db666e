import errno
import signal
import sys
import threading
from types import SimpleNamespace

import pytest
from core.scripted import mutant

from mutaflow.core import execution
from mutaflow.core.execution import Execution
from mutaflow.core.time_budget import OutOfTime
from mutaflow.languages.runner import Ending, Group, RunResult, Suite
from mutaflow.model.errors import Cancelled, RunFailed, Untrusted
from mutaflow.model.events import FlakyTestFound, ignore
from mutaflow.model.mutants import Coverage, MutantRun
from mutaflow.system import processes
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.run import Run

PASS = RunResult(Ending.PASSED, ("t",))


def fail(request):
    return RunResult(Ending.FAILED, ("t",), "t", f"no {request.mutant}")


def verdicts(run, mutants=3, workers=1, folders=(), listener=ignore, stop=None, budget=None):
    runner = SimpleNamespace(run=run, folders=folders)
    suite = Suite([Group("g", ("t",), 0)])
    whole_run = Run(None, workers, listener, time_budget=budget)
    applied = Execution(whole_run, "toy", suite, lambda _: runner, stop or threading.Event())
    mutant_runs = [MutantRun(mutant(number), Coverage(frozenset("t"))) for number in range(mutants)]
    return ((each.id, verdict.status) for each, verdict in applied.test(mutant_runs))


def test_a_failure_on_a_full_disk_is_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(execution.shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    with pytest.raises(RunFailed, match="is full"):
        next(verdicts(lambda request: fail(request) if request.mutant else PASS, folders=[tmp_path]))


def test_nor_is_a_runner_that_cannot_write(tmp_path):
    def run(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(RunFailed, match="is full"):
        next(verdicts(run, folders=[tmp_path]))


def test_a_mutant_that_spoils_a_database_cannot_kill_the_next_ones():
    spoilt = []

    def run(request):
        if request.mutant and request.mutant.id == "1":
            spoilt.append(True)
        return fail(request) if spoilt or (request.mutant and request.mutant.id == "0") else PASS

    with pytest.raises(Untrusted, match="such as a database"):
        list(verdicts(run))


def test_a_kill_is_corrected_once_its_killer_turns_out_to_be_flaky():
    chances, events = iter([True, False, True, True, False]), []

    def run(request):
        return fail(request) if next(chances, False) else PASS

    given = list(verdicts(run, mutants=2, listener=events.append))
    assert given == [("0", "Killed"), ("1", "Survived"), ("0", "Survived")]
    assert events == [FlakyTestFound("toy", "t")]


def test_a_cancel_reaches_the_children_of_workers_and_their_end_is_no_kill(tmp_path):
    token, children = CancelToken(), []
    both_started = threading.Barrier(2, action=token.cancel)

    def run(request):
        with processes.started([sys.executable, "-S", "-c", "input()"], cwd=tmp_path, stdin=-1) as child:
            children.append(child)
            both_started.wait(60)
            child.wait(60)
        return fail(request)

    with pytest.raises(Cancelled), token.governing():
        next(verdicts(run, workers=2))
    assert [child.returncode for child in children] == [-signal.SIGKILL] * 2


def test_a_run_that_asks_to_be_alone_meets_no_other():
    """The test fails in company, as it would if it held a port. Both workers' first runs meet."""
    meeting, running, lock = threading.Barrier(2), [], threading.Lock()
    arrivals = iter([meeting.wait, meeting.wait])

    def run(request):
        with lock:
            running.append(request)
            wait = next(arrivals, None)
        try:
            assert not (any(each.alone for each in running) and len(running) > 1)
            if wait:
                wait()
            return PASS if request.alone else fail(request)
        finally:
            running.remove(request)

    assert set(dict(verdicts(run, mutants=40, workers=2)).values()) == {"Survived"}


def test_a_mutant_that_is_running_when_the_time_budget_ends_is_given_up():
    stop = threading.Event()

    def run_until_stopped(_):
        stop.wait()
        return PASS

    with pytest.raises(OutOfTime, match='before "toy" was done'):
        next(verdicts(run_until_stopped, stop=stop, budget=0.01))
