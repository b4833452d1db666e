"""Matching: which of the current mutants is which of those that a baseline knows.

A baseline knows its accepted survivors, and their look-alikes: the mutants that could be taken for
one, but were not accepted. Both kinds compete for the current mutants, whatever their verdicts.

1. A mutant whose file, declaration and mark are unchanged is itself.
2. So is one whose mark is unchanged and unique, if its declaration has gone from where it was.
3. Among the others, a pair needs enough agreement to be plausible, and the best pairs go first.
4. Those pairs show what the declarations are now called. With that, step 3 is done once more.
5. A survivor loses its entry if a look-alike has a claim on it that the entry does not beat.

Each known mutant takes one current mutant, so a copy is left over. The only exception is a function
that was inlined at several calls.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, islice
from posixpath import basename
from typing import NamedTuple, Protocol

from mutaflow.core.edits import shares_its_words
from mutaflow.core.marks import BLANK, Mark, Role, decode, without_callers
from mutaflow.model.mutants import Mutant
from mutaflow.model.program import DeclarationKey


@dataclass(eq=False)
class Marked:
    """A known or a current mutant."""

    file: str
    declaration: str
    encoded: str
    original: str
    """It is empty for a look-alike, of which a baseline holds no code."""
    survives: bool
    """For a known mutant, whether it is accepted."""
    mutant: Mutant | None = None
    """Only a current one has it."""

    @cached_property
    def mark(self) -> Mark:
        return decode(self.encoded)

    @property
    def own_mark(self) -> str:
        """The part of its mark that no other function bears on."""
        return without_callers(self.encoded)

    @property
    def place(self) -> DeclarationKey:
        return self.file, self.declaration


class Code(Protocol):
    """What marks cannot tell, and the current text of the files can."""

    def was_edited(self, entry: Marked, mutant: Marked, *, crosses_a_call: bool) -> bool:
        """Whether it takes more than a refactoring to turn the one's code into the other's."""

    def stands_untested(self, known: Marked) -> bool:
        """Whether its code is still where it was, and the current mutants leave it out."""


@dataclass
class Matches:
    pairs: dict[Marked, Marked] = field(default_factory=dict)
    """For each current mutant that is known, the known one."""
    inlined: dict[Marked, Marked] = field(default_factory=dict)
    """The further survivors that came of inlining an entry's function, each with that entry."""
    contested: set[Marked] = field(default_factory=set)
    """The survivors that may be a look-alike."""


class Agreement(NamedTuple):
    """What a known and a current mutant agree on. `Mark` explains most of the names."""

    place: bool
    """They are in the same function, under whatever name."""
    call: bool
    """One of the two functions calls the other, or did."""
    body: bool
    statement: bool
    file: bool
    declaration: bool
    text: bool
    shape: bool
    members: bool
    unit: bool
    form: bool
    header: bool
    before: bool
    after: bool
    order: bool

    @property
    def score(self) -> int:
        return sum(compress(_WEIGHTS, self))

    @property
    def is_sure(self) -> bool:
        return self.body or self.statement

    @property
    def is_by_place_alone(self) -> bool:
        return not (self.is_sure or self.text or self.form)

    def beats(self, other: "Agreement") -> bool:
        """Whether it has more to show, and lacks nothing of weight that the other has."""
        weighed = zip(_WEIGHTS, self, other, strict=True)
        lacks = any(weight > 1 and theirs and not ours for weight, ours, theirs in weighed)
        return self.score > other.score and not lacks

    def rules_out(self, other: "Agreement") -> bool:
        """Whether a known mutant with this partner cannot be the other one instead."""
        if self.body and not (other.is_sure or other.place):  # calls are known by name alone
            return True
        is_as_sure = self.is_sure or not other.is_sure
        has_as_much_code = other.is_by_place_alone or not self.is_by_place_alone
        has_its_name = self.unit or self.call or self.file or not other.unit
        return self.score > other.score and is_as_sure and has_as_much_code and has_its_name


_WEIGHTS = (32, 26, 16, 14, 8, 8, 6, 6, 6, 4, 4, 4, 1, 1, 1)
"""The weight of each field of an `Agreement`."""
_SAME_VERDICT = 3
"""It decides between mutants that differ only in their neighbours."""
_MOST_CANDIDATES = 40
"""A hash that more mutants share finds none of them. That keeps the work linear."""


def match(known: Sequence[Marked], current: Sequence[Marked], code: Code) -> Matches:
    return _Matcher(known, current, code).match()


