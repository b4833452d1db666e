"""Recognition: finds the current mutant of each of a baseline's entries.

An entry with a mark is found by `matching.py`. One from version 1 has only its id to go by.
The survivors that `derivation.py` explains get entries that are derived from those.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from posixpath import basename

from mutaflow.core import matching
from mutaflow.core.baseline import Baseline, BaselineEntry, LookAlike
from mutaflow.core.current_code import CurrentCode, KnownMarks
from mutaflow.core.derivation import derived
from mutaflow.core.marks import Role, shape_of
from mutaflow.core.matching import Marked
from mutaflow.model.mutants import LIVING, REUSABLE, Status
from mutaflow.model.results import Result, SliceResult

Pair = tuple[BaselineEntry, Result]


class Recognition:
    """A baseline's entries and look-alikes, paired with the mutants of some results."""

    def __init__(self, baseline: Baseline, slices: Sequence[SliceResult], known: KnownMarks | None = None) -> None:
        self.baseline = baseline
        self.pairs: list[Pair] = []
        """The entries that were found, and those that are derived from them."""
        self.unmatched: list[BaselineEntry] = []
        self._results = [result for part in slices for result in part.results]
        self._sources = {file: text for part in slices for file, text in part.sources.items()}
        self._code = CurrentCode(self._sources, self._results, baseline.source_of, {} if known is None else known)
        self._look_alikes: dict[int, LookAlike] = {}
        """The look-alike that each result was taken for, by the result's `id`."""
        self._contested: set[int] = set()

        old = [entry for entry in baseline.entries if not entry.mark]
        old = self._match_by_id(old, _IN_THE_SAME_FILE)
        self._match_by_mark([entry for entry in baseline.entries if entry.mark])
        standing = {id(entry) for entry in old if self._stands_in_an_untested_file(entry)}
        self.unmatched += [entry for entry in old if id(entry) in standing]
        moved = [entry for entry in old if id(entry) not in standing]
        self.unmatched += self._match_by_id(moved, _ELSEWHERE)

    def mark_of(self, result: Result) -> str:
        return self._marked[id(result)].encoded

    def leaves_out(self, entry: BaselineEntry) -> bool:
        """Whether an unmatched entry has not gone, but the results lack its file, lines or kind."""
        if entry.is_extra and entry.mutator not in self._mutators:
            return True
        if entry.file not in self._sources:
            return self.baseline.source_of(entry.file) is not None
        if entry.mark:
            return self._code.stands_untested(_marked_entry(entry))
        places = {(entry.file, entry.mutator, text) for text in (entry.declaration, entry.original)}
        return self._code.holds_the_words_of(entry) and places.isdisjoint(self._tried)

    # Look-alikes

    def look_alikes_of(self, entries: Sequence[BaselineEntry], accepted: Iterable[Result]) -> list[LookAlike]:
        """What a baseline with these entries must know of the mutants that it does not accept."""
        is_alike = _test_for_look_alikes(entries)
        current = filter(is_alike, self._unaccepted(accepted))
        found = {LookAlike(mutant.file, mutant.declaration, mutant.encoded) for mutant in current}
        for other in set(self.baseline.look_alikes).difference(self._look_alikes.values()):
            known = _marked_look_alike(other)
            if is_alike(known) and self._code.stands_untested(known):
                found.add(other)
        return sorted(found)

    def look_alikes_after(self, added: Sequence[Pair]) -> list[LookAlike]:
        """The baseline's look-alikes, changed only as far as these further entries need."""
        accepted = [result for _, result in (*self.pairs, *added)]
        dropped = {self._look_alikes.get(id(result)) for _, result in added}
        known = [result for result in self._results if id(result) in self._look_alikes]
        is_alike = _test_for_look_alikes([entry for entry, _ in added])
        current = filter(is_alike, self._unaccepted([*accepted, *known]))
        found = {LookAlike(mutant.file, mutant.declaration, mutant.encoded) for mutant in current}
        return sorted(found | {other for other in self.baseline.look_alikes if other not in dropped})

    def has_an_unknown_twin(self) -> bool:
        """Whether the baseline lacks a killed copy of an entry, which could later pass for it."""
        if not self.pairs:
            return False
        accepted = [self._marked[id(result)] for _, result in self.pairs]
        unknown = (result for result in self._unpaired() if result.verdict.status in REUSABLE)
        shapes = {shape_of(mutant.encoded) for mutant in accepted}
        others = (self._marked[id(result)] for result in unknown)
        alike = [other for other in others if shape_of(other.encoded) in shapes]
        return matching.could_be_confused(accepted, [other for other in alike if not other.survives])

    def _unaccepted(self, accepted: Iterable[Result]) -> Iterator[Marked]:
        taken = set(map(id, accepted))
        for result in self._results:
            if id(result) not in taken and result.verdict.status in REUSABLE:
                yield self._marked[id(result)]

    def _unpaired(self) -> list[Result]:
        taken = {id(result) for _, result in self.pairs} | self._look_alikes.keys() | self._contested
        return [result for result in self._results if id(result) not in taken]

    # Entries with a mark

    def _match_by_mark(self, entries: Sequence[BaselineEntry]) -> None:
        if not entries:
            return
        entry_of = {_marked_entry(entry): entry for entry in entries}
        accepted = {(entry.file, entry.declaration, entry.mark) for entry in entries}
        others = (other for other in self.baseline.look_alikes if other not in accepted)
        look_alike_of = {_marked_look_alike(other): other for other in others}
        result_of = {self._marked[id(result)]: result for result in self._unpaired()}
        matches = matching.match([*entry_of, *look_alike_of], list(result_of), self._code)

        for new, old in matches.pairs.items():
            if old.survives:
                self.pairs.append((entry_of[old], result_of[new]))
            else:
                self._look_alikes[id(result_of[new])] = look_alike_of[old]
        for new, old in matches.inlined.items():
            self.pairs.append((replace(entry_of[old], is_derived=True), result_of[new]))
        self._contested = {id(result_of[new]) for new in matches.contested}
        found = set(matches.pairs.values())
        self.unmatched += [entry for old, entry in entry_of.items() if old not in found]

        unknown = [self._marked[id(result)] for result in self._unpaired()]
        for new in derived(unknown, [*entry_of, *look_alike_of], matches.pairs, self._code):
            entry = BaselineEntry.of(result_of[new], {}, new.encoded)
            self.pairs.append((replace(entry, is_derived=True), result_of[new]))

    # Entries from version 1

    def _match_by_id(self, entries: Sequence[BaselineEntry], rounds: "_Rounds") -> list[BaselineEntry]:
        """Gives the entries that are left over. Entries with a reason choose first."""
        if not entries:
            return []
        ids = {entry.id for entry in entries}
        results = [result for result in self._unpaired() if result.identity.id in ids]
        free = {id(result): result for result in sorted(results, key=lambda result: result.order)}
        waiting = sorted(entries, key=lambda entry: not entry.reason)
        for place, statuses in rounds:
            offered: dict[tuple[str, str], deque[Result]] = defaultdict(deque)
            for result in free.values():
                if result.verdict.status in statuses:
                    offered[result.identity.id, place(result.mutant.file)].append(result)
            unmatched = []
            for entry in waiting:
                if candidates := offered.get((entry.id, place(entry.file))):
                    self.pairs.append((entry, free.pop(id(candidates.popleft()))))
                else:
                    unmatched.append(entry)
            waiting = unmatched
        return waiting

    def _stands_in_an_untested_file(self, entry: BaselineEntry) -> bool:
        """It is asked only of an entry that has a twin, so that few files are read."""
        could_move = entry.file not in self._sources and entry.id in self._ids
        return could_move and self._code.holds_the_words_of(entry)

    # What is worked out from the results, on first need

    @cached_property
    def _marked(self) -> dict[int, Marked]:
        return self._code.marked()

    @cached_property
    def _ids(self) -> set[str]:
        return {result.identity.id for result in self._results}

    @cached_property
    def _mutators(self) -> set[str]:
        return {result.mutant.mutator for result in self._results}

    @cached_property
    def _tried(self) -> set[tuple[str, str, str]]:
        """Each file and mutator, with each declaration and original that it was tried on."""
        return {
            (result.mutant.file, result.mutant.mutator, text)
            for result in self._results
            for text in (result.identity.declaration, result.identity.original)
        }


