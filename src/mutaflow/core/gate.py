"""The gate: it fails on a survivor that the baseline lacks, or on a score below `min_score`.

Mutants are matched with the baseline's entries by identity, so moving code makes nothing new.
Each entry stands for one mutant: that of its own file if it is still there, and else a moved one.
So a copy of accepted code is new, and killing an accepted mutant does not excuse its twin.

Nothing here starts a process or touches a file.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from posixpath import basename

from mutaflow.core.baseline import EXTRA, REASON, Baseline, BaselineEntry
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.results import Result, SliceResult, survivors
from mutaflow.model.scores import Counts, count
from mutaflow.model.text import counted
from mutaflow.system import lock
from mutaflow.system.run import BASELINE, Run, until_refresh

Pair = tuple[BaselineEntry, Result]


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
    unseen: Sequence[BaselineEntry] = ()
    """The entries with a reason whose file, lines or kind these results leave out. They stay."""

    @property
    def entries(self) -> tuple[BaselineEntry, ...]:
        """The entries of a baseline that accepts the current survivors."""
        kept = (BaselineEntry.of(result, entry.notes) for entry, result in self.kept)
        new = (BaselineEntry.of(result, {}) for result in self.new)
        return (*kept, *new, *self.unseen)

    @property
    def departed(self) -> int:
        return len(self.killed) + len(self.unscored) + len(self.gone)

    def equivalent_in(self, slices: Iterable[SliceResult]) -> int:
        """How many of these slices' survivors are accepted with a reason."""
        with_a_reason = {id(result) for entry, result in self.kept if entry.reason}
        return sum(id(result) in with_a_reason for part in slices for result in part.results)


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
                "Kill each with a test, or accept it with `mutaflow baseline` and commit the file."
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
    """The results against the baseline as it was."""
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


def compare(baseline: Baseline, slices: Sequence[SliceResult]) -> Comparison:
    results = [result for part in slices for result in part.results]
    tested_files = {result.mutant.file for result in results} if baseline.entries else set()

    # Accepted code that still stands in a file that was left out excuses no twin of it.
    aside = {(file, identity) for file, identity in baseline.standing if file not in tested_files}
    entries = [entry for entry in baseline.entries if entry.key not in aside]
    ids = {entry.id for entry in entries}
    pairs, unmatched = _match(entries, [result for result in results if result.identity.id in ids])

    left_out = _left_out(baseline, unmatched, results, tested_files)
    unscored = [pair for pair in pairs if _status(pair) not in (*LIVING, Status.KILLED)]
    accepted = {id(result) for _, result in pairs}
    return Comparison(
        new=[result for result in survivors(slices) if id(result) not in accepted],
        kept=[pair for pair in pairs if _status(pair) in LIVING],
        killed=[entry for entry, result in pairs if result.verdict.status is Status.KILLED],
        unscored=[pair for pair in unscored if not _is_switched_off(pair)],
        gone=[entry for entry in unmatched if not left_out(entry)],
        unseen=[
            *(entry for entry in baseline.entries if entry.key in aside),
            *filter(left_out, unmatched),
            *(entry for entry, _ in filter(_is_switched_off, unscored)),
        ],
    )


def _status(pair: Pair) -> Status:
    return pair[1].verdict.status


def _is_switched_off(pair: Pair) -> bool:
    """Whether an entry with a reason is now ignored. It keeps its reason for when it comes back."""
    return bool(pair[0].reason) and _status(pair) is Status.IGNORED


def _same_path(file: str) -> str:
    return file


def _anywhere(file: str) -> str:
    return ""


_ROUNDS: Sequence[tuple[Callable[[str], str], frozenset[Status]]] = (
    (_same_path, LIVING),
    (_same_path, frozenset(Status)),
    (basename, LIVING),
    (_anywhere, LIVING),
    (_anywhere, frozenset(Status)),
)
"""From sure to likely: what the two files must have in common, and which verdicts are matched."""


def _match(
    entries: Iterable[BaselineEntry],
    results: Iterable[Result],
) -> tuple[list[Pair], list[BaselineEntry]]:
    """The pairs, and the entries that are left over. Entries with a reason choose first."""
    waiting = sorted(entries, key=lambda entry: not entry.reason)
    free = {id(result): result for result in sorted(results, key=lambda result: result.order)}
    pairs: list[Pair] = []
    for place, statuses in _ROUNDS:
        offered: dict[tuple[str, str], deque[Result]] = defaultdict(deque)
        for result in free.values():
            if result.verdict.status in statuses:
                offered[result.identity.id, place(result.mutant.file)].append(result)
        unmatched = []
        for entry in waiting:
            if candidates := offered.get((entry.id, place(entry.file))):
                pairs.append((entry, free.pop(id(candidates.popleft()))))
            else:
                unmatched.append(entry)
        waiting = unmatched
    return pairs, waiting


def _left_out(
    baseline: Baseline,
    unmatched: Sequence[BaselineEntry],
    results: Sequence[Result],
    tested_files: set[str],
) -> Callable[[BaselineEntry], bool]:
    """Gives a test for the entries with a reason that have not gone, but were left out of the run."""
    mutators = {result.mutant.mutator for result in results} if unmatched else set()
    files = {entry.file for entry in unmatched if entry.key in baseline.standing}
    declarations, originals = set(), set()
    for result in results if files else ():
        mutant, identity = result.mutant, result.identity
        if mutant.file in files:
            declarations.add((mutant.file, mutant.mutator, identity.declaration))
            originals.add((mutant.file, mutant.mutator, identity.original))

    def is_on_lines_left_out(entry: BaselineEntry) -> bool:
        """Its code stands, and its mutator was tried neither there nor on code like it."""
        return (
            entry.key in baseline.standing
            and (entry.file, entry.mutator, entry.declaration) not in declarations
            and (entry.file, entry.mutator, entry.original) not in originals
        )

    def is_left_out(entry: BaselineEntry) -> bool:
        if not entry.reason:
            return False
        is_in_a_file_left_out = entry.file in baseline.existing and entry.file not in tested_files
        is_of_a_kind_left_out = entry.is_extra and entry.mutator not in mutators
        return is_in_a_file_left_out or is_of_a_kind_left_out or is_on_lines_left_out(entry)

    return is_left_out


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
            last.comparison = compare(baseline, slices)
            last.inputs, last.slices = inputs, tuple(slices)
        return last.comparison


# Accepting


def accepted(baseline: Baseline, result: Result, reason: str, *, is_extra: bool) -> Baseline:
    """The baseline in which a survivor is equivalent, for this reason.

    Its entry keeps its other notes, also where its file has moved. No other entry changes.
    """
    entries, file = list(baseline.entries), result.mutant.file
    twins = [number for number, entry in enumerate(entries) if entry.id == result.identity.id]
    here = [number for number in twins if entries[number].file == file]
    moved = [number for number in twins if entries[number].file not in baseline.existing]

    notes: dict[str, object] = {REASON: reason, EXTRA: True} if is_extra else {REASON: reason}
    for number in here or moved[:1]:
        entries[number] = BaselineEntry.of(result, {**entries[number].notes, **notes})
    if not here and not moved:
        entries.append(BaselineEntry.of(result, notes))
    return replace(baseline, entries=tuple(entries), existing=baseline.existing | {file})
