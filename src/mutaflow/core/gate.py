"""The gate: it fails on a survivor that the baseline lacks, or on a score below `min_score`.

`recognition.py` finds each entry's mutant, also after a refactoring. Each entry stands for one
mutant. So a copy of accepted code is new, and killing an accepted mutant does not excuse its twin.
The results may be those of a few files or lines: an entry whose code they leave out excuses nothing.

Nothing here starts a process. The only file that it writes is a cache of marks.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mutaflow.core import marks
from mutaflow.core.baseline import Baseline, BaselineEntry
from mutaflow.core.current_code import KnownMarks
from mutaflow.core.recognition import Pair, Recognition
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.results import Result, SliceResult, survivors
from mutaflow.model.scores import Counts, count
from mutaflow.model.text import counted
from mutaflow.system import lock, store
from mutaflow.system.run import BASELINE, Run, until_refresh


class Resemblance(NamedTuple):
    """The entry that a new survivor is most like."""

    entry: BaselineEntry
    is_taken: bool
    """Whether the entry stands for another of the current mutants."""


@dataclass(frozen=True)
class Comparison:
    """What has become of the baseline's entries, and which survivors it lacks."""

    new: Sequence[Result]
    """The survivors that the baseline lacks."""
    kept: Sequence[Pair]
    """The accepted survivors that are still alive."""
    killed: Sequence[BaselineEntry]
    unscored: Sequence[Pair]
    """The accepted survivors that now time out, fail to compile or are ignored."""
    gone: Sequence[BaselineEntry]
    """The entries whose mutants no longer exist."""
    unseen: Sequence[BaselineEntry]
    """The entries with a reason whose file, lines or kind these results leave out. They stay."""
    recognition: Recognition = field(repr=False, compare=False)

    @property
    def departed(self) -> int:
        return len(self.killed) + len(self.unscored) + len(self.gone)

    @property
    def followed(self) -> int:
        """How many accepted survivors now have another file or id than their entries."""
        return sum(entry.key != (now.mutant.file, now.identity.id) for entry, now in self.kept)

    @property
    def newly_derived(self) -> int:
        """How many survivors pass with no entry yet, since a refactoring of accepted code made them."""
        recorded = set(map(id, self.recognition.baseline.entries))
        return sum(entry.is_derived and id(entry) not in recorded for entry, _ in self.kept)

    @property
    def reasons_to_prune(self) -> list[str]:
        """Why `baseline --prune` is due, for the results of the whole project."""
        reasons = []
        if self.departed:
            reasons.append(f"drop {counted(self.departed, 'survivor')} that could come back unnoticed")
        if self.followed:
            reasons.append(f"rename {counted(self.followed, 'survivor')} in refactored code")
        if any(not entry.mark for entry, _ in self.kept):
            reasons.append("let its version 1 entries follow refactorings")
        elif self.recognition.has_an_unknown_twin():
            reasons.append("tell accepted code from a tested copy of it")
        return reasons

    def equivalent_in(self, slices: Iterable[SliceResult]) -> int:
        """How many of these slices' survivors are accepted as equivalent."""
        equivalent = {id(result) for entry, result in self.kept if entry.is_equivalent}
        return sum(id(result) in equivalent for part in slices for result in part.results)

    def resemblance(self, survivor: Result) -> Resemblance | None:
        """The entry that a person may take a new survivor for. One of its own file comes first."""
        if not self.recognition.baseline.entries:
            return None
        would_be = BaselineEntry.of(survivor, {}, self.recognition.mark_of(survivor))
        for is_taken, by_key in self._entries_by_key.items():
            for key in _keys_of(would_be, is_taken=is_taken):
                if by_file := by_key.get(key):
                    entry = by_file.get(would_be.file) or next(iter(by_file.values()))
                    return Resemblance(entry, is_taken)
        return None

    @cached_property
    def _entries_by_key(self) -> Mapping[bool, Mapping[Hashable, Mapping[str, BaselineEntry]]]:
        taken = [entry for entry, _ in self.recognition.pairs]
        found = {}
        for is_taken, entries in {False: self.gone, True: [*taken, *self.unseen]}.items():
            by_key: dict[Hashable, dict[str, BaselineEntry]] = defaultdict(dict)
            for entry in entries:
                for key in _keys_of(entry, is_taken=is_taken):
                    by_key[key].setdefault(entry.file, entry)
            found[is_taken] = by_key
        return found


