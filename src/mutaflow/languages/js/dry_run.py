"""The dry run: the tests run on instrumented code with no mutant on.

It shows which tests there are, which of them reach each mutant, and how far a faster way to run
them can be trusted. `take_dry_run` and `suite_for` run the tests. `DryRun` draws the conclusions.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mutaflow.core.command import flaky_at_the_start
from mutaflow.core.coverage import unsteady
from mutaflow.core.execution import require_room
from mutaflow.languages.js import built_copies
from mutaflow.languages.js.dry_run_memory import KeptLaunch, completed
from mutaflow.languages.js.runners.driver import DriverRequest, MutantHit
from mutaflow.languages.js.runners.framework import (
    DryRunFacts,
    FrameworkRunner,
    Hangs,
    LaunchResult,
    Unsupported,
    Warmth,
)
from mutaflow.languages.runner import OUTSIDE_TESTS, Ending, Group, Isolation, RunResult, Suite, key_of
from mutaflow.model.footprints import Footprint
from mutaflow.model.limits import Allowance, Limit
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Status, Test, Verdict

_IGNORED_AS_STATIC = Verdict(Status.IGNORED, reason='Static mutant (and "ignoreStatic" was enabled)')
_LONGEST_START = 10.0
"""The most seconds that count as a framework's start, where each file has a process of its own."""