def could_be_confused(entries: Iterable[Marked], mutants: Iterable[Marked]) -> bool:
    """Whether one of the mutants has the function or the statement of an entry, as a copy has."""

    def keys(marked: Marked) -> set[Hashable]:
        mark = marked.mark
        return {(mark.shape, mark.body), (mark.shape, mark.statement)}

    of_mutants = {key for mutant in mutants for key in keys(mutant)}
    return bool(of_mutants) and any(keys(entry) & of_mutants for entry in entries)


class _Matcher:
    def __init__(self, known: Sequence[Marked], current: Sequence[Marked], code: Code) -> None:
        self._known = known
        self._current = current
        self._code = code
        self._places = {mutant.place for mutant in current}
        self._renamed: set[tuple[DeclarationKey, DeclarationKey]] = set()
        """The place of each declaration that has gone, with each place that its code went to."""
        self._renamed_files: set[tuple[str, str]] = set()
        self._former_units: dict[DeclarationKey, set[str]] = defaultdict(set)
        """For each place that a declaration went to, the `Mark.unit` that this had."""
        self._partners: dict[Marked, Marked] = {}
        """For each known mutant that is paired, the current one."""
        self._paired_as_unique: set[Marked] = set()
        self._matches = Matches()

    def match(self) -> Matches:
        self._pair_the_unchanged()
        known, current = self._free()
        if not known or not current:
            return self._matches

        self._pair_the_unique(lambda marked: (marked.own_mark, marked.file))
        self._pair_the_unique(lambda marked: (marked.own_mark, marked.declaration))
        self._pair_the_unique(lambda marked: marked.own_mark)
        self._pair_the_best()
        if len(self._matches.pairs) < len(self._current):
            self._renamed = self._renames_shown_by(known)
            for old, new in self._partners.items():
                if (old.place, new.place) in self._renamed:
                    self._former_units[new.place].add(old.mark.unit)
            files = {file for file, _ in self._places}
            self._renamed_files = {(was, now) for (was, _), (now, _) in self._renamed if was not in files}
            self._pair_the_best()
            self._renamed, self._renamed_files = set(), set()  # or a pair would be evidence for itself

        self._follow_inlining(known)
        self._revoke_the_contested(known, current)
        return self._matches

    def _free(self) -> tuple[list[Marked], list[Marked]]:
        known = [old for old in self._known if old not in self._partners]
        return known, [new for new in self._current if new not in self._matches.pairs]

    def _pair(self, old: Marked, new: Marked) -> None:
        self._partners[old] = new
        self._matches.pairs[new] = old

    def _pair_if_it_moved(self, old: Marked, new: Marked) -> None:
        if not self._code.stands_untested(old):
            self._pair(old, new)

    def _has_gone(self, old: Marked) -> bool:
        return old.place not in self._places

    # Pairing

    def _pair_the_unchanged(self) -> None:
        """A file in two targets has each mutant twice. Then an entry takes a survivor first."""
        waiting = defaultdict(list)
        for new in sorted(self._current, key=lambda mutant: mutant.survives):
            waiting[new.file, new.declaration, new.own_mark].append(new)
        for old in sorted(self._known, key=lambda mutant: not mutant.survives):
            if equal := waiting.get((old.file, old.declaration, old.own_mark)):
                self._pair(old, equal.pop())

    def _pair_the_unique(self, key: Callable[[Marked], Hashable]) -> None:
        """This is quick where a namespace or a folder was renamed, and every mutant with it."""
        known, current = (_grouped(side, lambda marked: [key(marked)]) for side in self._free())
        for value, (old, *twins) in known.items():
            found = current.get(value, [])
            if not twins and len(found) == 1 and self._has_gone(old):
                self._pair_if_it_moved(old, found[0])
                self._paired_as_unique.add(old)

    def _pair_the_best(self) -> None:
        known, current = self._free()
        index = _grouped(current, _keys) if known else {}
        new_files = defaultdict(list)
        for was, now in sorted(self._renamed_files):
            new_files[was].append(now)
        ranked = []
        for old in known:
            keys = [*_keys(old), *((old.mark.kind, file) for file in new_files[old.file])]
            groups = (index.get(key, []) for key in keys)
            small = (group for group in groups if len(group) <= _MOST_CANDIDATES)
            for new in dict.fromkeys(new for group in small for new in group):
                same = self._agreement(old, new)
                if self._is_plausible(old, new, same):
                    ranked.append((_rank(old, new, same), old, new, same))

        ranked.sort(key=lambda candidate: candidate[0], reverse=True)
        for _, old, new, same in ranked:
            is_free = old not in self._partners and new not in self._matches.pairs
            if is_free and not self._was_edited(old, new, same):
                self._pair_if_it_moved(old, new)

    def _follow_inlining(self, known: Sequence[Marked]) -> None:
        """Gives the entry of an inlined function one survivor for each of its former calls."""
        survivors = [new for new in self._free()[1] if new.survives]
        index = _grouped(survivors, lambda new: [(unit, new.mark.kind) for unit in self._units_of(new)])
        for old in known:
            first = self._partners.get(old)
            if not (old.survives and first and self._has_gone(old) and self._agreement(old, first).call):
                continue
            for caller, calls in (Counter(old.mark.callers) - Counter(self._units_of(first))).items():
                free = (new for new in index.get((caller, old.mark.kind), []) if new not in self._matches.inlined)
                equal = (new for new in free if not self._code.was_edited(old, new, crosses_a_call=True))
                self._matches.inlined |= dict.fromkeys(islice(equal, calls), old)

    def _units_of(self, new: Marked) -> set[str]:
        """Its `Mark.unit`, and any that its function had before a rename."""
        return {new.mark.unit, *self._former_units.get(new.place, ())}

    def _renames_shown_by(self, known: Sequence[Marked]) -> set[tuple[DeclarationKey, DeclarationKey]]:
        """A pair shows nothing if a mutant of another declaration could be in it as well.

        If that one is lost, its declaration may be the one that was renamed, whatever other pairs show.
        """
        rivals_of = self._rivals_among(known)
        renames, doubted = set(), set()
        for old in filter(self._has_gone, known):
            if new := self._partners.get(old):
                same = self._agreement(old, new)
                others = (rival for rival in rivals_of(new) if rival.place != old.place)
                rivals = [rival for rival in others if self._contests(rival, new, same)]
                if not rivals:
                    renames.add((old.place, new.place))
                elif any(self._has_gone(rival) and rival not in self._partners for rival in rivals):
                    doubted.add((old.place, new.place))
        return renames - doubted

    def _revoke_the_contested(self, known: Sequence[Marked], current: Sequence[Marked]) -> None:
        """Little is needed against a thin pair: a look-alike whose neighbours have come there."""
        rivals_of = self._rivals_among([old for old in known if not old.survives])
        moves = {(old.place, new.place) for old, new in self._partners.items()}
        for new in current:
            entry = self._matches.pairs.get(new) or self._matches.inlined.get(new)
            if not (new.survives and entry and entry.survives):
                continue
            same, rivals = self._agreement(entry, new), rivals_of(new)
            is_thin = not (same.is_sure or same.file or same.call)
            alike = {rival.place for rival in rivals if is_thin and rival.mark.shape == new.mark.shape}
            may_have_come = any((place, new.place) in moves for place in alike - {entry.place})
            if may_have_come or any(self._contests(rival, new, same) for rival in rivals):
                self._matches.pairs.pop(new, None)
                self._matches.inlined.pop(new, None)
                self._matches.contested.add(new)

    def _rivals_among(self, known: Sequence[Marked]) -> Callable[[Marked], set[Marked]]:
        """Gives a search for those that could be a current mutant. It misses none that is unpaired."""
        lost = _grouped([old for old in known if old not in self._partners], _keys)
        found = _grouped(filter(self._is_in_a_loose_pair, known), _keys)

        def rivals_of(new: Marked) -> set[Marked]:
            rivals: set[Marked] = set()
            for key in _keys(new) if lost or found else ():
                rivals.update(lost.get(key, ()))
                if len(found.get(key, ())) <= _MOST_CANDIDATES:
                    rivals.update(found.get(key, ()))
            return rivals

        return rivals_of

    def _is_in_a_loose_pair(self, old: Marked) -> bool:
        return old in self._partners and old not in self._paired_as_unique

    def _contests(self, look_alike: Marked, new: Marked, of_entry: Agreement) -> bool:
        """Whether the survivor could be this look-alike, for all that speaks for its entry."""
        partner = self._partners.get(look_alike)
        same = self._agreement(look_alike, new)
        if not self._is_plausible(look_alike, new, same):
            return False
        if same.is_by_place_alone and not of_entry.is_by_place_alone:
            return False
        is_the_inlined_call = look_alike.mark.role == Role.CALL and same.place and of_entry.call
        if is_the_inlined_call and not (same.text or of_entry.place):
            return False
        if partner and self._agreement(look_alike, partner).rules_out(same):
            return False
        return not of_entry.beats(same) and not self._code.stands_untested(look_alike)

    # Weighing

    def _agreement(self, old: Marked, new: Marked) -> Agreement:
        was, now = old.mark, new.mark
        in_one_file = old.file == new.file or (old.file, new.file) in self._renamed_files
        has_its_name = old.declaration == new.declaration
        has_another_signature = was.unit == now.unit and self._has_gone(old)
        is_in_its_place = in_one_file and (has_its_name or has_another_signature)
        was_extracted = was.unit in now.callers
        was_inlined = self._has_gone(old) and not self._units_of(new).isdisjoint(was.callers)
        return Agreement(
            place=is_in_its_place or (old.place, new.place) in self._renamed,
            call=was.role != Role.BODY and (was_extracted or was_inlined),
            body=was.body == now.body,
            statement=was.statement == now.statement,
            file=in_one_file,
            declaration=has_its_name,
            text=was.text == now.text,
            shape=was.shape == now.shape,
            members=was.members == now.members,
            unit=was.unit == now.unit,
            form=was.form == now.form,
            header=was.header == now.header != BLANK,
            before=was.before == now.before != BLANK,
            after=was.after == now.after != BLANK,
            order=was.body == now.body and was.order == now.order,
        )

    def _is_plausible(self, old: Marked, new: Marked, same: Agreement) -> bool:
        """Whether the two agree on more than unrelated code would by chance."""
        was, now = old.mark, new.mark
        if was.kind != now.kind:
            return False
        is_whole = was.role in (Role.BODY, Role.GROUP)
        if same.call and not is_whole:
            return True
        if not same.shape:
            # A block may have become a function's body. Other code may have lost or gained a part.
            return same.text and same.file if is_whole else same.place or (same.unit and self._has_gone(old))

        in_its_file, has_gone = same.file, self._has_gone(old)
        is_named_alike = has_gone and same.unit
        if same.body and (in_its_file or is_named_alike or now.body_words >= 2):
            return True
        if same.place or is_named_alike:
            is_alike = was.role == Role.BODY or same.text or same.form or same.before or same.after
            return is_alike or shares_its_words(old.original, new.original)

        if same.text and now.text_words >= 4:
            return True
        if same.statement and now.statement_words >= (1 if in_its_file else 2):
            return True
        has_its_neighbours = same.header or same.before or same.after
        if same.form and was.role != Role.BODY:
            is_near = in_its_file and (has_gone or same.call)
            is_telling = same.members and now.member_words >= (1 if has_gone or in_its_file else 2)
            if is_telling or (is_near and now.statement_words) or (has_gone and has_its_neighbours):
                return True
        return False

    def _was_edited(self, old: Marked, new: Marked, same: Agreement) -> bool:
        """A block holds mutants of its own, which show an edit."""
        if not old.survives or same.text or old.mark.role in (Role.BODY, Role.GROUP):
            return False
        return self._code.was_edited(old, new, crosses_a_call=same.call)


