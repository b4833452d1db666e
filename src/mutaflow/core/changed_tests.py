"""Which tests of the merge base a diff has changed, by the dry runs on both sides.

A test counts as changed in these cases:

1. It has gone, or no longer runs.
2. It or its set-up ran changed code, or read changed data.
3. It is diverted, as by a new mock or a new set-up file.
4. It no longer reaches a mutant, and no edit to the code under test explains that.

The code under test is left out of the comparison, since its own mutants judge an edit to it.
Settings and packages count only by these effects. Otherwise each upgrade would cost a full run.
Where nothing is recorded, every test counts.

Nothing here starts a process or reads a file.
"""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, cached_property

from mutaflow.core.affected_tests import AffectedTests, edited_tests, group_of
from mutaflow.core.changes import Changes
from mutaflow.core.impact import groups_that_reach
from mutaflow.core.reads import is_a_variable
from mutaflow.core.snapshot import Record, Recording, Snapshot
from mutaflow.languages.runner import OUTSIDE_TESTS
from mutaflow.model.footprints import FILE, FOLDER, NOTHING, PLACE, Footprint, Unit, bits_of, numbers_in
from mutaflow.model.mutants import Coverage
from mutaflow.model.program import closure

Pair = tuple[Record, Record]
"""One mutant, at the merge base and now."""

_LEFT_OUT = Unit("", acts=False)


@dataclass(frozen=True)
class ChangedTests:
    """One target at the merge base and now, and what differs between the two."""

    before: Snapshot
    now: Snapshot
    pairs: Sequence[Pair]
    """The mutants that both sides have."""
    left_out: Set[str]
    """The files of the code under test and of the settings, on either side."""
    data: Collection[str]
    """The files of the diff that are neither code, nor settings, nor inputs of the build."""
    stale_reads: Set[str]
    """The reads of the merge base that are different in the current tree."""

    @cached_property
    def keys(self) -> frozenset[str]:
        """The changed ones among the tests of the merge base."""
        tests, before, now = self.before.tests, self.before.recording, self.now.recording
        if not (before and now):
            return frozenset(tests)

        earlier, later = self._narrowed(before), self._narrowed(now)
        gone = dict.fromkeys(self._units_left_out - now.units.keys(), _LEFT_OUT)
        changes = Changes(earlier.units, {**later.units, **gone}, self._changed_reads)
        sides = replace(self.before, recording=earlier), replace(self.now, recording=later)
        affected = AffectedTests(*sides, changes)
        return frozenset().union(
            tests.keys() - self.now.tests.keys(),
            affected.edited,
            affected.diverted,
            self._with_a_changed_start(earlier, changes),
            self._falling_short - edited_tests(tests, before, Changes(before.units, now.units)),
        )

    def in_question(self) -> list[Pair]:
        """The mutants that a changed test reached, or that some test no longer reaches."""
        tests = self.before.tests
        groups = {group_of(tests[key]) for key in self.keys}

        @cache
        def was_reached(coverage: Coverage) -> bool:
            if coverage.every_test:
                return not groups.isdisjoint(groups_that_reach(coverage, tests))
            return not self.keys.isdisjoint(coverage.tests)

        return [pair for pair in self.pairs if was_reached(pair[0].coverage) or self._lost_by(pair)]

    def _with_a_changed_start(self, before: Recording, changes: Changes) -> Collection[str]:
        """The tests that rest on something changed which ran outside any class or file.

        Test files may be loaded there. So a unit counts for the tests that run its file, and for
        all if none does, as with a global set-up.
        """
        tests, start = self.before.tests, before.shared | before.clean.get(OUTSIDE_TESTS, NOTHING)
        if not start.reads.isdisjoint(changes.changed.reads):
            return tests
        files = [unit.file for unit in before.units.values()]
        found: list[str] = []
        for file in {files[number] for number in numbers_in(start.code & changes.changed.code)} - {""}:
            own = bits_of(number for number, other in enumerate(files) if other == file)
            found += [key for key in tests if before.clean.get(key, NOTHING).code & own] or tests
        return found

    @cached_property
    def _falling_short(self) -> frozenset[str]:
        return frozenset[str]().union(*map(self._lost_by, self.pairs))

    def _lost_by(self, pair: Pair) -> frozenset[str]:
        """The tests that no longer reach a mutant."""
        before, now = (record.coverage for record in pair)
        if before == now or (now.every_test and now.groups is None):
            return frozenset()
        tests = self.before.tests
        lost = set(before.tests - now.tests)
        if before.every_test:
            groups = groups_that_reach(before, tests) - groups_that_reach(now, self.now.tests)
            lost.update(key for key, test in tests.items() if group_of(test) in groups)
        still = now.groups or () if now.every_test else ()
        return frozenset(key for key in lost & tests.keys() if tests[key].group not in still)

    # What is compared

    def _narrowed(self, recording: Recording) -> Recording:
        """A recording without the code under test, the settings and the packages."""
        units = {**recording.units}
        units |= dict.fromkeys(self._units_left_out & units.keys(), _LEFT_OUT)
        counts = cache(self._counts)
        clean = {
            name: Footprint(footprint.code, frozenset(filter(counts, footprint.reads)))
            for name, footprint in recording.clean.items()
        }
        data = recording.shared.reads.intersection(FILE + path for path in self.data)
        return replace(recording, units=units, clean=clean, shared=Footprint(recording.shared.code, data))

    @cached_property
    def _units_left_out(self) -> set[str]:
        sides = (self.before.recording, self.now.recording)
        return set[str]().union(*(_units_of(self.left_out, side.units) for side in sides if side))

    def _counts(self, read: str) -> bool:
        """Whether a read may be of data. A language's own may be a build's copy of some."""
        if read.startswith(FILE):
            return read.removeprefix(FILE) not in self.left_out
        return read.startswith((PLACE, FOLDER)) or (bool(self.data) and not is_a_variable(read))

    @cached_property
    def _changed_reads(self) -> Set[str]:
        """Only a session can hash a language's own reads, so the two snapshots' hashes are compared."""
        before, now = self.before.reads, self.now.reads
        return self.stale_reads | {read for read in before if now.get(read, before[read]) != before[read]}


def _units_of(files: Collection[str], units: Mapping[str, Unit]) -> set[str]:
    """The units of these files, and those of no file that they need, as C#'s types are."""

    def needed_by(name: str) -> list[str]:
        return [other for other in units[name].needs if other in units and not units[other].file]

    return closure((name for name, unit in units.items() if unit.file in files), needed_by)
