import random

import pytest

from mutaflow.core.changes import Changes
from mutaflow.core.packing import PackedFootprint
from mutaflow.model.footprints import Footprint, Unit, bits_of, numbers_in

TYPE = Unit("type", members=("a", "b"), order=("x", "y"))


@pytest.mark.parametrize(
    ("now", "is_changed"),
    [
        (TYPE._replace(file="moved", line=9), False),
        (TYPE._replace(members=("b", "a", "new")), False),
        (TYPE._replace(order=("new", "y")), False),
        (TYPE._replace(hash="edited"), True),
        (TYPE._replace(members=("a", "new")), True),
        (TYPE._replace(order=("y", "new", "x")), True),
        (None, True),
    ],
)
def test_a_unit_changes_with_its_hash_a_lost_member_or_its_order_and_takes_its_users_along(now, is_changed):
    others = {"method": Unit("", needs=("type",)), "caller": Unit("", needs=("method", "caller")), "idle": Unit("")}
    changes = Changes({"type": TYPE, **others}, {**others, "type": now} if now else others)
    assert changes.units == ({"type", "method", "caller"} if is_changed else set())


def test_a_renumbered_footprint_names_the_same_units():
    chance = random.Random(0)
    for _ in range(200):
        before = [f"u{n}" for n in range(40)]
        now = [name for name in before if chance.random() < 0.9]
        for extra in range(3):
            now.insert(chance.randrange(len(now)), f"new{extra}")
        now.append(now.pop(chance.randrange(len(now))))
        ran = chance.sample(range(40), 10)
        changes = Changes(dict.fromkeys(before, TYPE), dict.fromkeys(now, TYPE))
        renumbered = changes.renumbered(Footprint(bits_of(ran)))
        assert {now[number] for number in numbers_in(renumbered.code)} == {before[number] for number in ran} & {*now}


def test_a_packed_footprint_meets_the_same_edits_and_names_the_same_units_over_a_long_history():
    chance, names = random.Random(0), [f"u{n}" for n in range(2200)]
    ran = {*names[1020:1028], names[-1]}
    footprint = PackedFootprint.of(Footprint(bits_of(map(names.index, ran))))
    spared, stayed_packed = set(), set()
    for step in range(40):
        before, edited = dict.fromkeys(names, TYPE), chance.choice([*sorted(ran), *names[::200]])
        gone = names.pop(chance.randrange(len(names)))
        names.insert(chance.randrange(len(names)), f"new{step}")
        changes = Changes(before, {name: Unit("edited") if name == edited else TYPE for name in names})
        assert changes.spare(footprint) == ran.isdisjoint({edited, gone})
        spared.add(changes.spare(footprint))
        renumbered = changes.renumbered(footprint)
        stayed_packed.add(isinstance(renumbered, PackedFootprint))
        footprint, ran = PackedFootprint.of(renumbered), ran - {gone}
        assert {names[number] for number in numbers_in(footprint.code)} == ran
    assert spared == stayed_packed == {True, False}