def _rank(old: Marked, new: Marked, same: Agreement) -> tuple[bool, int, bool]:
    """A pair of two verdicts comes last unless it is sure. A look-alike can still contest."""
    is_a_last_resort = old.survives != new.survives and not same.is_sure
    is_a_last_resort |= same.is_by_place_alone and Role.CALL in (old.mark.role, new.mark.role)
    score = same.score + _SAME_VERDICT * (old.survives == new.survives)
    return not is_a_last_resort, score, basename(old.file) == basename(new.file)


def _keys(marked: Marked) -> Iterator[Hashable]:
    """What a plausible pair has at least one of in common, in narrow and in wide forms."""
    mark, file = marked.mark, marked.file
    yield mark.kind, file
    for unit in dict.fromkeys((mark.unit, *mark.callers)):
        yield mark.kind, file, unit
        yield mark.kind, unit
    yield mark.shape, file, mark.body
    yield mark.shape, file, mark.statement
    yield mark.shape, marked.declaration, mark.body
    yield marked.own_mark
    for hashed in (mark.unit, mark.body, mark.statement, mark.members, mark.form, mark.text):
        yield mark.shape, hashed


def _grouped(
    mutants: Iterable[Marked],
    keys: Callable[[Marked], Iterable[Hashable]],
) -> dict[Hashable, list[Marked]]:
    groups = defaultdict(list)
    for mutant in mutants:
        for key in keys(mutant):
            groups[key].append(mutant)
    return groups
