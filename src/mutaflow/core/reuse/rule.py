"""Which of an earlier snapshot's verdicts still hold. Both snapshots must have the same context."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

from mutaflow.core.reuse.snapshot import Key, Record, Snapshot, State
from mutaflow.model.mutants import Coverage, Status, Test, Trial, Verdict


class Rule:
    def __init__(
        self, past: Snapshot, state: State, fingerprints: Mapping[str, str], tests: Mapping[str, Test] | None = None
    ) -> None:
        """`state`, `fingerprints` and `tests` are today's. Before a run, the past's tests have to do."""
        self.past = past
        self.unaffected = frozenset(key for key, value in fingerprints.items() if past.fingerprints.get(key) == value)
        self._state = state
        self._tests = frozenset(fingerprints)
        self._past_tests = frozenset(past.fingerprints)
        self._with_neighbours = _neighbourhoods(past.tests if tests is None else tests)
        self._with_past_neighbours = _neighbourhoods(past.tests)
        self._compared: dict[tuple[Coverage, Coverage], tuple[bool, bool]] = {}

    def earlier(self, key: Key) -> Record | None:
        """The same mutant in the past: in the same file, or else in the one file that has gone."""
        return self._records.get(key) or self._homeless.get(key[1])

    def kept(self, record: Record) -> Verdict | None:
        """The past's verdict, if a run from scratch would reach it again."""
        earlier = self.earlier(record.key)
        if not earlier or not earlier.verdict or earlier.reach != record.reach:
            return None
        if record.verdict:  # today's inventory settles it
            return earlier.verdict if earlier.verdict.status is record.verdict.status else None
        return self.still_holds(earlier, record.coverage)

    def still_holds(self, earlier: Record, coverage: Coverage) -> Verdict | None:
        """The verdict of a mutant whose own code is unaffected, if today's tests of it leave that standing."""
        verdict = earlier.verdict
        if not verdict or not earlier.coverage or verdict.status is Status.IGNORED:
            return None
        if verdict.status is Status.KILLED and verdict.killed_by and _killer_reached_it(earlier):
            killers = tuple(key for key in verdict.killed_by if key in self.unaffected)
            if killers != verdict.killed_by:
                return replace(verdict, killed_by=killers) if killers else None
            return verdict
        none_new, none_gone = self._compare(earlier.coverage, coverage)
        if verdict.status is Status.KILLED and not self.unaffected.issuperset(verdict.killed_by):
            return None
        return verdict if none_new and (none_gone or verdict.status is Status.SURVIVED) else None

    def trial(self, record: Record) -> Trial:
        """A request to test the mutant, with what the past can say about where to begin and what to spare."""
        earlier = self.earlier(record.key)
        if not earlier or not earlier.verdict:
            return Trial(record.mutant, record.coverage)
        known = earlier.verdict.status is Status.SURVIVED and earlier.reach == record.reach
        met = self.unaffected if earlier.coverage.every_test else self._with_past_neighbours(earlier.coverage.tests)
        passed = met & self.unaffected if known else frozenset()
        first = tuple(key for key in earlier.verdict.killed_by if key in self._tests)
        looped = earlier.verdict.status is Status.TIMEOUT
        endless = looped and earlier.reach == record.reach and self.unaffected.issuperset(earlier.verdict.killed_by)
        return Trial(record.mutant, record.coverage, first, passed, endless)

    def _compare(self, before: Coverage, now: Coverage) -> tuple[bool, bool]:
        """Whether no test of the classes or files that reach it is affected or new, and whether none has gone."""
        if (before, now) not in self._compared:
            ran = self._past_tests if before.every_test else self._with_past_neighbours(before.tests)
            runs = self._tests if now.every_test else self._with_neighbours(now.tests)
            self._compared[before, now] = runs <= self.unaffected and runs <= ran, ran <= runs
        return self._compared[before, now]

    @cached_property
    def _records(self) -> Mapping[Key, Record]:
        return {record.key: record for record in self.past.records}

    @cached_property
    def _homeless(self) -> Mapping[str, Record]:
        records = [record for record in self.past.records if record.mutant.file not in self._state.code]
        counts = Counter(record.identity.id for record in records)
        return {record.identity.id: record for record in records if counts[record.identity.id] == 1}


def _killer_reached_it(record: Record) -> bool:
    """If it did not, the kill came through state that the covering tests left, and rests on them too."""
    killers = record.verdict.killed_by if record.verdict else ()
    return record.coverage.every_test or not record.coverage.tests.isdisjoint(killers)


def _neighbourhoods(tests: Mapping[str, Test]) -> Callable[[frozenset[str]], frozenset[str]]:
    """Gives a function that adds to some tests all others of their classes or files."""
    members: dict[str, list[str]] = defaultdict(list)
    for key, test in tests.items():
        if test.group:
            members[test.group].append(key)

    def with_neighbours(keys: frozenset[str]) -> frozenset[str]:
        groups = {tests[key].group for key in keys if key in tests}
        return keys.union(*(members.get(group, ()) for group in groups))

    return with_neighbours
