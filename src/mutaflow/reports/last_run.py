"""last-run.json: how the last command ended."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mutaflow.reports.outputs import LAST_RUN
from mutaflow.system.files import read_record, write_atomically


@dataclass(frozen=True)
class LastRun:
    command: str
    exit_code: int
    seconds: float = 0.0
    tested: int = 0
    reused: int = 0
    engine_invocations: int = 0
    testing_seconds: float = 0.0
    error: str = ""
    has_findings: bool = False
    """Whether findings.json is this run's."""
    build: str = ""
    """The CI service's, if one ran it."""
    published: bool = False
    """Whether the run has shown itself in that service."""


def write(root: Path, ended: LastRun) -> None:
    facts = asdict(ended)
    if not ended.published:
        del facts["published"]
    write_atomically(root / LAST_RUN, json.dumps(facts, indent=2) + "\n")


def read(root: Path) -> LastRun | None:
    return read_record(root / LAST_RUN, LastRun)
