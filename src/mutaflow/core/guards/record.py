"""When each guard last passed on a target, and what it saw, for the overview to tell."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from mutaflow.system.files import make_ignored_folder, read_record, write_atomically
from mutaflow.system.run import Run

_VERSION = 1


@dataclass(frozen=True)
class Pass:
    seen: str
    at: datetime


@dataclass(frozen=True)
class _Record:
    version: int
    guards: dict[str, Pass]


def passed(run: Run, target: str, guard: str, seen: str) -> None:
    with run.lock(("guards passed", target)):
        guards = passes(run, target) | {guard: Pass(seen, datetime.now(UTC))}
        make_ignored_folder(run.state)
        write_atomically(_path(run, target), msgspec.json.encode(_Record(_VERSION, guards)))
        in_this_run(run, target).add(guard)


def passes(run: Run, target: str) -> dict[str, Pass]:
    record = read_record(_path(run, target), _Record)
    return record.guards if record and record.version == _VERSION else {}


def in_this_run(run: Run, target: str) -> set[str]:
    return run.once(("guards passed", target), set)


def _path(run: Run, target: str) -> Path:
    return run.state / "guards" / f"{target}.json"
