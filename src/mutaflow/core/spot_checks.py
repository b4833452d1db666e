"""Spot checks: a run that has started an engine anyway tests a few of its kept verdicts again.

Footprints cannot see the clock, the network or a database. A spot check may notice what they miss.
"""

import math
import random
from collections.abc import Sequence

from mutaflow.core.snapshot import Record
from mutaflow.model.mutants import Status, Verdict

SHARE = 1 / 20
"""The most that spot checks take of a run's time, and of the kept verdicts."""
_CANDIDATES = 200


def chosen(kept: Sequence[Record], seconds: float, seed: int) -> list[Record]:
    """A seeded sample of the kept verdicts, which are in source order, for a run that has taken so many seconds.

    It has as many as fit in their share of that time, by what each cost before. If none fits, it
    has the cheapest. Timeouts cost too much, and an uncovered mutant has just been seen to be so.
    """
    tested = [record for record in kept if record.status in (Status.KILLED, Status.SURVIVED)]
    candidates = random.Random(seed).sample(tested, min(_CANDIDATES, len(tested)))
    fitting, left = [], SHARE * seconds
    for record in candidates:
        if _seconds(record) <= left:
            fitting.append(record)
            left -= _seconds(record)
    return (fitting or sorted(candidates, key=_seconds)[:1])[: math.ceil(SHARE * len(tested))]


def is_stale(kept: Record, fresh: Verdict) -> bool:
    """Only whether the mutant lives is compared, since a slow kill may time out."""
    return (kept.status is Status.SURVIVED) != (fresh.status is Status.SURVIVED)


def _seconds(record: Record) -> float:
    return record.verdict.seconds if record.verdict else 0.0
