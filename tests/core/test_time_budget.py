import sys

import pytest
import toy_engine
from toy import Toy

from mutaflow.core import time_budget
from mutaflow.core.time_budget import OutOfTime, enforced
from mutaflow.model.errors import Cancelled
from mutaflow.system import cancellation, processes
from mutaflow.system.run import Run

FOR_EVER = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]


def test_a_build_that_outlasts_the_budget_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(time_budget, "SECONDS_TO_SAVE", 0)
    monkeypatch.setattr(toy_engine, "build", lambda run, target: processes.capture(FOR_EVER, cwd=tmp_path))
    ended = Toy.create(tmp_path / "shop").run("report", "--time-budget", "0.2s", expect=2)
    assert "the time budget of 0.2 s ran out" in ended.output


def test_the_callers_own_cancellation_is_not_taken_for_the_end_of_the_budget():
    token = cancellation.CancelToken()
    with pytest.raises(Cancelled), token.governing(), enforced(Run(None, 1, time_budget=3600), "test"):
        token.cancel()
        cancellation.raise_if_cancelled()


def test_time_that_runs_out_while_the_kills_are_confirmed_leaves_no_result(tmp_path, monkeypatch):
    test = toy_engine.Session.test

    def out_of_time_at_the_end(session, mutant_runs):
        yield from test(session, mutant_runs)
        raise OutOfTime(Run(None, 1, time_budget=60), "shop")

    monkeypatch.setattr(toy_engine.Session, "test", out_of_time_at_the_end)
    assert "ran out" in Toy.create(tmp_path / "shop").run("report", expect=2).output