def not_renamed(arrived: Sequence[BaselineEntry], previous: Baseline, current: Baseline) -> list[BaselineEntry]:
    """Those of the entries that arrived in a baseline which the previous one did not accept under
    another name."""
    marked = {id(entry): _marked_entry(entry) for entry in current.entries if entry.mark}
    known = [_marked_entry(entry) for entry in previous.entries if entry.mark]
    if not arrived or not known:
        return list(arrived)
    known += map(_marked_look_alike, previous.look_alikes)
    now = [*marked.values(), *map(_marked_look_alike, current.look_alikes)]
    sources = {entry.file: current.source_of(entry.file) or "" for entry in arrived}
    pairs = matching.match(known, now, _WhollyTestedCode(sources, (), current.source_of, {})).pairs
    accepted = {new for new, old in pairs.items() if old.survives}
    return [entry for entry in arrived if marked.get(id(entry)) not in accepted]


class _WhollyTestedCode(CurrentCode):
    def stands_untested(self, known: Marked) -> bool:
        return False


def _marked_entry(entry: BaselineEntry) -> Marked:
    return Marked(entry.file, entry.declaration, entry.mark, entry.original, survives=True)


def _marked_look_alike(other: LookAlike) -> Marked:
    return Marked(*other, original="", survives=False)


def _test_for_look_alikes(entries: Iterable[BaselineEntry]) -> Callable[[Marked], bool]:
    """Gives a test for the mutants that one of these entries could ever be made to accept."""
    accepted = [_marked_entry(entry) for entry in entries if entry.mark]
    shapes = {entry.mark.shape for entry in accepted}
    kinds = {(entry.file, entry.mark.kind) for entry in accepted}
    units = {(entry.file, entry.mark.unit) for entry in accepted}

    def is_alike(other: Marked) -> bool:
        if shape_of(other.encoded) in shapes:
            return True
        mark = other.mark
        if (other.file, mark.unit) in units:  # it must not pass for a derived survivor
            return True
        return mark.role not in (Role.BODY, Role.GROUP) and (other.file, mark.kind) in kinds

    return is_alike


_Rounds = Sequence[tuple[Callable[[str], str], frozenset[Status]]]
"""From sure to likely: what the two files must have in common, and which verdicts are matched."""
_IN_THE_SAME_FILE: _Rounds = ((str, LIVING), (str, frozenset(Status)))
_ELSEWHERE: _Rounds = (
    (basename, LIVING),
    (lambda file: "", LIVING),
    (lambda file: "", frozenset(Status)),
)
