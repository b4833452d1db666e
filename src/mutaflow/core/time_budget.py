"""Stopping cleanly when the command's time is up, with every finished verdict kept for the next run."""

import time

from mutaflow.core.reuse.snapshot import Snapshot
from mutaflow.model.errors import RunFailed
from mutaflow.system.run import Run

_FOR_TESTING = 0.9
"""The rest of the budget is for the mutants that are running when testing stops, and for saving."""


class OutOfTime(RunFailed):
    def __init__(self, run: Run, target: str, reached: Snapshot | None = None) -> None:
        """`reached` has passed the guards, and lacks some verdicts."""
        super().__init__(
            f'the time budget of {run.time_budget:g} s ran out before "{target}" was done, so there is no result',
            "The verdicts so far are kept, and the next run goes on from them. For a result in one run, raise "
            "--time-budget or use more parts.",
        )
        self.reached = reached


def has_time(run: Run) -> bool:
    return not run.time_budget or time.monotonic() < run.began + _FOR_TESTING * run.time_budget


def require_time(run: Run, target: str) -> None:
    if not has_time(run):
        raise OutOfTime(run, target)
