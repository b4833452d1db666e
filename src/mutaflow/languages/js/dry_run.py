"""What the runs with no mutant show: the tests, each mutant's coverage, and the suite that the policy works with."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mutaflow.core.coverage import unsteady
from mutaflow.languages.js.runners.driver import MutantHit
from mutaflow.languages.js.runners.framework import DryRunFacts, LaunchResult
from mutaflow.languages.runner import Group, Isolation, Suite, key_of
from mutaflow.model.limits import Limit
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Status, Test, Verdict

_STATIC = Verdict(Status.IGNORED, reason='Static mutant (and "ignoreStatic" was enabled)')
_LONGEST_START = 10.0


@dataclass(frozen=True)
class DryRun:
    passes: Sequence[LaunchResult]
    """One for each launch, in new processes."""
    added_lines: Mapping[str, int] = field(default_factory=dict)
    """How many lines Stryker put at the top of each file."""
    by_order: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The files that reached other mutants when they ran in the opposite order, each with those mutants."""

    @cached_property
    def memos(self) -> frozenset[str]:
        return frozenset[str]().union(*self.by_order.values())

    @cached_property
    def tests(self) -> dict[str, Test]:
        tests: dict[str, Test] = {}
        for case in (case for one in self.passes for case in one.answer.tests):
            key, line = key_of(case.file, case.name), case.line and case.line - self.added_lines.get(case.file, 0)
            tests.setdefault(key, Test(key, case.name, case.file, line, group=case.file))
        return tests

    @cached_property
    def usual(self) -> DryRunFacts:
        seconds: dict[str, float] = defaultdict(float)
        start = 0.0
        for one in self.passes:
            overhead = max(0.0, one.result.seconds - sum(case.seconds for case in one.answer.tests))
            for case in one.answer.tests:
                seconds[case.file] += case.seconds
            for file in one.answer.files:
                seconds[file] += overhead / len(one.answer.files)
            # Files that share a process all load in every run.
            start = max(start, overhead if one.answer.shares_memory else min(overhead, _LONGEST_START))
        files = [frozenset(one.answer.files) for one in self.passes]
        memory = max(one.memory for one in self.passes)
        hot = frozenset[str]().union(*(one.hot for one in self.passes))
        runs_elsewhere = not frozenset[str]().union(*files).issuperset(file for _, file, _ in self._hits)
        return DryRunFacts(self.tests, files, dict(seconds), start, memory, hot, runs_elsewhere)

    def covered(self, listed: DiscoveredMutant, *, ignores_static: bool) -> DiscoveredMutant:
        mutant = listed.mutant.id
        if listed.settled:
            return listed
        tests, is_static = frozenset(self._by_tests.get(mutant, ())), mutant in self._by_files
        is_unplaced = mutant in self._elsewhere or mutant in self.memos
        coverage = Coverage(tests, is_static or is_unplaced, is_static or mutant in self._elsewhere)
        is_ignored = ignores_static and is_static and not tests and mutant not in self._elsewhere
        return replace(listed, coverage=coverage, settled=_STATIC if is_ignored else None)

    def files_reaching(self, mutants: Collection[str]) -> set[str]:
        files = {self.tests[key].group for mutant in mutants for key in self._by_tests.get(mutant, ())}
        return files.union(*(self._by_files.get(mutant, ()) for mutant in mutants))

    def reloading_files(self, number: int, again: LaunchResult) -> set[str]:
        """The files that did in a warm run of this launch what they had done in new processes."""
        if not again.result.passed:
            return set()
        return set(again.answer.files).difference(differences(self.passes[number], again), again.answer.dirty_files)

    def suite(self, reloading: Collection[str], limit: Limit) -> Suite:
        members: dict[str, list[str]] = defaultdict(list)
        for key, test in self.tests.items():
            members[test.group].append(key)
        shares_memory = any(one.answer.shares_memory for one in self.passes)
        groups = [
            Group(
                file,
                tuple(keys),
                process=0 if shares_memory else file,
                seconds=self.usual.seconds[file],
                reloads=file in reloading,
                stands_alone=file not in self.by_order,
            )
            for file, keys in members.items()
        ]
        unplaced = self._elsewhere | self.memos
        return Suite(
            groups,
            frozenset({Isolation.NEW_PROCESS, *([Isolation.RELOADED] if reloading else [])}),
            {mutant: frozenset(files) for mutant, files in self._by_files.items() if mutant not in unplaced},
            writes_files=any(one.result.files for one in self.passes),
            limit=limit,
        )

    @cached_property
    def _by_tests(self) -> Mapping[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for mutant, file, name in self._hits:
            if file and name is not None and key_of(file, name) in self.tests:
                found[mutant].add(key_of(file, name))
        return dict(found)

    @cached_property
    def _by_files(self) -> Mapping[str, set[str]]:
        """The mutants that a file reaches outside its tests, as it loads or in a hook."""
        found: dict[str, set[str]] = defaultdict(set)
        for mutant, file, name in self._hits:
            if file in self._groups and (name is None or key_of(file, name) not in self.tests):
                found[mutant].add(file)
        return dict(found)

    @cached_property
    def _elsewhere(self) -> frozenset[str]:
        """The mutants that ran where no test file could be told, as in a child process, or in a file with no test."""
        return frozenset(mutant for mutant, file, _ in self._hits if file not in self._groups)

    @cached_property
    def _groups(self) -> frozenset[str]:
        return frozenset(test.group for test in self.tests.values())

    @property
    def _hits(self) -> list[MutantHit]:
        return [hit for one in self.passes for hit in one.hits]


def differences(first: LaunchResult, second: LaunchResult) -> dict[str, frozenset[str]]:
    """The files that reached other mutants in the second pass, each with those mutants."""
    return unsteady(_reached_by_file(first), _reached_by_file(second))


def _reached_by_file(one: LaunchResult) -> dict[str, set[str]]:
    reached: dict[str, set[str]] = {file: set() for file in one.answer.files}
    for mutant, file, _ in one.hits:
        if file in reached:
            reached[file].add(mutant)
    return reached