@dataclass(frozen=True)
class DryRun:
    """The results of a dry run, and all that follows from them."""

    launches: Sequence[LaunchResult]
    """One result for each launch of the test script, in new processes."""
    added_lines: Mapping[str, int] = field(default_factory=dict)
    """How many lines Stryker put at the top of each test file."""
    order_dependent: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The files that reached other mutants in the opposite order, each with those mutants."""
    warmth: dict[str, Warmth] = field(default_factory=dict)
    """How each file has fared in a warm run, as far as that has been tried."""

    @cached_property
    def tests(self) -> dict[str, Test]:
        tests: dict[str, Test] = {}
        for launch in self.launches:
            for test in launch.report.tests:
                key = key_of(test.file, test.name)
                line = test.line and test.line - self.added_lines.get(test.file, 0)
                tests.setdefault(key, Test(key, test.name, test.file, line, group=test.file))
        return tests

    @cached_property
    def files(self) -> frozenset[str]:
        """The test files that ran, including those in which no test did."""
        return frozenset(file for launch in self.launches for file in launch.report.files)

    @cached_property
    def facts(self) -> DryRunFacts:
        seconds: dict[str, float] = defaultdict(float)
        start_seconds = 0.0
        for launch in self.launches:
            report = launch.report
            overhead = max(0.0, launch.result.seconds - sum(test.seconds for test in report.tests))
            for test in report.tests:
                seconds[test.file] += test.seconds
            for file in report.files:
                seconds[file] += overhead / len(report.files)
            # Files that share a process all load in every run.
            start = overhead if report.shares_memory else min(overhead, _LONGEST_START)
            start_seconds = max(start_seconds, start)
        return DryRunFacts(
            tests=self.tests,
            files=[frozenset(launch.report.files) for launch in self.launches],
            seconds=dict(seconds),
            start_seconds=start_seconds,
            memory=max(launch.memory for launch in self.launches),
            hot=frozenset(mutant for launch in self.launches for mutant in launch.hot),
            runs_elsewhere=any(hit.file not in self.files and hit.file != OUTSIDE_TESTS for hit in self._hits),
            skipped_files=self._skipped_files_by_mutant,
            clean=self.clean,
            warmth=self.warmth,
        )

    @cached_property
    def clean(self) -> dict[str, Footprint]:
        """What each test, each file outside its tests, and the rest have executed and read."""
        found = dict.fromkeys([OUTSIDE_TESTS, *self._files_with_tests, *self.tests], Footprint())
        for launch in self.launches:
            for (file, test), footprint in launch.footprints.items():
                keys = (key_of(file or "", test or ""), file or OUTSIDE_TESTS, OUTSIDE_TESTS)
                # A file whose tests are all skipped runs only with the mutants that it reaches.
                if file in self._files_with_tests or file not in self.files:
                    found[next(key for key in keys if key in found)] |= footprint
        return found

    def with_coverage(self, found: DiscoveredMutant, *, ignores_static: bool) -> DiscoveredMutant:
        if found.settled:
            return found
        mutant = found.mutant.id
        tests = frozenset(self._tests_by_mutant.get(mutant, ()))
        runs_outside_tests = mutant in self._files_by_mutant
        runs_elsewhere = mutant in self._run_elsewhere
        is_static = runs_outside_tests or runs_elsewhere
        coverage = Coverage(tests, every_test=is_static or mutant in self._memos, static=is_static)
        if runs_outside_tests and not runs_elsewhere and not self._shares_memory:
            coverage = replace(coverage, groups=frozenset(self.files_reaching([mutant])))
        is_ignored = ignores_static and runs_outside_tests and not tests and not runs_elsewhere
        return replace(found, coverage=coverage, settled=_IGNORED_AS_STATIC if is_ignored else None)

    def files_reaching(self, mutants: Collection[str]) -> set[str]:
        if not self._run_elsewhere.isdisjoint(mutants):
            return set(self._files_with_tests)
        files: set[str] = set()
        for mutant in mutants:
            files.update(self.tests[key].group for key in self._tests_by_mutant.get(mutant, ()))
            files.update(self._files_by_mutant.get(mutant, ()))
        return files

    def files_that_reload(self, number: int, warm: LaunchResult) -> set[str]:
        """The files that did the same in a warm run of this launch, and left its process fit for more."""
        passed = Counter(test.file for test in warm.report.tests if test.failure is None)
        expected = Counter(test.file for test in self.launches[number].report.tests)
        failed = {file for file in warm.report.files if passed[file] != expected[file]}
        if not (failed or warm.result.passed):
            return set()
        different = differences(self.launches[number], warm)
        return set(warm.report.files).difference(different, failed, warm.report.dirty_files)

    def suite(self, reloading: Collection[str], limit: Limit) -> Suite:
        """The suite for the policy. Only the files in `reloading` may run warm."""
        keys_by_file: dict[str, list[str]] = defaultdict(list)
        for key, test in self.tests.items():
            keys_by_file[test.group].append(key)
        groups = [
            Group(
                file,
                tuple(keys),
                process=0 if self._shares_memory else file,
                seconds=self.facts.seconds[file],
                reloads=file in reloading,
                stands_alone=file not in self.order_dependent,
            )
            for file, keys in keys_by_file.items()
        ]
        isolations = {Isolation.NEW_PROCESS}
        if reloading:
            isolations.add(Isolation.RELOADED)
        # A static mutant with no entry gets every file.
        reached_outside_tests = {
            mutant: frozenset(files)
            for mutant, files in self._files_by_mutant.items()
            if mutant not in self._run_elsewhere and mutant not in self._memos
        }
        writes_files = any(launch.result.files for launch in self.launches)
        return Suite(groups, frozenset(isolations), reached_outside_tests, writes_files, limit)

    @cached_property
    def _shares_memory(self) -> bool:
        return any(launch.report.shares_memory for launch in self.launches)

    @cached_property
    def _memos(self) -> frozenset[str]:
        """The mutants that only the first file to need them runs. Any file may see their effect."""
        return frozenset[str]().union(*self.order_dependent.values())

    @cached_property
    def _tests_by_mutant(self) -> Mapping[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for hit in self._hits:
            if key := self._key_of_test(hit):
                found[hit.mutant].add(key)
        return dict(found)

    @cached_property
    def _files_by_mutant(self) -> Mapping[str, set[str]]:
        """The files that reach each mutant outside their tests, as they load or in a hook."""
        found: dict[str, set[str]] = defaultdict(set)
        for hit in self._hits:
            if hit.file in self._files_with_tests and not self._key_of_test(hit):
                found[hit.mutant].add(hit.file)
        return dict(found)

    @cached_property
    def _skipped_files_by_mutant(self) -> Mapping[str, set[str]]:
        """The files that reach each mutant as they load, and then run no test."""
        skipped = self.files - self._files_with_tests
        found: dict[str, set[str]] = defaultdict(set)
        for hit in self._hits:
            if hit.file in skipped:
                found[hit.mutant].add(hit.file)
        return dict(found)

    @cached_property
    def _run_elsewhere(self) -> frozenset[str]:
        """The mutants that ran outside all files with tests, as in a child process."""
        return frozenset(hit.mutant for hit in self._hits if hit.file not in self._files_with_tests)

    @cached_property
    def _files_with_tests(self) -> frozenset[str]:
        return frozenset(test.group for test in self.tests.values())

    @property
    def _hits(self) -> list[MutantHit]:
        return [hit for launch in self.launches for hit in launch.hits]

    def _key_of_test(self, hit: MutantHit) -> str | None:
        """The key of the test in which a hit happened, or None if it was in no known test."""
        if not hit.file or hit.test is None:
            return None
        key = key_of(hit.file, hit.test)
        return key if key in self.tests else None


def differences(first: LaunchResult, second: LaunchResult) -> dict[str, frozenset[str]]:
    """The files that reached other mutants in the second run, each with those mutants."""
    return unsteady(_mutants_by_file(first), _mutants_by_file(second))


def _mutants_by_file(launch: LaunchResult) -> dict[str, set[str]]:
    reached: dict[str, set[str]] = {file: set() for file in launch.report.files}
    for hit in launch.hits:
        if hit.file in reached:
            reached[hit.file].add(hit.mutant)
    return reached


# Running the tests


def take_dry_run(
    runner: FrameworkRunner,
    max_silence: float,
    *,
    may_be_flaky: bool = True,
    kept: Sequence[KeptLaunch] = (),
) -> DryRun:
    """Runs every launch with coverage. It raises Unsupported if one fails under its driver.

    Of a launch that is `kept`, only the files that an edit reaches run.
    """
    allowance = Allowance(max_silence, of_silence=True)
    launches = []
    order_dependent: dict[str, frozenset[str]] = {}
    warmth: dict[str, Warmth] = {}
    for number in range(len(runner.drivers)):
        if kept:
            launches.append(_run_stale_files(runner, number, kept[number], allowance, warmth))
            continue
        first = runner.run_launch(number, DriverRequest(coverage=True), allowance)
        if not first.result.passed:
            raise _error_for_failure(runner, number, first.result, allowance, may_be_flaky)
        launches.append(first)
        # Coverage credits a memo to the first file that fills it. The other order shows that.
        if first.report.shares_memory and len(first.report.files) > 1:
            backwards = DriverRequest(coverage=True, bail=False, backwards=True)
            order_dependent |= differences(first, runner.run_launch(number, backwards, allowance))
    built_copies.require_none_loaded(runner.space)
    return DryRun(launches, order_dependent=order_dependent, warmth=warmth)


def _run_stale_files(
    runner: FrameworkRunner, number: int, kept: KeptLaunch, allowance: Allowance, warmth: dict[str, Warmth]
) -> LaunchResult:
    """Completes a kept launch, and notes in `warmth` what still holds.

    Files that have left a warm worker clean so far run in one, since that is as good as new.
    """
    result, untried = kept.result, set[str]()
    checks_state = result.report.reloads and runner.drivers[number].launch.row.checks_state
    clean = [file for file in kept.stale_files if checks_state and kept.warmth.get(file) is Warmth.CLEAN]
    others = [file for file in kept.stale_files if file not in clean]
    if clean:
        fresh = runner.run_launch(number, DriverRequest(files=clean, warm=True, coverage=True), allowance)
        if fresh.result.passed:
            result = completed(result, fresh)
            untried.update(fresh.report.traced_files)
        else:
            others += clean
    if others:
        fresh = runner.run_launch(number, DriverRequest(files=others, coverage=True), allowance)
        if not fresh.result.passed:
            raise _error_for_failure(runner, number, fresh.result, allowance, True, others)
        result = completed(result, fresh)
        untried.update(others)
    for file in result.report.files:
        if file in untried:
            warmth.pop(file, None)
        elif file in kept.warmth:
            warmth[file] = kept.warmth[file]
    return result


def suite_for(
    runner: FrameworkRunner,
    dry_run: DryRun,
    mutants: Collection[str],
    limit: Limit,
    *,
    may_reload: bool,
) -> Suite:
    """The suite for testing these mutants.

    The files that reach them run once more, warm, to see which of them do the same a second time.
    A file is tried once, and again after an edit that reaches it.
    """
    facts = dry_run.facts
    if not may_reload or facts.runs_elsewhere:
        return dry_run.suite((), limit)
    untried = dry_run.files_reaching(mutants) - dry_run.warmth.keys()
    cold: set[str] = set()
    traced: set[str] = set()
    for number, first in enumerate(dry_run.launches):
        files = [file for file in first.report.files if file in untried]
        reloading: set[str] = set()
        if files and first.report.reloads:
            warm = _run_warm(runner, number, files, facts, limit)
            reloading = dry_run.files_that_reload(number, warm)
            traced.update(warm.report.traced_files)
            # The first to leave a trace met none, so it has yet to show that its own can be undone.
            again = [file for file in warm.report.traced_files if file in reloading]
            if again := again if first.report.shares_memory else again[:1]:
                warm = _run_warm(runner, number, again, facts, limit)
                reloading -= set(again) - dry_run.files_that_reload(number, warm)
        cold |= set(files) - reloading  # several launches may run one file
    dry_run.warmth.update(dict.fromkeys(untried, Warmth.CLEAN))
    dry_run.warmth.update(dict.fromkeys(traced, Warmth.KEEPS_PACKAGES) | dict.fromkeys(cold, Warmth.COLD))
    return dry_run.suite([file for file, warmth in dry_run.warmth.items() if warmth is not Warmth.COLD], limit)


def _run_warm(
    runner: FrameworkRunner, number: int, files: Sequence[str], facts: DryRunFacts, limit: Limit
) -> LaunchResult:
    seconds = facts.start_seconds + sum(facts.seconds[file] for file in files)
    request = DriverRequest(files=files, warm=True, leaving_traces=files, coverage=True, bail=False)
    return runner.run_launch(number, request, limit.allowance(seconds, facts.memory))


def _error_for_failure(
    runner: FrameworkRunner,
    number: int,
    failure: RunResult,
    allowance: Allowance,
    may_be_flaky: bool,
    files: Sequence[str] | None = None,
) -> Exception:
    """The error for a launch that has failed. It runs again, to tell a flaky test from the rest."""
    require_room(runner.folders)
    runner.end_processes()
    if may_be_flaky and failure.ending is not Ending.TIMED_OUT:
        again = runner.run_launch(number, DriverRequest(files=files), allowance)
        if again.result.passed:
            return flaky_at_the_start(failure)
    what = f'the test "{failure.culprit}" fails' if failure.culprit else "the tests fail"
    driver = f"mutaflow's driver for {runner.drivers[number].launch.framework}"
    kind = Hangs if failure.ending is Ending.TIMED_OUT else Unsupported
    return kind(f"{what} on instrumented code under {driver}: {failure.message}")
