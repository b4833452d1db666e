"""Today's mutants against the baseline, by identity."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from posixpath import basename

from mutaflow.core.baseline import EXTRA, REASON, Baseline, BaselineEntry
from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.results import Result, SliceResult, survivors

Pair = tuple[BaselineEntry, Result]


@dataclass(frozen=True)
class Comparison:
    new: Sequence[Result]
    """Survivors that the baseline lacks."""
    kept: Sequence[Pair]
    """Accepted, and still alive."""
    killed: Sequence[BaselineEntry]
    unscored: Sequence[Pair]
    """Still there, with a verdict that is neither: a timeout, an error, or ignored."""
    gone: Sequence[BaselineEntry]
    """No such mutant exists any more."""
    unseen: Sequence[BaselineEntry] = ()
    """Entries with a reason, whose file, lines or kind these results leave out. They stay as they are."""

    @property
    def entries(self) -> tuple[BaselineEntry, ...]:
        """Those of a baseline that accepts today's survivors."""
        kept = (BaselineEntry.of(result, entry.notes) for entry, result in self.kept)
        return (*kept, *(BaselineEntry.of(result, {}) for result in self.new), *self.unseen)

    @property
    def departed(self) -> int:
        return len(self.killed) + len(self.unscored) + len(self.gone)

    @property
    def equivalent(self) -> int:
        return sum(1 for entry, _ in self.kept if entry.reason)


def compare(baseline: Baseline, slices: Sequence[SliceResult]) -> Comparison:
    """Each entry stands for one mutant: its own file's if that is still there, whatever its verdict, else a moved one.

    So a copy of accepted code is new, and killing an accepted mutant does not excuse its twin in another file.
    """
    results = [result for each in slices for result in each.results]
    listed_files = {result.mutant.file for result in results} if baseline.entries else set()
    # Accepted code that is still there, in a file that was left out, excuses no twin of it.
    aside = {place for place in baseline.standing if place[0] not in listed_files}
    ids = {entry.id for entry in baseline.entries}
    entries = [entry for entry in baseline.entries if (entry.file, entry.id) not in aside]
    pairs, unmatched = _match(entries, [result for result in results if result.identity.id in ids])
    kinds = {result.mutant.mutator for result in results} if unmatched else set()
    left_out = _on_lines_left_out(
        [entry for entry in unmatched if (entry.file, entry.id) in baseline.standing], results
    )

    def is_unseen(entry: BaselineEntry) -> bool:
        is_in_a_file_left_out = entry.file in baseline.existing and entry.file not in listed_files
        is_of_a_kind_left_out = entry.is_extra and entry.mutator not in kinds
        return bool(entry.reason) and (is_in_a_file_left_out or is_of_a_kind_left_out or entry in left_out)

    def is_switched_off(pair: Pair) -> bool:
        return bool(pair[0].reason) and pair[1].verdict.status is Status.IGNORED

    accepted = {id(result) for _, result in pairs}
    unscored = [pair for pair in pairs if pair[1].verdict.status not in (*LIVING, Status.KILLED)]
    return Comparison(
        new=[result for result in survivors(slices) if id(result) not in accepted],
        kept=[pair for pair in pairs if pair[1].verdict.status in LIVING],
        killed=[entry for entry, result in pairs if result.verdict.status is Status.KILLED],
        unscored=[pair for pair in unscored if not is_switched_off(pair)],
        gone=[entry for entry in unmatched if not is_unseen(entry)],
        unseen=[
            *(entry for entry in baseline.entries if (entry.file, entry.id) in aside),
            *filter(is_unseen, unmatched),
            *(pair[0] for pair in unscored if is_switched_off(pair)),
        ],
    )


def _on_lines_left_out(entries: Sequence[BaselineEntry], results: Sequence[Result]) -> list[BaselineEntry]:
    """Those of the entries whose mutator was tried neither in their declaration nor on code like theirs."""
    files = {entry.file for entry in entries}
    nearby = [(result.mutant, result.identity) for result in results if result.mutant.file in files]
    declarations = {(mutant.file, mutant.mutator, identity.declaration) for mutant, identity in nearby}
    originals = {(mutant.file, mutant.mutator, identity.original) for mutant, identity in nearby}
    return [
        entry
        for entry in entries
        if (entry.file, entry.mutator, entry.declaration) not in declarations
        and (entry.file, entry.mutator, entry.original) not in originals
    ]


def new_survivors(baseline: Baseline, slices: Iterable[SliceResult]) -> list[Result]:
    """The survivors that may fail the gate, judged from some of the slices only.

    A file that exists outside these slices may still hold its accepted mutants, so they excuse nothing here.
    """
    slices = list(slices)
    elsewhere = baseline.existing - {result.mutant.file for each in slices for result in each.results}
    return list(compare(baseline.without(elsewhere), slices).new)


def _match(entries: Iterable[BaselineEntry], results: Iterable[Result]) -> tuple[list[Pair], list[BaselineEntry]]:
    """The pairs, and the entries left over. Entries with a reason choose first, and survivors are chosen first."""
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


def _path(file: str) -> str:
    return file


def _anywhere(file: str) -> str:
    return ""


_ROUNDS: Sequence[tuple[Callable[[str], str], frozenset[Status]]] = (
    (_path, LIVING),
    (_path, frozenset(Status)),
    (basename, LIVING),
    (_anywhere, LIVING),
    (_anywhere, frozenset(Status)),
)
"""What an entry's and a mutant's files must have in common, and which verdicts are matched, from sure to likely."""


# Recording a survivor as equivalent: an entry of the baseline, with a reason.


def accepted(baseline: Baseline, result: Result, reason: str, *, is_extra: bool) -> Baseline:
    """Its entry gets the reason and keeps its other notes, also where its file has moved. No other entry changes."""
    entries, file = list(baseline.entries), result.mutant.file
    twins = [number for number, entry in enumerate(entries) if entry.id == result.identity.id]
    here = [number for number in twins if entries[number].file == file]
    moved = [number for number in twins if entries[number].file not in baseline.existing]
    notes = {REASON: reason, **({EXTRA: True} if is_extra else {})}
    for number in here or moved[:1]:
        entries[number] = BaselineEntry.of(result, {**entries[number].notes, **notes})
    if not here and not moved:
        entries.append(BaselineEntry.of(result, notes))
    return replace(baseline, entries=tuple(entries), existing=baseline.existing | {file})
