"""last-run.json: how the last command ended, and how much it tested and reused."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mutaflow.reports.outputs import LAST_RUN, PART_STATISTICS
from mutaflow.system import services
from mutaflow.system.files import read_json, write_atomically


@dataclass(frozen=True)
class LastRun:
    command: str
    exit_code: int
    seconds: float = 0.0
    tested: int = 0
    reused: int = 0
    spot_checked: int = 0
    """How many of the reused verdicts were tested again, as a check."""
    engine_invocations: int = 0
    testing_seconds: float = 0.0
    error: str = ""
    has_findings: bool = False
    """Whether findings.json is this run's."""
    build: str = ""
    """The id of the CI service's build, if one ran the command."""
    published: bool = False
    """Whether the run has shown itself in that service."""


def write(root: Path, ended: LastRun) -> None:
    facts = asdict(ended)
    if not ended.published:
        del facts["published"]
    write_atomically(root / LAST_RUN, json.dumps(facts, indent=2) + "\n")


def read(root: Path) -> LastRun | None:
    return read_json(root / LAST_RUN, LastRun)


@dataclass(frozen=True)
class Effort:
    """How many of a result's verdicts were tested for it, and how many reused."""

    tested: int
    reused: int
    parts: int = 0


@dataclass(frozen=True)
class PartStatistics:
    """The work of the parts that `merge` joined."""

    build: str
    files: str
    """The hash of the tree that they tested."""
    parts: int
    tested: int
    version: int = 1


def effort(root: Path, tested: int, reused: int) -> Effort:
    """A run's effort, with that of its parts.

    After `merge`, a run takes from the ledger what the parts have only just tested.
    """
    merged = read_json(root / PART_STATISTICS, PartStatistics)
    if not merged or merged.build != services.build():
        return Effort(tested, reused)
    by_parts = min(merged.tested, reused)
    return Effort(tested + by_parts, reused - by_parts, merged.parts)