def _keys_of(entry: BaselineEntry, *, is_taken: bool) -> Iterator[Hashable]:
    """What two entries that resemble each other share, from the most telling on."""
    yield entry.id
    if mark := entry.mark and marks.decode(entry.mark):
        yield mark.shape, mark.statement, mark.text
        yield mark.shape, mark.body
    if not is_taken:
        yield entry.file, entry.mutator, entry.original, entry.replacement
        if mark:
            yield entry.file, entry.declaration, mark.kind
            yield entry.file, mark.shape, mark.form
        yield entry.file, entry.declaration, entry.mutator


@dataclass(frozen=True)
class GateResult:
    comparison: Comparison
    counts: Counts
    """The verdicts of the built-in mutants. Extras have a score of their own."""
    min_score: float

    @property
    def failures(self) -> dict[str, str]:
        """What failed, each with what to do about it. It is empty if the gate has passed."""
        failures = {}
        if new := self.comparison.new:
            failures[counted(len(new), "new survivor")] = (
                "Kill each with a test, or accept it with `mutaflow accept` and commit the baseline."
            )
        score = self.counts.honest
        if score is not None and score < self.min_score:
            failures[f"the honest score, {score:.6g}%, is below min_score {self.min_score:g}"] = (
                "Accepted survivors count against the score: kill more, or lower `min_score` in pipeline.yaml."
            )
        return failures


@dataclass(frozen=True)
class BaselineUpdate:
    comparison: Comparison
    """The results against the baseline as it was, with only the entries that went as gone."""
    entries: int
    is_changed: bool


def require_a_score(results: Iterable[SliceResult]) -> None:
    """Selecting nothing must never be a pass."""
    counts = count(results)
    if not counts.scored:
        found = f"the only verdicts are {counts}" if counts.by_status else "there are no mutants"
        raise Untrusted(
            f"there is no score, as no mutant was killed, survived or went uncovered: {found}",
            "Check that pipeline.yaml has a target, "
            "and that its `mutate`, `exclude` and Stryker settings leave code to mutate.",
        )


# Comparing


def compare(baseline: Baseline, slices: Sequence[SliceResult], known: KnownMarks | None = None) -> Comparison:
    recognition = Recognition(baseline, slices, known)
    pairs = recognition.pairs
    gone, unseen = list[BaselineEntry](), list[BaselineEntry]()
    for entry in recognition.unmatched:
        (unseen if entry.reason and recognition.leaves_out(entry) else gone).append(entry)

    unscored = [pair for pair in pairs if _status(pair) not in (*LIVING, Status.KILLED)]
    accepted = {id(result) for _, result in pairs}
    return Comparison(
        new=[result for result in survivors(slices) if id(result) not in accepted],
        kept=[pair for pair in pairs if _status(pair) in LIVING],
        killed=[entry for entry, result in pairs if result.verdict.status is Status.KILLED],
        unscored=[pair for pair in unscored if not _is_switched_off(pair)],
        gone=gone,
        unseen=[*unseen, *(entry for entry, _ in filter(_is_switched_off, unscored))],
        recognition=recognition,
    )


def _status(pair: Pair) -> Status:
    return pair[1].verdict.status


def _is_switched_off(pair: Pair) -> bool:
    """Whether an entry with a reason is now ignored. It keeps its reason for when it comes back."""
    return bool(pair[0].reason) and _status(pair) is Status.IGNORED


@dataclass
class _LastComparison:
    inputs: object = None
    slices: Sequence[SliceResult] = ()
    """They are held so that no other object takes their ids."""
    comparison: Comparison | None = None


@until_refresh
def _last_comparison(run: Run) -> _LastComparison:
    return _LastComparison()


def compare_once(run: Run, baseline: Baseline, slices: Sequence[SliceResult]) -> Comparison:
    """Like `compare`. The report, the overview and the gate of one run share one comparison."""
    notes = [entry.notes for entry in baseline.entries]  # entries are equal whatever their notes
    inputs = baseline, notes, list(map(id, slices))
    last = _last_comparison(run)
    with lock.for_threads(run.root / BASELINE):
        if last.comparison is None or last.inputs != inputs:
            last.comparison = _compare_with_stored_marks(run, baseline, slices)
            last.inputs, last.slices = inputs, tuple(slices)
        return last.comparison


def _compare_with_stored_marks(run: Run, baseline: Baseline, slices: Sequence[SliceResult]) -> Comparison:
    record = store.CachedRecord(run.state / "marks.json", KnownMarks)
    stored = record.load() or {}
    known = {file: stored[file] for part in slices for file in part.sources if file in stored}
    comparison = compare(baseline, slices, known)
    if known != stored:
        with suppress(OSError):  # they only save time
            record.save(known)
    return comparison
