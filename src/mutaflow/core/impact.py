"""The impact rule: which verdicts of a previous snapshot still hold after an edit.

A deterministic run depends only on the code that it executed and on what it read. A verdict's
footprint is the record of that, with the mutant on. So the verdict holds while the mutant's site
and all of its footprint are unchanged, and the right tests would still run in the same way.

- A kill needs its killer, which must be unaffected and must still reach the mutant.
- A survivor needs that no new or affected test reaches it, or shares state with one that does.

The rule is applied once a session has discovered the current mutants, and run the tests with none.
Nothing here starts a process or reads a file.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from functools import cache, cached_property

from mutaflow.core.affected_tests import AffectedTests, group_of, tests_by_group
from mutaflow.core.changes import Changes
from mutaflow.core.snapshot import Key, Record, Snapshot
from mutaflow.model.footprints import Footprint, bits_of
from mutaflow.model.mutants import Coverage, MutantRun, Status, Test, Verdict


class ImpactRule:
    """Compares the current snapshot with a previous one, which must have the same context."""

    def __init__(self, previous: Snapshot, current: Snapshot, stale_reads: Set[str]) -> None:
        self.previous = previous
        self._current = current
        self._is_same_state = previous.state == current.state and not stale_reads
        before, now = previous.recording, current.recording
        self.changes = Changes(before.units if before else {}, now.units if now else {}, stale_reads)
        self.shared = self.changes.carried(before.shared) if before and now else None
        """What every kept verdict rests on. It is None if footprints can vouch for no verdict."""
        self._groups_before = cache(lambda coverage: groups_that_reach(coverage, previous.tests))
        self._groups_now = cache(lambda coverage: groups_that_reach(coverage, current.tests))
        self._has_no_new_chance = cache(self._gives_no_new_chance)

    @cached_property
    def tests(self) -> AffectedTests:
        """Ask only if `shared` is not None."""
        return AffectedTests(self.previous, self._current, self.changes)

    def kept(self, record: Record) -> Verdict | None:
        """The previous verdict of a current mutant, if a run from scratch would reach it again."""
        earlier = self._at_the_same_site(record)
        if not earlier or not earlier.verdict:
            return None
        if record.verdict:  # the discovery has settled it
            return earlier.verdict if earlier.status is record.status else None
        if not self.still_holds(earlier, record.coverage):
            return None
        verdict = earlier.verdict
        footprint = verdict.footprint if self.shared else None
        footprint = footprint and self.changes.renumbered(footprint)  # none of it has changed
        return verdict if footprint is verdict.footprint else replace(verdict, footprint=footprint)

    def still_holds(self, earlier: Record, coverage: Coverage) -> bool:
        """Whether the verdict of a mutant whose site is unchanged holds for its current tests."""
        verdict = earlier.verdict
        if not verdict or not earlier.coverage or verdict.status is Status.IGNORED:
            return False
        if self._is_same_state:
            return True
        if not (self.shared and verdict.footprint and self.changes.spare(verdict.footprint)):
            return False
        if self.tests.may_lead_to_an_addition(verdict.footprint, self._groups_that_ran(earlier)):
            return False
        if verdict.status is Status.SURVIVED:
            return self._has_no_new_chance(earlier.coverage, coverage)
        return self._would_fail_again(verdict.killed_by, earlier.coverage, coverage)

    def run_for(self, record: Record) -> MutantRun:
        """The request to test a mutant, with what is known about where to begin and what to spare."""
        same = self._at_the_same_site(record)
        earlier = same or self._by_key.get(record.key)
        if not earlier or not earlier.verdict:
            return MutantRun(record.mutant, record.coverage)
        first = tuple(key for key in earlier.verdict.killed_by if key in self._current.tests)
        request = MutantRun(record.mutant, record.coverage, first)

        # A survivor's unaffected groups would pass again, unless shared code has changed.
        footprint = earlier.verdict.footprint
        if not (same and self.shared and footprint) or same.status is not Status.SURVIVED:
            return request
        if footprint.meets(self._changed_outside_test_files) or self.tests.diverted:
            return request
        if self.tests.may_lead_to_an_addition(footprint, self._groups_that_ran(same)):
            return request
        groups = self._groups_before(same.coverage) - self._affected_groups
        if self.tests.may_see_state_of(self._groups_now(record.coverage)):
            return request
        passed = frozenset[str]().union(*(self._members.get(group, ()) for group in groups))
        rests_on = self.changes.renumbered(footprint - self.changes.changed)
        return replace(request, passed=passed, footprint_of_passed=rests_on)

    def with_what_is_shared(self, current: Snapshot) -> Snapshot:
        """The snapshot, which must go on watching what the kept verdicts rest on in common."""
        if self._is_same_state:
            current = replace(current, reads={**self.previous.reads, **current.reads})
        if not (current.recording and self.shared):
            return current
        recording = replace(current.recording, shared=current.recording.shared | self.shared)
        return replace(current, recording=recording)

    def _groups_that_ran(self, earlier: Record) -> Iterator[str]:
        """The groups in a verdict's footprint: its killer's, or else all that reached it."""
        tests = self.previous.tests
        killers = tests.keys() & earlier.verdict.killed_by if earlier.verdict else set()
        yield from [group_of(tests[key]) for key in killers] or self._groups_before(earlier.coverage)

    def _gives_no_new_chance(self, before: Coverage, now: Coverage) -> bool:
        """Whether the tests that could kill a survivor are those that it has passed."""
        groups = self._groups_now(now)
        return (
            groups <= self._groups_before(before)
            and groups.isdisjoint(self._affected_groups)
            and not self.tests.may_see_state_of(groups)
        )

    def _would_fail_again(self, killers: tuple[str, ...], before: Coverage, now: Coverage) -> bool:
        tests = self._current.tests
        for killer in killers:
            if killer not in tests or killer in self.tests.all or killer in self.tests.downstream:
                return False
            if group_of(tests[killer]) in self._diverted_groups:
                return False
        reaching = [key for key in killers if _reaches(tests[key], before)]
        if reaching:
            return all(_reaches(tests[key], now) for key in reaching)

        # The failure came outside any test, or through state that other tests left.
        groups = self._groups_before(before)
        still_reach_it = groups <= self._groups_now(now) and before.tests <= now.tests
        return still_reach_it and groups.isdisjoint(self._diverted_groups)

    def _at_the_same_site(self, record: Record) -> Record | None:
        """The same mutant before: in the same file, or else in the one file that has gone."""
        moved = self._of_deleted_files.get(record.site)
        return self._by_site.get((record.mutant.file, record.site), moved)

    @cached_property
    def _by_site(self) -> Mapping[tuple[str, str], Record]:
        return {(record.mutant.file, record.site): record for record in self.previous.records}

    @cached_property
    def _by_key(self) -> Mapping[Key, Record]:
        return {record.key: record for record in self.previous.records}

    @cached_property
    def _of_deleted_files(self) -> Mapping[str, Record]:
        """By site, the mutants whose files have gone. Of two at one site, neither can be followed."""
        existing = self._current.state.code
        gone = [record for record in self.previous.records if record.mutant.file not in existing]
        counts = Counter(record.site for record in gone)
        return {record.site: record for record in gone if counts[record.site] == 1}

    @cached_property
    def _members(self) -> Mapping[str, frozenset[str]]:
        return tests_by_group(self._current.tests)

    @cached_property
    def _affected_groups(self) -> frozenset[str]:
        """The groups that hold an affected test, or have lost a test."""
        before, now = self.previous.tests, self._current.tests
        gone = (before[key] for key in before.keys() - now.keys())
        return frozenset(map(group_of, [*gone, *(now[key] for key in self.tests.all)]))

    @cached_property
    def _diverted_groups(self) -> frozenset[str]:
        return frozenset(group_of(self._current.tests[key]) for key in self.tests.diverted)

    @cached_property
    def _changed_outside_test_files(self) -> Footprint:
        """All that has changed, apart from the code in files that hold only affected groups."""
        tests, affected = self.previous.tests.values(), self._affected_groups
        files = {test.file for test in tests if group_of(test) in affected}
        files -= {test.file for test in tests if group_of(test) not in affected}
        files -= set(self.previous.state.sources)
        units = self.previous.recording.units.values() if self.previous.recording else ()
        own = bits_of(number for number, unit in enumerate(units) if unit.file in files)
        return self.changes.changed - Footprint(own)


def groups_that_reach(coverage: Coverage, tests: Mapping[str, Test]) -> frozenset[str]:
    """The classes or files that reach a mutant."""
    if coverage.every_test and coverage.groups is None:
        return frozenset(map(group_of, tests.values()))
    covering = frozenset(group_of(tests[key]) for key in coverage.tests if key in tests)
    return covering.union(coverage.groups or ())


def _reaches(test: Test, coverage: Coverage) -> bool:
    is_in_its_groups = coverage.groups is None or test.group in coverage.groups
    return test.key in coverage.tests or (coverage.every_test and is_in_its_groups)
