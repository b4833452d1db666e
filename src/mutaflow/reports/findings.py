"""Findings: a run's new survivors, ranked for a reviewer, with the gate's verdict and the counts.

The overview shows them. findings.json hands them to `publish` and `comment`, and stays small
whatever the project's size.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.scores import Counts
from mutaflow.model.text import BOM, Location, Position, Span, Text, counted
from mutaflow.reports.outputs import FINDINGS
from mutaflow.reports.survivors import missed_by, short_id
from mutaflow.system.files import read_json
from mutaflow.system.printable import one_line

VERSION = 1

_CONTEXT = 70
"""The most characters of a line that are kept on each side of a mutant."""
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Finding:
    """One survivor. Each text is one printable line of bounded length."""

    id: str
    """The id that `mutaflow check` and `accept` take."""
    file: str
    location: Location
    declaration: str
    mutator: str
    before: str
    """The rest of the mutant's first line."""
    original: str
    replacement: str
    after: str
    """The rest of the mutant's last line."""
    tests: tuple[str, ...]
    """The names of the first tests that ran it and passed."""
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
        old = f"{self.before}{self.original}{self.after}"
        new = f"{self.before}{self.replacement}{self.after}"
        return f"- {old}\n+ {new}"

    @property
    def missed_by(self) -> str:
        if not self.covered:
            return "No test runs this code"
        total = len(self.tests) + self.more_tests
        return f"{counted(total, 'test') if total else 'The whole suite'} ran it and passed"

    @property
    def description(self) -> str:
        """The change, and the tests that missed it, in one line."""
        more = [f"and {self.more_tests} more"] if self.more_tests else []
        names = ", ".join([*self.tests, *more])
        return f"{self.change}. {self.missed_by}{': ' if names else ''}{names}."


@dataclass(frozen=True)
class GateOutcome:
    min_score: float = 0
    failures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Findings:
    """The content of findings.json."""

    version: int
    stamp: str
    """The cache key: a hash of the extras among them, the baseline and the gate."""
    totals: Mapping[Status, int]
    extras: Mapping[Status, int]
    """The counts of the extras that the gate judges. They are no part of the totals."""
    gate: GateOutcome | None
    """It is None unless `verify` ran."""
    has_baseline: bool
    """Without a baseline, every survivor counts as new."""
    new: tuple[Finding, ...]
    """The most useful of the new survivors, in that order."""
    new_ids: tuple[str, ...]
    """The ids of all new survivors."""
    accepted_ids: tuple[str, ...]
    killed: int
    """How many of the baseline's survivors are now killed."""

    @property
    def counts(self) -> Counts:
        return Counts(self.totals)


def render(findings: Findings) -> str:
    import msgspec

    return msgspec.json.encode(findings).decode() + "\n"


def load(root: Path) -> Findings | None:
    """The last run's findings, or None if the file is missing, damaged or of another version."""
    findings = read_json(root / FINDINGS, Findings)
    return findings if findings and findings.version == VERSION else None


# Ranking


def ranked(survivors: Iterable[Result]) -> list[Result]:
    """The survivors in the order in which a reviewer should see them.

    Each function gets its turn before any gets a second, and each line before any does. Within a
    turn, logic comes before the wording of a string, and covered code before uncovered code.
    """
    on_line: Counter[tuple[str, int]] = Counter()
    in_function: Counter[tuple[str, str]] = Counter()
    turns = []
    for result in sorted(survivors, key=lambda result: (_dullness(result), result.order)):
        line = result.mutant.file, result.mutant.location.start.line
        function = result.mutant.file, result.identity.declaration
        turns.append(((on_line[line], in_function[function]), result))
        in_function[function] += not on_line[line]
        on_line[line] += 1
    return [result for _, result in sorted(turns, key=lambda turn: turn[0])]


def _dullness(result: Result) -> tuple[bool, bool]:
    return result.mutant.mutator.startswith("String"), result.verdict.status is Status.NO_COVERAGE


# From a result to a finding


class FindingMaker:
    """Makes findings of the survivors of some slices."""

    def __init__(self, slices: Sequence[SliceResult]) -> None:
        # Results are keyed as objects, because two targets can hold equal ones for one file.
        self._owners: dict[int, SliceResult] = {}
        for part in slices:
            living = (result for result in part.results if result.verdict.status in LIVING)
            self._owners |= dict.fromkeys(map(id, living), part)
        self._text = lru_cache(maxsize=64)(Text)

    def id_of(self, result: Result) -> str:
        return short_id(self._owners[id(result)].target, (result.mutant.file, result.identity.id))

    def finding(self, result: Result) -> Finding:
        owner, mutant, identity = self._owners[id(result)], result.mutant, result.identity
        before, after = _context(self._text(owner.sources[mutant.file]), mutant.location)
        covered = result.verdict.status is not Status.NO_COVERAGE
        names, more = missed_by(result, owner.tests) if covered else ([], 0)
        return Finding(
            id=self.id_of(result),
            file=one_line(mutant.file),
            location=mutant.location,
            declaration=clipped(identity.declaration),
            mutator=clipped(mutant.mutator),
            before=one_line(before),
            original=clipped(identity.original),
            replacement=clipped(identity.replacement),
            after=one_line(after),
            tests=tuple(map(clipped, names)),
            more_tests=more,
            covered=covered,
        )


def clipped(text: str) -> str:
    """A user's text as one printable line of bounded length."""
    line = one_line(text)
    return line if len(line) <= _LONGEST_NAME else f"{line[:_LONGEST_NAME]}..."


def _context(text: Text, location: Location) -> tuple[str, str]:
    """The text before a location on its first line, and after it on its last."""
    start, end = (Position(min(line, text.line_count), column) for line, column in location)
    line_start, past_end = text.offset(Position(start.line, 1)), text.offset(end)
    before = text.cut(Span(line_start, text.offset(start))).lstrip(BOM).lstrip()
    following = text.cut(Span(past_end, past_end + _CONTEXT + 1))
    after = "".join(following.splitlines()[:1]).rstrip()
    return (
        before if len(before) <= _CONTEXT else f"...{before[-_CONTEXT:]}",
        after if len(after) <= _CONTEXT else f"{after[:_CONTEXT]}...",
    )
