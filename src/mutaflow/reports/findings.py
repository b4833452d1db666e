"""findings.json: what a run found, small enough for `publish` and `comment` to read whatever the project's size."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts
from mutaflow.model.text import Location, counted
from mutaflow.reports.outputs import FINDINGS
from mutaflow.system.files import read_record

VERSION = 1


@dataclass(frozen=True)
class Finding:
    """One survivor. Each text is one printable line of bounded length."""

    id: str
    """As `mutaflow check` and `accept` take it."""
    file: str
    location: Location
    declaration: str
    mutator: str
    before: str
    original: str
    replacement: str
    after: str
    """`before` and `after` are the rest of the mutant's first and last line."""
    tests: tuple[str, ...]
    """The first of those that missed it."""
    more_tests: int
    covered: bool

    @property
    def line(self) -> int:
        return self.location.start.line

    @property
    def spot(self) -> tuple[str, int]:
        return self.file, self.line

    @property
    def change(self) -> str:
        return f"{self.original}  ->  {self.replacement}"

    @property
    def diff(self) -> str:
        return f"- {self.before}{self.original}{self.after}\n+ {self.before}{self.replacement}{self.after}"

    @property
    def missed_by(self) -> str:
        if not self.covered:
            return "No test runs this code"
        total = len(self.tests) + self.more_tests
        return f"{counted(total, 'test') if total else 'The whole suite'} ran it and passed"

    @property
    def told(self) -> str:
        """In one line."""
        names = ", ".join([*self.tests, *([f"and {self.more_tests} more"] if self.more_tests else [])])
        return f"{self.change}. {self.missed_by}{': ' if names else ''}{names}."


@dataclass(frozen=True)
class Gate:
    min_score: float = 0
    failures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Findings:
    version: int
    stamp: str
    """Of the extras among them, and of the baseline and the gate that they were judged by."""
    totals: Mapping[Status, int]
    extras: Mapping[Status, int]
    """Those that the gate judges. They are no part of the totals."""
    gate: Gate | None
    """None unless `verify` ran."""
    has_baseline: bool
    """Without one, every survivor counts as new."""
    new: tuple[Finding, ...]
    """The most useful of the new survivors, in that order."""
    new_ids: tuple[str, ...]
    accepted_ids: tuple[str, ...]
    """These two are complete."""
    killed: int
    """How many of the baseline's survivors are now killed."""

    @property
    def counts(self) -> Counts:
        return Counts(self.totals)


def render(findings: Findings) -> str:
    import msgspec

    return msgspec.json.encode(findings).decode() + "\n"


def load(root: Path) -> Findings | None:
    """None if the file is missing, damaged, or of another version."""
    findings = read_record(root / FINDINGS, Findings)
    return findings if findings and findings.version == VERSION else None
