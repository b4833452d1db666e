"""Sharing work out so that the slowest part ends as early as it can. The same work gives the same split anywhere."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heapify, heapreplace
from typing import NamedTuple

from mutaflow.core.snapshot import Key, Record

Portions = Mapping[int, int]
"""How much of one target's cost each of its parts takes."""


class Piece(NamedTuple):
    """A mutant, which goes to one part."""

    file: str
    name: str
    cost: int


@dataclass(frozen=True)
class TargetWork:
    target: str
    start_up: int
    """Every part that has any of this work pays it."""
    pieces: tuple[Piece, ...]
    unseen: int = 0
    """The cost of the mutants that no run has listed yet. They are dealt out once they are listed."""
    recorded: bool = False
    """Whether the costs come from an earlier run."""

    @cached_property
    def cost(self) -> int:
        return max(1, self.unseen + sum(piece.cost for piece in self.pieces))


@dataclass(frozen=True)
class Split:
    """One target's work, over the parts that have some of it."""

    work: TargetWork
    portions: Portions

    @cached_property
    def owners(self) -> Mapping[tuple[str, str], int]:
        """The costliest piece first, each to the part with the most room."""
        rooms = [(self._unseen(part) - portion, part) for part, portion in self.portions.items()]
        heapify(rooms)
        found = {}
        for file, name, cost in sorted(self.work.pieces, key=lambda piece: -piece.cost):
            excess, found[file, name] = rooms[0]
            heapreplace(rooms, (excess + cost, found[file, name]))
        return found

    def times(self) -> dict[int, int]:
        found = {part: self.work.start_up + self._unseen(part) for part in self.portions}
        for file, name, cost in self.work.pieces:
            found[self.owners[file, name]] += cost
        return found

    def keys_of(self, part: int, records: Sequence[Record]) -> frozenset[Key]:
        """Each of a target's mutants has one owner. Those that no piece names are dealt in turn, in source order."""
        turns = self._turns()
        return frozenset(each.key for each in records if (self.owners.get(each.key) or next(turns)) == part)

    def _unseen(self, part: int) -> int:
        return self.work.unseen * self.portions[part] // self.work.cost

    def _turns(self) -> Iterator[int]:
        waiting = sorted((1 / portion, part, 1) for part, portion in self.portions.items())
        while True:
            _, part, turns = waiting[0]
            heapreplace(waiting, ((turns + 1) / self.portions[part], part, turns + 1))
            yield part


def split(works: Sequence[TargetWork], count: int) -> list[Split]:
    """Parts may be left with nothing."""
    portions = _filled(works, _least_time(works, count), count)
    assert portions is not None
    return [Split(work, portions[work.target]) for work in works]


def times(splits: Sequence[Split], count: int) -> list[int]:
    """Each part's."""
    by_target = [each.times() for each in splits]
    return [sum(each.get(part, 0) for each in by_target) for part in range(1, count + 1)]


def best_count(works: Sequence[TargetWork], most: int, saving: int) -> int:
    """A further machine must shorten the run by more than `saving`."""
    if not works:
        return 0
    floor = max(work.start_up + max((piece.cost for piece in work.pieces), default=0) for work in works)
    return min(range(1, most + 1), key=lambda count: max(floor, _least_time(works, count)) + count * saving)


def _least_time(works: Sequence[TargetWork], count: int) -> int:
    alone = sum(work.start_up + work.cost for work in works)
    return bisect_left(range(alone), True, key=lambda time: _filled(works, time, count) is not None)


def _filled(works: Sequence[TargetWork], time: int, count: int) -> dict[str, Portions] | None:
    """Fills one part after another up to `time`, so that few targets start on two. None if `count` are too few."""
    part, room, found = 1, time, dict[str, Portions]()
    for work in sorted(works, key=lambda each: (-each.start_up, each.target)):
        left, portions = work.cost, {}
        while left:
            if room <= work.start_up:
                part, room = part + 1, time
            if part > count or room <= work.start_up:
                return None
            portions[part] = min(left, room - work.start_up)
            left, room = left - portions[part], room - work.start_up - portions[part]
        found[work.target] = portions
    return found
