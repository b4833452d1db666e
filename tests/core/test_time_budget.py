from types import SimpleNamespace

import pytest
import toy_engine
from toy import Toy

from mutaflow.core import verdicts as time_budget


@pytest.fixture
def hurried(shop, monkeypatch):
    """Runs the shop's mutants again on a clock by which each verdict takes a minute."""
    real, ask, verdicts = time_budget.time, toy_engine.Session._faulty, []
    shop.write("toy.cfg", "test everything again")
    monkeypatch.setattr(toy_engine.Session, "_faulty", lambda *given: verdicts.append(1) or ask(*given))
    monkeypatch.setattr(time_budget, "time", SimpleNamespace(monotonic=lambda: real.monotonic() + 60 * len(verdicts)))

    def run(command, budget, expect):
        verdicts.clear()
        return shop.run(command, "--time-budget", budget, expect=expect).output

    return run


def test_a_run_that_is_out_of_time_has_no_result_and_the_next_goes_on(shop, hurried):
    whole = shop.verdicts()
    assert "the time budget of 170 s ran out" in hurried("verify", "170s", expect=2)
    assert shop.counts()[0] == 3
    assert not (shop.root / "StrykerOutput/mutation-report.json").exists()
    hurried("verify", "170s", expect=0)
    assert (shop.verdicts(), shop.counts()[0]) == (whole, 1)


def test_a_wrong_budget_is_a_usage_error(tmp_path):
    assert "such as 90s" in Toy.create(tmp_path / "shop").run("baseline", "--time-budget", "soon", expect=3).output
