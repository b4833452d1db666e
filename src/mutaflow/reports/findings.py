"""findings.json: what a run found, small enough for `publish` and `comment` to read whatever the project's size."""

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
from mutaflow.system.files import read_record
from mutaflow.system.printable import one_line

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
class GateOutcome:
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
    gate: GateOutcome | None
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


# Which survivors a reviewer should see first, and each as a finding.


_AROUND = 70
_LONGEST_NAME = 200


def ranked(survivors: Iterable[Result]) -> list[Result]:
    """Each function gets its turn before any gets a second, and each line before any does.

    Within a turn, logic comes before the wording of a string, and what tests ran and missed before what none runs.
    """
    on_line: Counter[tuple[str, int]] = Counter()
    in_function: Counter[tuple[str, str]] = Counter()
    turns = []
    for result in sorted(survivors, key=lambda each: (_dullness(each), each.order)):
        file = result.mutant.file
        line, function = (file, result.mutant.location.start.line), (file, result.identity.declaration)
        turns.append(((on_line[line], in_function[function]), result))
        in_function[function] += not on_line[line]
        on_line[line] += 1
    return [result for _, result in sorted(turns, key=lambda turn: turn[0])]


def _dullness(result: Result) -> tuple[bool, bool]:
    return result.mutant.mutator.startswith("String"), result.verdict.status is Status.NO_COVERAGE


class FindingMaker:
    """Tells the survivors of some slices. By object, as two targets can hold equal results for one file."""

    def __init__(self, slices: Sequence[SliceResult]) -> None:
        self._owners = {id(result): s for s in slices for result in s.results if result.verdict.status in LIVING}
        self._text = lru_cache(maxsize=64)(Text)

    def id_of(self, result: Result) -> str:
        return short_id(self._owners[id(result)].target, (result.mutant.file, result.identity.id))

    def finding(self, result: Result) -> Finding:
        owner, mutant, identity = self._owners[id(result)], result.mutant, result.identity
        before, after = _around(self._text(owner.sources[mutant.file]), mutant.location)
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
    line = one_line(text)
    return line if len(line) <= _LONGEST_NAME else f"{line[:_LONGEST_NAME]}..."


def _around(text: Text, location: Location) -> tuple[str, str]:
    start, end = (Position(min(line, text.line_count), column) for line, column in location)
    before = text.cut(Span(text.offset(Position(start.line, 1)), text.offset(start))).lstrip(BOM).lstrip()
    after = "".join(text.cut(Span(text.offset(end), text.offset(end) + _AROUND + 1)).splitlines()[:1]).rstrip()
    return (
        before if len(before) <= _AROUND else f"...{before[-_AROUND:]}",
        after if len(after) <= _AROUND else f"{after[:_AROUND]}...",
    )
