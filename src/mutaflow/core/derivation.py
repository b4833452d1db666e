"""Derived survivors: those that a refactoring makes, although it adds no behaviour.

Extracting code gives a function to empty, and a call to remove. An expression in a new position
can get further mutants. No entry can know these, so they are accepted along with that code.

A mutant is derived only if the baseline knows no mutant that it could be, and if it is one of these:
- a block that holds an accepted survivor whose surroundings have changed
- a use of the function or variable that such a survivor moved into, where the survivor was before
- another mutant of that survivor's very expression
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mutaflow.core.current_code import CurrentCode
from mutaflow.core.marks import Role, hash_of
from mutaflow.core.matching import Marked
from mutaflow.core.statements import tokens_of
from mutaflow.model.program import DeclarationKey
from mutaflow.model.text import Span

_Function = tuple[str, str]
"""A file, and a `Mark.unit`."""
_Found = tuple[Marked, Marked | None]
"""A known mutant, and the current one that it is, unless it is lost."""


def derived(
    unknown: Sequence[Marked],
    known: Sequence[Marked],
    pairs: Mapping[Marked, Marked],
    code: CurrentCode,
) -> list[Marked]:
    """Those of the unknown mutants. `pairs` has the known one for each other current mutant."""
    survivors = [new for new in unknown if new.survives]
    if not survivors:
        return []
    origins = _Origins(known, pairs)
    by_file = defaultdict(list)
    for new in survivors:
        by_file[new.file].append(new)

    found: set[Marked] = set()
    for old, new in _moves(survivors, pairs):
        move = _Move(old, new, origins, code)
        for file in {new.file, *(file for file, _ in move.homes)}:
            found.update(other for other in by_file[file] if other not in found and move.explains(other))
    return [new for new in survivors if new in found]


def _moves(survivors: Sequence[Marked], pairs: Mapping[Marked, Marked]) -> Iterator[tuple[Marked, Marked]]:
    """Each entry whose surroundings have changed, with the survivor that now has its code.

    A block that was extracted whole is still there, but its code is now a function's body.
    """
    bodies = {new.mark.text: new for new in survivors if new.mark.role == Role.BODY}
    for new, old in pairs.items():
        if not old.survives:
            continue
        if new.survives and (old.place != new.place or old.own_mark != new.own_mark):
            yield old, new
        body = bodies.get(old.mark.text)
        if body and old.mark.text != new.mark.text and new.mark.unit in body.mark.callers:
            yield old, body


class _Origins:
    """Where the code of each of the baseline's declarations is now."""

    def __init__(self, known: Sequence[Marked], pairs: Mapping[Marked, Marked]) -> None:
        self.functions = set(map(_function, known))
        self.homes: dict[DeclarationKey, set[_Function]] = defaultdict(set)
        self.look_alikes: dict[tuple[DeclarationKey, str], list[_Found]] = defaultdict(list)
        """For each declaration and kind, its look-alikes."""
        self.merged: dict[str, set[DeclarationKey]] = defaultdict(set)
        """For each shape, the declarations that have lost an entry of it."""
        partners = {old: new for new, old in pairs.items()}
        for old in known:
            new = partners.get(old)
            self.homes[old.place].add(_function(old))
            if new:
                self.homes[old.place] |= {_function(new), (new.file, old.mark.unit)}
            elif old.survives:
                self.merged[old.mark.shape].add(old.place)
            if not old.survives:
                self.look_alikes[old.place, old.mark.kind].append((old, new))


@dataclass
class _Move:
    """An entry, and the survivor that it has become."""

    old: Marked
    new: Marked
    origins: _Origins
    code: CurrentCode

    def explains(self, other: Marked) -> bool:
        is_here, rivals = other.file == self.new.file, self._look_alikes_of(other)
        if not all(now for _, now in rivals):
            return False
        if other.mark.role in (Role.BODY, Role.GROUP):
            is_on_the_way = _function(other) in self._extracted and self._is_used_by(other)
            return is_on_the_way or (is_here and _holds(self.code.span_of(other), self.code.span_of(self.new)))
        if any(rival.mark.statement == self.old.mark.statement for rival, _ in rivals):
            return False
        if other.mark.role == Role.CALL and self._is_used_by(other):
            called = set(map(hash_of, self._tokens_of(other)))
            return not any(now and now.mark.unit in called for _, now in rivals)
        is_repositioned = is_here and self.old.mark.form != self.new.mark.form
        return is_repositioned and self.code.span_of(other) == self.code.span_of(self.new)

    @cached_property
    def homes(self) -> set[_Function]:
        """The functions that it may have come from. Equal code of several can be extracted as one."""
        return {home for place in self._places for home in self.origins.homes[place]}

    @cached_property
    def _places(self) -> set[DeclarationKey]:
        return {self.old.place, *self.origins.merged.get(self.old.mark.shape, ())}

    @cached_property
    def _extracted(self) -> set[_Function]:
        """Its function if that is new, and the new ones through which its old function calls it."""
        start, was = _function(self.new), self.old.mark
        if start in self.origins.functions or start[1] in (was.unit, *was.callers):
            return set()
        files = {self.new.file, *(file for file, _ in self.homes)}
        found, chains = set(), [[start]]
        for chain in chains:
            for caller in self.code.callers_of(chain[-1][1]):
                if caller in self.homes and caller not in chain:
                    found.update(chain)
                if caller[0] in files and caller not in (*self.origins.functions, *chain) and len(chain) < 3:
                    chains.append([*chain, caller])
        return found

    def _is_used_by(self, other: Marked) -> bool:
        names = self._tokens_of(other)
        if _function(other) == _function(self.new) and not names.isdisjoint(self._new_locals()):
            return True
        called = {unit for _, unit in self._extracted}.intersection(map(hash_of, names))
        return bool(called) and _function(other) in self.homes | self._extracted

    def _new_locals(self) -> Iterator[str]:
        """The names of the variable and of the local function that it has moved into."""
        file, was, now = self.code.file(self.new.file), self.old.mark, self.new.mark
        statement = self.code.statement_of(self.new)
        if was.form != now.form and statement is not statement.unit:
            yield file.code.declared_by(statement)
        if was.header != now.header and statement.parent and statement.parent is not statement.unit:
            yield file.code.declared_by(statement.parent)

    def _tokens_of(self, other: Marked) -> set[str]:
        start, end = self.code.span_of(other)
        return set(tokens_of(self.code.file(other.file).code.source[start:end]))

    def _look_alikes_of(self, other: Marked) -> list[_Found]:
        look_alikes = self.origins.look_alikes
        return [found for place in self._places for found in look_alikes.get((place, other.mark.kind), ())]


def _function(mutant: Marked) -> _Function:
    return mutant.file, mutant.mark.unit


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
