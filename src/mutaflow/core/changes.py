"""Changes: which units and reads of a previous snapshot are no longer as they were."""

from collections import defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

from mutaflow.model.footprints import Footprint, Unit, Units, bits_of, regions_of
from mutaflow.model.program import closure


class _Block(NamedTuple):
    """Units that follow each other both before and now, by the number of the first."""

    before: int
    now: int
    length: int


class Changes:
    """The difference between two sets of units."""

    def __init__(self, before: Units, now: Units, stale_reads: Set[str] = frozenset()) -> None:
        self.units = _changed_units(before, now)
        """The names of the units that have changed or gone."""
        numbers = (number for number, name in enumerate(before) if name in self.units)
        self.changed = Footprint(bits_of(numbers), frozenset(stale_reads))
        """Those units and the stale reads, in the previous numbers."""
        self._regions = regions_of(self.changed.code)
        self._blocks = _blocks(before, now)
        self._has_same_numbers = self._blocks == [_Block(0, 0, len(before))]

    def spare(self, footprint: Footprint | None) -> bool:
        """Whether all that a previous footprint holds is unchanged."""
        if footprint is None or not footprint.reads.isdisjoint(self.changed.reads):
            return False
        return not (footprint.may_lie_in(self._regions) and footprint.code & self.changed.code)

    def carried(self, footprint: Footprint | None) -> Footprint | None:
        """A previous footprint in the current numbers, or None if some of it has changed."""
        return self.renumbered(footprint) if footprint and self.spare(footprint) else None

    def renumbered(self, footprint: Footprint) -> Footprint:
        """A previous footprint in the current numbers, less the units that have gone."""
        if self._has_same_numbers:
            return footprint
        old, code = footprint.code, 0
        for before, now, length in self._blocks:
            code |= (old >> before & (1 << length) - 1) << now
        return footprint if code == old else Footprint(code, footprint.reads)


def _changed_units(before: Units, now: Units) -> set[str]:
    users = defaultdict(list)
    for name, unit in before.items():
        for needed in unit.needs:
            users[needed].append(name)
    edited = (name for name, unit in before.items() if _differs(unit, now.get(name)))
    return closure(edited, lambda name: users.get(name, ()))


def _differs(before: Unit, now: Unit | None) -> bool:
    if before == now:
        return False
    if now is None or before.hash != now.hash or not set(before.members) <= set(now.members):
        return True
    facts = dict(now.facts)
    if any(facts.get(name, value) != value for name, value in before.facts):
        return True
    common = set(before.order).intersection(now.order)

    def in_order(unit: Unit) -> list[str]:
        return [part for part in unit.order if part in common]

    return in_order(before) != in_order(now)


def _blocks(before: Units, now: Units) -> Sequence[_Block]:
    """An edit leaves most units in their order, so a few shifts renumber a whole footprint."""
    numbers = {name: number for number, name in enumerate(now)}
    blocks: list[_Block] = []
    for old, name in enumerate(before):
        if (new := numbers.get(name)) is None:
            continue
        last = blocks[-1] if blocks else None
        if last and (old, new) == (last.before + last.length, last.now + last.length):
            blocks[-1] = _Block(last.before, last.now, last.length + 1)
        else:
            blocks.append(_Block(old, new, 1))
    return blocks
