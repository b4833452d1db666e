"""The honest score over time. It lies with the ledger, and like that it is a cache."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts
from mutaflow.system.files import make_ignored_folder, read_record, write_atomically
from mutaflow.system.run import Run

MAX_POINTS = 40
_FILE = "history.json"
_VERSION = 1


@dataclass(frozen=True)
class Point:
    at: datetime
    killed: int
    scored: int

    @property
    def score(self) -> float:
        return 100 * self.killed / self.scored


@dataclass(frozen=True)
class _History:
    version: int
    points: list[Point]


def extended(run: Run, counts: Counts, now: datetime) -> list[Point]:
    """Adds today's score, unless it is the last one again."""
    points, today = _read(run), Point(now, counts[Status.KILLED], counts.scored)
    if not points or (points[-1].killed, points[-1].scored) != (today.killed, today.scored):
        points = [*points, today][-MAX_POINTS:]
        write_atomically(make_ignored_folder(run.state) / _FILE, msgspec.json.encode(_History(_VERSION, points)))
    return points


def _read(run: Run) -> list[Point]:
    history = read_record(run.state / _FILE, _History)
    return [point for point in history.points if point.scored > 0] if history and history.version == _VERSION else []
