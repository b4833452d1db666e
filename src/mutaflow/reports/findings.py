"""Findings: a run's new survivors, ranked for a reviewer, with the gate's verdict and the counts.

The overview shows them. findings.json hands them to `publish` and `comment`, and stays small
whatever the project's size.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mutaflow.core.gate import Comparison
from mutaflow.model.mutants import Status
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.scores import Counts, count
from mutaflow.model.text import BOM, Location, Position, Span, Text, counted
from mutaflow.reports.folding import Fold, Folder, is_run
from mutaflow.reports.hints import hint_for
from mutaflow.reports.outputs import FINDINGS
from mutaflow.reports.survivors import folded_lines, id_of, missed_by
from mutaflow.system.files import read_json
from mutaflow.system.printable import one_line

VERSION = 1

_CONTEXT = 70
"""The most characters of a line that are kept on each side of a mutant."""
_LONGEST_NAME = 200
_MOST_FINDINGS = 1000
_ONCE_KILLED = "It was killed at the merge base, and a test that ran this code has since changed or gone"


@dataclass(frozen=True)
class Finding:
    """One survivor, or a block with the survivors that are folded under it.

    Each text is one printable line of bounded length.
    """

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
    name: str = ""
    """Its function's name for people, such as a route."""
    remarks: tuple[str, ...] = ()
    """Sentences on what it shows, without their full stops. They hold none of the user's text."""
    folded: tuple[str, ...] = ()
    """A line for each of the first survivors that are folded under it, and one for the rest."""
    count: int = 1
    """How many survivors it stands for."""
    hint: str = ""
    """What test would kill it."""

    @property
    def line(self) -> int:
        return self.location.start.line

    @property
    def was_killed(self) -> bool:
        """Whether a test killed it at the merge base."""
        return _ONCE_KILLED in self.remarks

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
        missed_by = f"{self.missed_by}: {names}" if names else self.missed_by
        folded = [f"It stands for {self.count} survivors"] if self.count > 1 else []
        return ". ".join([*self.remarks, self.change, missed_by, *folded]) + "."


@dataclass(frozen=True)
class GateOutcome:
    min_score: float = 0
    failures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Findings:
    """The content of findings.json."""

    version: int
    stamp: str
    """The cache key: a hash of the extras among them, the baseline, the gate and its warnings."""
    totals: Mapping[Status, int]
    extras: Mapping[Status, int]
    """The counts of the extras that the gate judges. They are no part of the totals."""
    gate: GateOutcome | None
    """It is None unless a gate ran."""
    has_baseline: bool
    """Without a baseline, every survivor counts as new."""
    new: tuple[Finding, ...]
    """The most useful of the new survivors, folded, in that order."""
    new_ids: tuple[str, ...]
    """The ids of all new survivors."""
    accepted_ids: tuple[str, ...]
    killed: int
    """How many of the baseline's survivors are now killed."""
    partial: str = ""
    """What alone was tested, if not the whole project. The totals are then no project's score."""
    warnings: tuple[str, ...] = ()
    """What the gate could not look at."""
    only_files: tuple[str, ...] = ()
    """The files that `verify PATH...` judged. It knows nothing of the survivors in any other."""

    @property
    def tells_what_is_new(self) -> bool:
        """Whether a baseline or a gate has judged the survivors."""
        return self.has_baseline or self.gate is not None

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


def ranked(folds: Iterable[Fold]) -> list[Fold]:
    """The survivors in the order in which a reviewer should see them.

    Each function gets its turn before any gets a second, and each line before any does. Within a
    turn, logic comes before the wording of a string, and covered code before uncovered code.
    """
    on_line: Counter[tuple[str, int]] = Counter()
    in_function: Counter[tuple[str, str]] = Counter()
    turns = []
    for fold in sorted(folds, key=lambda fold: (_dullness(fold.shown), fold.shown.order)):
        mutant = fold.shown.mutant
        line, function = (mutant.file, mutant.location.start.line), (mutant.file, fold.name)
        turns.append(((on_line[line], in_function[function]), fold))
        in_function[function] += not on_line[line]
        on_line[line] += 1
    return [fold for _, fold in sorted(turns, key=lambda turn: turn[0])]


def _dullness(result: Result) -> tuple[bool, bool]:
    return result.mutant.mutator.startswith("String"), not is_run(result)


# From results to findings


class FindingMaker:
    """Makes findings of the survivors of some slices."""

    def __init__(self, slices: Sequence[SliceResult], once_killed: Iterable[Result] = ()) -> None:
        """`once_killed` are the survivors that a test killed at the merge base."""
        self.folder = Folder(slices)
        self._once_killed = set(map(id, once_killed))
        self._text = lru_cache(maxsize=64)(Text)

    def of_run(
        self,
        comparison: Comparison,
        gate: GateOutcome | None,
        results: Sequence[SliceResult],
        extras: Sequence[SliceResult],
    ) -> Findings:
        """The findings of a run with a baseline. They have no cache key yet."""
        return Findings(
            version=VERSION,
            stamp="",
            totals=dict(count(results).by_status),
            extras=dict(count(extras).by_status),
            gate=gate,
            has_baseline=True,
            new=self.best(comparison.new, _MOST_FINDINGS),
            new_ids=tuple(map(self._id_of, comparison.new)),
            accepted_ids=tuple(self._id_of(result) for _, result in comparison.kept),
            killed=len(comparison.killed),
        )

    def best(self, survivors: Iterable[Result], most: int) -> tuple[Finding, ...]:
        """The most useful findings among these survivors, in that order."""
        return tuple(map(self._finding, ranked(self.folder.folds(survivors))[:most]))

    def _id_of(self, survivor: Result) -> str:
        return id_of(survivor, self.folder.owner_of(survivor))

    def _finding(self, fold: Fold) -> Finding:
        result, owner = fold.shown, fold.owner
        mutant, identity = result.mutant, result.identity
        before, after = _context(self._text(owner.sources[mutant.file]), mutant.location)
        names, more = missed_by(result, owner.tests) if is_run(result) else ([], 0)
        was_killed = not self._once_killed.isdisjoint(map(id, fold.survivors))
        return Finding(
            id=self._id_of(fold.survivors[0]),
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
            covered=is_run(result),
            name=clipped(fold.name),
            remarks=tuple(filter(None, [fold.remark, _ONCE_KILLED if was_killed else ""])),
            folded=tuple(map(clipped, folded_lines(fold))),
            count=len(fold.survivors),
            hint=one_line(str(hint_for(result, owner))),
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
