"""Coverage reuse: in a slow suite, the warm host's dry run skips the classes that no edit reaches.

Their coverage is the ledger's, and their times are the last dry run's.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from mutaflow.languages.dotnet.dry_run import DryRunResult
from mutaflow.languages.dotnet.runners.results import TestResult, Usual
from mutaflow.languages.protocol import BuiltInJob, Job, KnownCoverage
from mutaflow.languages.runner import OUTSIDE_TESTS, key_of
from mutaflow.model.mutants import Discovery
from mutaflow.system import store
from mutaflow.system.files import digest
from mutaflow.system.workspace import Workspace

WORTH_SECONDS = 3.0
"""Quicker tests all run: that costs little, and shows more than the ledger can."""


@dataclass(frozen=True)
class DryRunTimes:
    """What is stored of an assembly's dry run."""

    tests: list[tuple[str, str, float]]
    """Each test's name, class and seconds in a warm process."""
    seconds: float
    memory: int
    steps: dict[str, float]
    not_reloading: list[str]
    failing_alone: list[str]
    keeps_packages: bool

    @classmethod
    def of(cls, result: DryRunResult) -> "DryRunTimes":
        tests = [(name, test.class_name, test.seconds - test.compiling) for name, test in result.tests.items()]
        usual, not_reloading = result.usual, sorted(result.not_reloading)
        reloads = not_reloading, sorted(result.failing_alone), result.keeps_packages
        return cls(tests, usual.seconds, usual.memory, dict(usual.steps), *reloads)


@dataclass(frozen=True)
class CoverageReuse:
    """What is known of the tests before a dry run. With nothing given, every test runs."""

    known: KnownCoverage = field(default_factory=KnownCoverage)
    times: Mapping[str, DryRunTimes] = field(default_factory=dict)
    """The times of each assembly."""

    def reused(self, assembly: str) -> dict[str, TestResult]:
        """The tests of each class that has no affected test. A class runs whole or not at all."""
        timed = self.times[assembly].tests if assembly in self.times else []
        unaffected = self.known.tests
        affected = {owner for name, owner, _ in timed if key_of(assembly, name) not in unaffected}
        results = {name: TestResult(owner, seconds) for name, owner, seconds in timed}
        return {name: test for name, test in results.items() if test.class_name not in affected}

    def completed(self, assembly: str, partial: DryRunResult) -> DryRunResult:
        """The result of a partial dry run, with the reused tests put back in their places."""
        reused = self._with_coverage(assembly)
        if not reused:
            return partial
        before, coverage = self.times[assembly], self.known.coverage
        tests = reused | dict(partial.tests)
        order = [*(name for name, _, _ in before.tests), *tests]
        reached = frozenset[int]().union(*(test.reached for test in reused.values()))
        classes = {test.class_name for test in reused.values()}
        usual, steps = partial.usual, {}
        for name in (OUTSIDE_TESTS, *tests):
            steps[name] = max(before.steps.get(name, 0.0), usual.steps.get(name, 0.0))
        usual = Usual(max(before.seconds, usual.seconds), max(before.memory, usual.memory), steps)
        return replace(
            partial,
            tests={name: tests[name] for name in order if name in tests},
            usual=usual,
            once=partial.once | {mutant for mutant in reached if coverage[str(mutant)].every_test},
            static=partial.static | {mutant for mutant in reached if coverage[str(mutant)].static},
            reached_by=self._reached_by(assembly, partial, classes),
            not_reloading=partial.not_reloading | classes.intersection(before.not_reloading),
            failing_alone=partial.failing_alone | classes.intersection(before.failing_alone),
        )

    def lost_shared_coverage(self, discovery: Discovery) -> bool:
        """Whether code that used to run once for all tests was not seen to.

        A test that was skipped, or its fixture, may run it now. The whole dry run is then needed.
        """
        before = self.known.coverage
        unshared = (found.mutant.id for found in discovery.mutants if not found.coverage.every_test)
        return any(before[mutant].every_test for mutant in unshared if mutant in before)

    def _reached_by(
        self,
        assembly: str,
        partial: DryRunResult,
        reused: Collection[str],
    ) -> dict[int, frozenset[str]]:
        """The classes that reach each mutant of a memo: those that ran, and the ledger's others."""
        reached_by = {}
        for mutant_id, known in self.known.coverage.items():
            mutant = int(mutant_id)
            if known.groups is not None and (mutant in partial.reached_by or mutant not in partial.once):
                before = {name for name in reused if key_of(assembly, name) in known.groups}
                seen = {test.class_name for test in partial.tests.values() if mutant in test.reached}
                reached_by[mutant] = partial.reached_by.get(mutant, frozenset()) | before | seen
        return reached_by

    def _with_coverage(self, assembly: str) -> dict[str, TestResult]:
        """The reused tests, each with the mutants that the ledger says it reaches."""
        reached: dict[str, set[int]] = defaultdict(set)
        for mutant, coverage in self.known.coverage.items():
            for key in coverage.tests:
                reached[key].add(int(mutant))
        return {
            name: replace(test, reached=frozenset(reached[key_of(assembly, name)]))
            for name, test in self.reused(assembly).items()
        }


def is_worthwhile(job: Job, space: Workspace) -> bool:
    """Whether the last dry run was so slow that the ledger's coverage is worth working out."""
    tests = (test for times in _times(job, space).values() for test in times.tests)
    return sum(seconds for _, _, seconds in tests) >= WORTH_SECONDS


def plan(job: Job, space: Workspace, known: KnownCoverage) -> CoverageReuse:
    """What to reuse. It is nothing, unless enough time would be saved."""
    times = _times(job, space)
    reuse = CoverageReuse(known, times)
    saved = [test.seconds for assembly in times for test in reuse.reused(assembly).values()]
    return reuse if saved and sum(saved) >= WORTH_SECONDS else CoverageReuse()


def save_times(job: Job, space: Workspace, results: Mapping[str, DryRunResult]) -> None:
    """Stores the times of these assemblies. Only their coverage can be reused later."""
    if isinstance(job, BuiltInJob):
        times = {name: DryRunTimes.of(result) for name, result in results.items()}
        _record(space, job).save(times)


def _times(job: Job, space: Workspace) -> dict[str, DryRunTimes]:
    if not isinstance(job, BuiltInJob):
        return {}
    return _record(space, job).load() or {}


def _record(space: Workspace, job: Job) -> store.CachedRecord[dict[str, DryRunTimes]]:
    path = space.private / f"times-{digest(job.target.name)[:8]}.json"
    return store.CachedRecord(path, dict[str, DryRunTimes])
