"""Changes: which units and reads of a previous snapshot are no longer as they were."""

from collections import defaultdict
from collections.abc import Set
from functools import cache

from mutaflow.core.packing import Block, PackedFootprint, Renumbering, regions_of
from mutaflow.model.footprints import Footprint, Unit, Units, bits_of
from mutaflow.model.program import closure

_MOST_BLOCKS = 64
"""A footprint whose renumberings add up to more shifts is packed anew."""


class Changes:
    """The difference between two sets of units."""

    def __init__(self, before: Units, now: Units, stale_reads: Set[str] = frozenset()) -> None:
        self.units = _changed_units(before, now)
        """The names of the units that have changed or gone."""
        numbers = (number for number, name in enumerate(before) if name in self.units)
        self.changed = Footprint(bits_of(numbers), frozenset(stale_reads))
        """Those units and the stale reads, in the previous numbers."""
        self._renumbering = Renumbering.between(before, now)
        self._has_same_numbers = self._renumbering.blocks == (Block(0, 0, len(before)),)
        self._regions_before = cache(self._changed_regions_before)
        self._after = cache(lambda earlier: earlier.then(self._renumbering) if earlier else self._renumbering)

    def spare(self, footprint: Footprint | None) -> bool:
        """Whether all that a previous footprint holds is unchanged."""
        if isinstance(footprint, PackedFootprint):
            is_elsewhere = not footprint.regions & self._regions_before(footprint.renumbering)
            if is_elsewhere:
                return footprint.reads.isdisjoint(self.changed.reads)
        return footprint is not None and not footprint.meets(self.changed)

    def carried(self, footprint: Footprint | None) -> Footprint | None:
        """A previous footprint in the current numbers, or None if some of it has changed."""
        return self.renumbered(footprint) if footprint and self.spare(footprint) else None

    def renumbered(self, footprint: Footprint) -> Footprint:
        """A previous footprint in the current numbers, less the units that have gone."""
        if self._has_same_numbers:
            return footprint
        if isinstance(footprint, PackedFootprint):
            renumbering = self._after(footprint.renumbering)
            if len(renumbering.blocks) <= _MOST_BLOCKS:
                return PackedFootprint(footprint.text, footprint.regions, renumbering, footprint.reads)
        return Footprint(self._renumbering.applied_to(footprint.code), footprint.reads)

    def _changed_regions_before(self, earlier: Renumbering | None) -> int:
        return regions_of(earlier.backwards().applied_to(self.changed.code) if earlier else self.changed.code)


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
