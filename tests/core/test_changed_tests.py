"""Which tests a diff has changed, by footprints of kinds that the toy engine does not record."""

from dataclasses import replace

import pytest
from core.snapshots import from_scratch

from mutaflow.core.changed_tests import ChangedTests
from mutaflow.model.footprints import Footprint, Unit
from mutaflow.model.mutants import Coverage

FILES = {
    "lib.toy": "def a():\n    return 1\n\ndef b():\n    return 2\n",
    "a.toy": "def test_a():\n    assert a() == 1\n",
    "b.toy": "def test_b():\n    assert b() == 2\n",
}
BOTH = {"test_a", "test_b"}


@pytest.fixture
def base(tmp_path):
    _, snapshot = from_scratch(tmp_path / "base", FILES)
    return replace(snapshot, tests={key: replace(test, group=test.file) for key, test in snapshot.tests.items()})


def having(snapshot, place, unit=None, reads=None):
    """The snapshot with one more unit, or more reads, in a test's footprint or in the shared one."""
    recording, reads = snapshot.recording, reads or {}
    more = Footprint(bool(unit) << len(recording.units), frozenset(reads))
    recording = replace(recording, units={**recording.units, "more": unit or Unit("")})
    if place == "shared":
        recording = replace(recording, shared=recording.shared | more)
    else:
        clean = recording.clean.get(place, Footprint()) | more
        recording = replace(recording, clean={**recording.clean, place: clean})
    return replace(snapshot, recording=recording, reads={**snapshot.reads, **reads})


def compared(before, now, data=()):
    pairs = list(zip(before.records, now.records, strict=True))
    return ChangedTests(before, now, pairs, {"lib.toy", "config.toy"}, data, set())


@pytest.mark.parametrize("place", ["shared", ""])
@pytest.mark.parametrize(("file", "expected"), [("start.toy", BOTH), ("a.toy", {"test_a"}), ("config.toy", set())])
def test_code_that_ran_outside_the_tests_counts_for_those_of_its_file_or_else_for_all(base, place, file, expected):
    assert compared(*(having(base, place, Unit(hashed, file=file)) for hashed in "12")).keys == expected


@pytest.mark.parametrize(
    ("place", "read", "data", "expected"),
    [
        ("test_a", "built:bin/rows.txt", ["rows.txt"], {"test_a"}),
        ("test_a", "package:lodash", [], set()),
        ("test_a", "file:lib.toy", ["rows.txt"], set()),
        ("test_a", "environment", ["rows.txt"], set()),
        ("shared", "file:rows.txt", ["rows.txt"], BOTH),
        ("shared", "package:vitest", ["rows.txt"], set()),
    ],
)
def test_a_changed_read_counts_if_it_may_be_of_data(base, place, read, data, expected):
    assert compared(*(having(base, place, reads={read: hashed}) for hashed in "12"), data).keys == expected


@pytest.mark.parametrize(("user", "expected"), [("a", set()), ("test_a", {"test_a"})])
def test_a_type_of_no_file_is_under_test_if_a_source_needs_it(base, user, expected):
    units = {**base.recording.units}
    units[user] = units[user]._replace(needs=("more",))
    base = replace(base, recording=replace(base.recording, units=units))
    assert compared(*(having(base, "test_a", Unit(hashed)) for hashed in "12")).keys == expected


@pytest.mark.parametrize(("groups", "count"), [(None, 2), (frozenset({"a.toy"}), 2), (frozenset({"b.toy"}), 1)])
def test_a_static_mutant_is_in_question_unless_only_other_groups_reach_it(base, groups, count):
    static = base.records[1]._replace(coverage=Coverage(every_test=True, groups=groups))
    base = replace(base, records=[base.records[0], static])
    sides = (having(base, "test_a", Unit(hashed, file="a.toy")) for hashed in "12")
    assert len(compared(*sides).in_question()) == count


@pytest.mark.parametrize(("hashed", "expected"), [("1", {"test_a"}), ("2", set())])
def test_a_mutant_that_a_test_has_lost_is_in_question_even_if_an_edited_source_explains_it(base, hashed, expected):
    lost = replace(base, records=[base.records[0]._replace(coverage=Coverage()), base.records[1]])
    sides = (having(side, "test_a", Unit(each, file="lib.toy")) for side, each in [(base, "1"), (lost, hashed)])
    changes = compared(*sides)
    assert (changes.keys, len(changes.in_question())) == (expected, 1)
