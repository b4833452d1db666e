import subprocess
import sys
import threading

import pytest

from mutaflow.languages.runner import Ending, wait_within
from mutaflow.model.limits import GIB, LONG, Allowance
from mutaflow.system import processes
from mutaflow.system.usage import Meter, charge


def test_an_allowance_grows_with_what_the_tests_usually_take():
    assert LONG.allowance(2, GIB // 4) == Allowance(16, 2.5 * GIB, 1_000_000)


@pytest.mark.parametrize(
    ("wall", "cpu", "charged"),
    [(0.4, 0.4, 0.4), (0.4, 0.1, 0.1), (0.4, 0.0, 0.4), (0.4, 0.8, 0.4), (600, 0.0, 1.0)],
    ids=["computing", "waiting for a core", "sleeping", "two threads", "suspended"],
)
def test_only_the_time_that_is_the_tests_own_is_charged(wall, cpu, charged):
    assert charge(wall, cpu) == charged


@pytest.mark.process
@pytest.mark.parametrize(
    ("allowance", "ending"), [(Allowance(0.2), Ending.TIMED_OUT), (Allowance(60, memory=50_000_000), Ending.CRASHED)]
)
def test_a_grandchild_counts_against_the_allowance(tmp_path, allowance, ending):
    hog = "import time; held = b'x' * 100_000_000; time.sleep(60)"
    argv = [sys.executable, "-S", "-c", f"import subprocess, sys; subprocess.run([sys.executable, '-c', {hog!r}])"]
    with processes.started(argv, cwd=tmp_path, stdout=subprocess.DEVNULL) as child:
        assert wait_within(child, Meter(child.pid), allowance, threading.Event()).ending is ending


@pytest.mark.process
@pytest.mark.parametrize(("says", "ending"), [("alive", None), ("", Ending.TIMED_OUT)])
def test_a_limit_of_silence_spares_a_long_run_that_keeps_writing(tmp_path, says, ending):
    log = tmp_path / "log"
    code = f"import time\nfor _ in range(60): print(end={says!r}, flush=True); time.sleep(0.05)"
    with log.open("wb") as sink, processes.started([sys.executable, "-Sc", code], cwd=tmp_path, stdout=sink) as child:
        result = wait_within(child, Meter(child.pid, log), Allowance(1, of_silence=True), threading.Event())
    assert (result and result.ending) is ending
