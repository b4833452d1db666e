"""Which tests an edit has affected, by their footprints in the dry runs before and after it.

- A test is edited if something that it ran or read has changed.
- A test is diverted if it is not edited, and yet runs or reads something new. An addition can do
  that through scanning, dispatch or a search for a file, though no old code names it.
- A test is downstream if an affected test before it may leave it something else than it did.

Nothing here starts a process or reads a file.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from mutaflow.core.changes import Changes
from mutaflow.core.packing import Renumbering
from mutaflow.core.reads import is_a_variable
from mutaflow.core.snapshot import Recording, Snapshot
from mutaflow.languages.runner import OUTSIDE_TESTS
from mutaflow.model.footprints import FOLDER, NOTHING, PLACE, Footprint, bits_of, numbers_in, union
from mutaflow.model.mutants import Test
from mutaflow.model.program import closure


def tests_by_group(tests: Mapping[str, Test]) -> Mapping[str, frozenset[str]]:
    members = defaultdict(set)
    for key, test in tests.items():
        members[group_of(test)].add(key)
    return {group: frozenset(keys) for group, keys in members.items()}


def group_of(test: Test) -> str:
    return test.group or test.key


def edited_tests(tests: Mapping[str, Test], recording: Recording, changes: Changes) -> set[str]:
    """The previous tests that ran or read something that has changed, as did their set-up."""
    clean = recording.clean
    return {
        key
        for key, test in tests.items()
        if not changes.spare(clean.get(key)) or not changes.spare(clean.get(test.group, NOTHING))
    }


class AffectedTests:
    """The current tests, sorted by what the edit has done to them."""

    def __init__(self, previous: Snapshot, current: Snapshot, changes: Changes) -> None:
        """Both snapshots must have a recording."""
        assert previous.recording and current.recording
        self._previous, self._current = previous, current
        self._before, self._now = previous.recording, current.recording
        self._changes = changes
        self.new = frozenset(current.tests.keys() - previous.tests.keys())
        edited = edited_tests(previous.tests, self._before, changes)
        self.edited = frozenset(edited.intersection(current.tests))
        self.diverted = self._diverted() - self.edited - self.new
        self.all = self.new | self.edited | self.diverted

    @cached_property
    def downstream(self) -> frozenset[str]:
        """The tests that follow an affected test of their group which writes, or used to.

        What a test runs itself does not count for it, such as a hook that resets everything.
        """
        before, now, found = self._before, self._now, set()
        wrote, writes = _writers(before), _writers(now)
        left: dict[str, int] = defaultdict(int)
        for key, test in self._current.tests.items() if wrote or writes else ():
            group, ran = group_of(test), now.clean.get(key, NOTHING)
            if left[group] & ~ran.code:
                found.add(key)
            if key in self.all:
                used_to = self._changes.renumbered(Footprint(before.clean.get(key, NOTHING).code & wrote))
                left[group] |= ran.code & writes | used_to.code
            if key in self.new and group in self._whole_before:  # its suite may have a set-up of its own
                known = self._changes.renumbered(self._whole_before[group])
                left[group] |= (now.clean.get(group, NOTHING) - known).code & writes
        return frozenset(found.union(self._after_new_assignments()))

    def may_see_state_of(self, groups: Collection[str]) -> bool:
        """Whether an affected test uses some state that these groups use too.

        It may then notice what a mutant left there, though it never runs the mutated code.
        """
        shared = self._users_of_affected_state
        return bool(shared) and any(shared & self._whole_now.get(group, NOTHING).code for group in groups)

    def may_lead_to_an_addition(self, footprint: Footprint, groups: Iterable[str]) -> bool:
        """Whether a footprint of these groups has code that now runs an addition, though they are not diverted.

        A mutant may have taken them off their usual path, and the dry run of another test may show that.
        Or they may share what a new or edited test sets up, such as an application that starts only once.
        """
        memos = self._memos_with_additions
        if not (memos or self._beside_additions):
            return False
        code = footprint.code
        off_the_path = code & self._beside_additions
        for group in groups:
            if code & memos.get(self._sharing_memos(group), 0):
                return True
            off_the_path &= ~self._whole_before.get(group, NOTHING).code
        return bool(off_the_path)

    def _after_new_assignments(self) -> Iterator[str]:
        """The tests that use state which a new test before them in their group assigns.

        To fill a memo that an old test used to fill does not count.
        """
        tests, clean, units = self._current.tests, self._now.clean, list(self._now.units.values())
        assigning = bits_of(number for number, unit in enumerate(units) if unit.assigns) if self.new else 0
        left: dict[str, int] = defaultdict(int)
        for key, test in tests.items() if assigning else ():
            group, ran = group_of(test), clean.get(key, NOTHING).code
            if key in self.new and group in self._whole_before:
                known = self._changes.renumbered(self._whole_before[group]).code
                moved = known & ~self._ran_now(self._members[group] - self.new)
                left[group] |= ran & assigning & ~moved
            elif setters := left[group] & ~ran:
                assigned = {name for number in numbers_in(setters) for name in units[number].assigns}
                if assigned & _state_of([key], tests, self._now):
                    yield key

    def _diverted(self) -> frozenset[str]:
        before, now, renumbered = self._before, self._now, self._changes.renumbered
        global_set_up = now.clean.get(OUTSIDE_TESTS, NOTHING) | now.shared
        ran = union([*before.clean.values(), before.shared])
        everything_before = renumbered(ran | _assemblies_of(ran, before))
        if self._has_gained(global_set_up, everything_before, is_excused=bool(self.new)):
            return frozenset(self._current.tests)

        diverted: set[str] = set()
        for group, tests in self._members.items():
            if group not in self._whole_before:
                continue
            # Which test of a group fills a memo depends on their order, so the whole group counts.
            known = renumbered(self._whole_before[group] | before.clean.get(OUTSIDE_TESTS, NOTHING))
            known |= self._memos_that_moved
            set_up, has_new_tests = now.clean.get(group, NOTHING), not self.new.isdisjoint(tests)
            if self._has_gained(set_up, known, is_excused=has_new_tests) or self._lost_an_import(group):
                diverted |= tests
            for key in tests:
                if key not in now.clean or self._has_gained(now.clean[key], known):
                    diverted.add(key)
        return frozenset(diverted)

    def _has_gained(self, now: Footprint, before: Footprint, *, is_excused: bool = False) -> bool:
        """`is_excused` says that new tests account for some of it, such as their data or a suite."""
        code, reads = now.code & ~before.code & self._acting, now.reads - before.reads
        if is_excused:
            code &= ~self._beside_new_tests | self._hooks
            reads &= self._read_without_new_tests
        return bool(code) or any(map(self._is_new_content, reads))

    def _ran_now(self, names: Iterable[str]) -> int:
        return union(self._now.clean.get(name, NOTHING) for name in names).code

    def _sharing_memos(self, group: str) -> str:
        """A name for the tests of which only the first is seen to fill a memo."""
        return OUTSIDE_TESTS if self._now.hides_memos else group

    def _is_new_content(self, read: str) -> bool:
        is_only_a_look = is_a_variable(read) or read.startswith((PLACE, FOLDER))
        return not is_only_a_look and read not in self._previous.reads

    def _lost_an_import(self, group: str) -> bool:
        """Whether a part has gone from some `order`, and code that used to act has gone with it."""
        set_up = self._before.clean.get(group, NOTHING)
        if not set_up.code & self._shortened:
            return False
        lost = self._changes.renumbered(set_up).code & ~self._whole_now[group].code
        return bool(lost & self._acting)

    @cached_property
    def _memos_that_moved(self) -> Footprint:
        """The code that some group no longer runs, where only the first to need a memo is seen to fill it.

        Another group may run it now, since some frameworks shuffle the groups.
        """
        if not self._now.hides_memos:
            return NOTHING
        renumbered, now = self._changes.renumbered, self._whole_now
        lost = (renumbered(ran) - now.get(group, NOTHING) for group, ran in self._whole_before.items())
        return Footprint(union(lost).code)

    @cached_property
    def _acting(self) -> int:
        return bits_of(number for number, unit in enumerate(self._now.units.values()) if unit.acts)

    @cached_property
    def _hooks(self) -> int:
        """The units that a framework calls for their attributes, apart from the new tests themselves."""
        marked = bits_of(number for number, unit in enumerate(self._now.units.values()) if unit.is_marked)
        return marked & ~self._ran_now(self.new)

    @cached_property
    def _read_without_new_tests(self) -> frozenset[str]:
        """What the groups that have no new test read. No new test accounts for that."""
        groups = (group for group, tests in self._members.items() if self.new.isdisjoint(tests))
        return union(self._whole_now[group] for group in groups).reads

    @cached_property
    def _added(self) -> int:
        before, now = self._before.units, self._now.units
        return self._acting & bits_of(number for number, name in enumerate(now) if name not in before)

    @cached_property
    def _memos_with_additions(self) -> Mapping[str, int]:
        """By `_sharing_memos`, the previous units that only new or edited tests run now, along with an addition.

        An addition beside an edit or a new test is taken for a part of that.
        """
        before, now = self._before, self._now
        if not self._added:
            return {}
        edited_files = {before.units[name].file for name in self._changes.units} - {""}
        apart = bits_of(number for number, unit in enumerate(now.units.values()) if unit.file not in edited_files)
        additions = self._added & apart & ~self._beside_new_tests
        adding = {key for key in self.new | self.edited if now.clean.get(key, NOTHING).code & additions}

        sharing = defaultdict(list)
        for group in self._members if adding else ():
            sharing[self._sharing_memos(group)].append(group)
        back, memos = Renumbering.between(now.units, before.units), {}
        for name, groups in sharing.items():
            keys = {key for group in groups for key in self._members[group]}
            if alone := self._ran_now(keys & adding) & ~self._ran_now([*groups, *keys - adding]):
                usual = union(self._whole_before.get(group, NOTHING) for group in groups)
                memos[name] = back.applied_to(alone) & usual.code
        return memos

    @cached_property
    def _beside_additions(self) -> int:
        """The previous units of the tests that are diverted, or are edited and run a new unit."""
        before, now = self._before, self._now
        with_additions = (key for key in self.edited if now.clean.get(key, NOTHING).code & self._added)
        ran = union(before.clean.get(key, NOTHING) for key in (*self.diverted, *with_additions))
        return ran.code & ~before.clean.get(OUTSIDE_TESTS, NOTHING).code

    @cached_property
    def _shortened(self) -> int:
        """The previous units whose `order` has lost a part."""
        now = self._now.units
        return bits_of(
            number
            for number, (name, unit) in enumerate(self._before.units.items())
            if unit.order and name in now and not set(unit.order) <= set(now[name].order)
        )

    @cached_property
    def _beside_new_tests(self) -> int:
        """The units in the files of the new tests. A runner may not say which files those are."""
        units, tests = list(self._now.units.items()), self._current.tests
        files = {tests[key].file for key in self.new}
        unplaced = (self._now.clean.get(key, NOTHING) for key in self.new if not tests[key].file)
        ran = (units[number] for number in numbers_in(union(unplaced).code))
        files.update(unit.file for name, unit in ran if unit.is_marked and name not in self._before.units)
        files -= {"", *self._current.state.sources}
        return bits_of(number for number, (_, unit) in enumerate(units) if unit.file in files)

    @cached_property
    def _users_of_affected_state(self) -> int:
        """The units that use some state which an affected test uses, or which an edited or lost one used.

        A new test that reads a memo is seen to reach the code behind it, unless memos are hidden.
        So a new test counts only for the state that some code assigns.
        """
        units, before, now = self._now.units.values(), self._previous.tests, self._current.tests
        state = _state_of(self.all if self._now.hides_memos else self.all - self.new, now, self._now)
        state |= _state_of(self.edited.union(before.keys() - now.keys()), before, self._before)
        assigned = {name for unit in units for name in unit.assigns}
        state |= assigned & _state_of(self.new, now, self._now)
        return bits_of(number for number, unit in enumerate(units) if not state.isdisjoint(unit.state))

    @cached_property
    def _members(self) -> Mapping[str, frozenset[str]]:
        return tests_by_group(self._current.tests)

    @cached_property
    def _whole_before(self) -> Mapping[str, Footprint]:
        return _of_whole_groups(self._previous.tests, self._before)

    @cached_property
    def _whole_now(self) -> Mapping[str, Footprint]:
        return _of_whole_groups(self._current.tests, self._now)


def _assemblies_of(ran: Footprint, recording: Recording) -> Footprint:
    """The units that this code needs and that lie in no file.

    A dry run that leaves out every test still loads their assemblies, which is nothing new.
    """
    units = recording.units
    if all(unit.file for unit in units.values()):
        return NOTHING
    names = list(units)
    needed = closure(map(names.__getitem__, numbers_in(ran.code)), lambda name: units.keys() & units[name].needs)
    return Footprint(bits_of(number for number, name in enumerate(names) if name in needed and not units[name].file))


def _writers(recording: Recording) -> int:
    return bits_of(number for number, unit in enumerate(recording.units.values()) if unit.writes)


def _state_of(keys: Collection[str], tests: Mapping[str, Test], recording: Recording) -> set[str]:
    """The state that these tests and their set-up use."""
    units, groups = list(recording.units.values()), {tests[key].group for key in keys} - {OUTSIDE_TESTS}
    ran = union(recording.clean.get(name, NOTHING) for name in (*keys, *groups))
    return {name for number in numbers_in(ran.code) for name in units[number].state}


def _of_whole_groups(tests: Mapping[str, Test], recording: Recording) -> dict[str, Footprint]:
    return {
        group: union(recording.clean.get(name, NOTHING) for name in (group, *keys))
        for group, keys in tests_by_group(tests).items()
    }
