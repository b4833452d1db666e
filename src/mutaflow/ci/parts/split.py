"""Shares work out among the parts, so that the slowest ends as early as it can.

Each part computes the split for itself, so the same work must give the same split on any machine.
That is why times are whole milliseconds, and all ties are broken by name or number.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heapify, heapreplace
from typing import NamedTuple

from mutaflow.core.snapshot import Key, Record

Portions = Mapping[int, int]
"""How much of one target's cost each of its parts takes, by the part's number."""


class MutantCost(NamedTuple):
    """The time that one mutant takes to test."""

    file: str
    identity: str
    cost: int


@dataclass(frozen=True)
class TargetWork:
    """What one target has left to test."""

    target: str
    start_up: int
    """The cost of starting its engine. Every part that has any of this work pays it."""
    mutants: tuple[MutantCost, ...]
    undiscovered: int = 0
    """The cost of the mutants that no run has discovered yet. They are dealt out once one has."""
    recorded: bool = False
    """Whether the costs come from an earlier run."""

    @cached_property
    def cost(self) -> int:
        return max(1, self.undiscovered + sum(mutant.cost for mutant in self.mutants))


@dataclass(frozen=True)
class Split:
    """One target's work, over the parts that have some of it."""

    work: TargetWork
    portions: Portions

    @cached_property
    def owners(self) -> Mapping[Key, int]:
        """The part of each known mutant. The costliest goes first, to the part with most room."""
        excesses = [(self._undiscovered(part) - cost, part) for part, cost in self.portions.items()]
        heapify(excesses)
        owners = {}
        for file, identity, cost in sorted(self.work.mutants, key=lambda mutant: -mutant.cost):
            excess, part = excesses[0]
            owners[file, identity] = part
            heapreplace(excesses, (excess + cost, part))
        return owners

    def times(self) -> dict[int, int]:
        """The time that each of its parts will spend on this target."""
        by_part = {part: self.work.start_up + self._undiscovered(part) for part in self.portions}
        for file, identity, cost in self.work.mutants:
            by_part[self.owners[file, identity]] += cost
        return by_part

    def keys_of(self, part: int, records: Sequence[Record]) -> frozenset[Key]:
        """A part's mutants. Those that the work lacks are dealt in turn, in source order."""
        turns = self._turns()
        keys = (record.key for record in records)
        return frozenset(key for key in keys if (self.owners.get(key) or next(turns)) == part)

    def _undiscovered(self, part: int) -> int:
        return self.work.undiscovered * self.portions[part] // self.work.cost

    def _turns(self) -> Iterator[int]:
        """The parts in an endless order, in which each comes up as often as its portion says."""
        waiting = sorted((1 / portion, part, 1) for part, portion in self.portions.items())
        while True:
            _, part, turns = waiting[0]
            heapreplace(waiting, ((turns + 1) / self.portions[part], part, turns + 1))
            yield part


def split(works: Sequence[TargetWork], count: int) -> list[Split]:
    """The split of each target over `count` parts. Some parts may be left with nothing."""
    portions = _fill(works, _least_time(works, count), count)
    assert portions is not None
    return [Split(work, portions[work.target]) for work in works]


def times(splits: Sequence[Split], count: int) -> list[int]:
    """The time that each part will take, in the order of their numbers."""
    by_target = [target_split.times() for target_split in splits]
    return [sum(by_part.get(part, 0) for by_part in by_target) for part in range(1, count + 1)]


def best_count(works: Sequence[TargetWork], most: int, saving: int) -> int:
    """How many parts to use. Each further one must shorten the run by more than `saving`."""
    if not works:
        return 0
    floor = max(map(_time_of_slowest_mutant, works))

    def price(count: int) -> int:
        return max(floor, _least_time(works, count)) + count * saving

    return min(range(1, most + 1), key=price)


def _time_of_slowest_mutant(work: TargetWork) -> int:
    return work.start_up + max((mutant.cost for mutant in work.mutants), default=0)


def _least_time(works: Sequence[TargetWork], count: int) -> int:
    """The shortest time within which `count` parts can do the work."""
    alone = sum(work.start_up + work.cost for work in works)
    return bisect_left(range(alone), True, key=lambda time: _fill(works, time, count) is not None)


def _fill(works: Sequence[TargetWork], time: int, count: int) -> dict[str, Portions] | None:
    """The portions by target, or None if `count` parts cannot do the work within `time`.

    It fills one part after another, so that few targets have to start up twice.
    """
    by_target: dict[str, Portions] = {}
    part, room = 1, time
    for work in sorted(works, key=lambda work: (-work.start_up, work.target)):
        left, portions = work.cost, {}
        while left:
            if room <= work.start_up:
                part, room = part + 1, time
            if part > count or room <= work.start_up:
                return None
            portions[part] = min(left, room - work.start_up)
            left -= portions[part]
            room -= work.start_up + portions[part]
        by_target[work.target] = portions
    return by_target
