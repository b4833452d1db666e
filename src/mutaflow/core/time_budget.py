"""The time budget: how a run keeps to `--time-budget`.

It stops in three steps, each of which is needed only if the one before found no moment to act.

1. Near the end of the budget, testing stops at the next verdict.
2. At its end, the mutants that are still running are given up. Both steps save a snapshot.
3. A few seconds later, whatever else still runs is cancelled, such as a build or a dry run.

So a run ends within the least time limit that one mutant gets in a new process.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mutaflow.model.errors import Cancelled, RunFailed
from mutaflow.model.limits import LONG
from mutaflow.system import cancellation
from mutaflow.system.run import Run

SECONDS_TO_SAVE = LONG.grace / 2
"""The time between the second step and the third."""


class OutOfTime(RunFailed):
    """The time budget has run out. The verdicts so far are kept."""

    def __init__(self, run: Run, work: str) -> None:
        """`work` is the name of a target, or of an operation."""
        super().__init__(
            f'the time budget of {run.time_budget:g} s ran out before "{work}" was done, so there is no result',
            "The verdicts so far are kept, and the next run goes on from them. "
            "For a result in one run, raise --time-budget or use more parts.",
        )


@contextmanager
def enforced(run: Run, work: str) -> Iterator[None]:
    """Cancels the work in the block once it has outlasted the budget, and raises OutOfTime."""
    if run.seconds_left is None:
        yield
        return
    caller, token = cancellation.current(), cancellation.CancelToken()
    timer = threading.Timer(min(run.seconds_left + SECONDS_TO_SAVE, threading.TIMEOUT_MAX), token.cancel)
    timer.daemon = True
    timer.start()
    try:
        with caller.calling(token.cancel), token.governing():
            yield
    except Cancelled:
        if caller.is_cancelled:
            raise
        raise OutOfTime(run, work) from None
    finally:
        timer.cancel()
