"""Stopping cleanly when the command's time is up, with every finished verdict kept for the next run."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from mutaflow.languages.protocol import Session
from mutaflow.model.errors import RunFailed
from mutaflow.model.mutants import Mutant, Trial, Verdict
from mutaflow.mutation.scope import Spans
from mutaflow.reuse.snapshot import Snapshot
from mutaflow.system.run import Run

T = TypeVar("T")
Arriving = Iterator[tuple[Mutant, Verdict]]

_FOR_TESTING = 0.9
"""The rest of the budget is for second looks."""
_CHARACTERS_A_MUTANT = 80
_SLOW_MUTANT_SECONDS = 2.0
_FIRST_BATCH = 32


class OutOfTime(RunFailed):
    def __init__(self, run: Run, target: str, reached: Snapshot | None = None) -> None:
        """`reached` has passed the guards, and lacks some verdicts."""
        super().__init__(
            f'the time budget of {run.time_budget:g} s ran out before "{target}" was done, so there is no result',
            "The verdicts so far are kept, and the next run goes on from them. For a result in one run, raise "
            "--time-budget or use more parts.",
        )
        self.reached = reached


def seconds_left(run: Run, share: float = 1.0) -> float:
    return run.began + share * run.time_budget - time.monotonic() if run.time_budget else math.inf


def require_time(run: Run, target: str) -> None:
    if seconds_left(run, _FOR_TESTING) <= 0:
        raise OutOfTime(run, target)


@dataclass
class Clock:
    """Times one session. Each step gives at least one verdict, so that run after run gets to the end."""

    run: Run
    streams: bool
    ran_out: bool = False
    _in_batches: bool = False

    def affordable(self, expected: Spans, past: Snapshot | None) -> Spans:
        """An engine that does not stream cannot be stopped. It gets all its work at once only if that clearly fits."""
        mutants = sum(span.end - span.start for spans in expected.values() for span in spans) / _CHARACTERS_A_MUTANT
        each = (past.pace.mutant if past else 0) or _SLOW_MUTANT_SECONDS
        self._in_batches = not self.streams and mutants * each > seconds_left(self.run, _FOR_TESTING) / 2
        return {} if self._in_batches else expected

    def tested(self, session: Session, trials: Sequence[Trial]) -> Arriving:
        if self._in_batches:
            return self._batch_by_batch(session, trials)
        return self.in_time(session.test(trials), _FOR_TESTING) if self.streams else session.test(trials)

    def in_time(self, items: Iterator[T], share: float = 1.0) -> Iterator[T]:
        for item in items:
            yield item
            if seconds_left(self.run, share) <= 0:
                self.ran_out = True
                return

    def _batch_by_batch(self, session: Session, trials: Sequence[Trial]) -> Arriving:
        """Each batch is to take half the time that is left, at the pace of the one before."""
        size = _FIRST_BATCH
        while trials and size > 0:
            batch, trials, began = trials[:size], trials[size:], time.monotonic()
            yield from session.test(batch)
            each = max(time.monotonic() - began, 0.001) / len(batch)
            size = int(seconds_left(self.run, _FOR_TESTING) / 2 / each)
        self.ran_out = bool(trials)
