"""The dry run: the tests with no mutant, their coverage, and what they show about state.

Each test assembly has its own. In the warm host, three more coverage passes follow the first, and
each is compared with it. A mutant that a test reaches in only one of them lies behind a memo, so
any test may depend on it. An isolated run has one pass, which shows no memo.

The policy does not need to know of memos, as it settles a survivor with whole assemblies. Reuse
does: it must test a survivor again once a test changes that only reads the memo.

A slow test is left out of two of those passes. All that its class reaches then counts as a memo.

The same passes give the footprints of the tests, of each class's set-up, and of all else.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import and_, or_
from pathlib import PurePosixPath

from mutaflow.core import command
from mutaflow.core.coverage import unsteady
from mutaflow.languages.dotnet import built_copies
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.runners.isolated import Platform
from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult, TestResult, Usual
from mutaflow.languages.dotnet.runners.sandbox import Library
from mutaflow.languages.dotnet.runners.workers import Assembly, Workers
from mutaflow.languages.runner import OUTSIDE_TESTS, Ending, Group, Isolation, RunResult, Suite, key_of
from mutaflow.model.footprints import Footprint, joined, union
from mutaflow.model.limits import LONG, Limit
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Test

_LEAST_SECONDS = 1.0
_SLOW_SECONDS = 2.0
"""A test that takes longer runs only in the passes that no verdict could do without."""
_MANY_METHODS = 3000
"""To compile so many takes about half a second, which is worth saving in each reload."""
_CUT_SHORT = (Ending.TIMED_OUT, Ending.CRASHED)


class NeedsTheCommand(Unsupported):
    """No runner of the instrumented DLL would do better. Only the project's command is left."""


class FailsWhenInstrumented(NeedsTheCommand):
    """A test notices the instrumentation, or something that it has changed."""


@dataclass(frozen=True)
class DryRunResult:
    """What the dry run of one test assembly showed."""

    tests: Mapping[str, TestResult]
    """The tests in their framework's order, without those that were skipped or left out."""
    usual: Usual
    once: frozenset[int] = frozenset()
    """The mutants that any test may depend on without reaching them."""
    static: frozenset[int] = frozenset()
    reached_by: Mapping[int, frozenset[str]] = field(default_factory=dict)
    """For a mutant in `once`, the classes that reach it on their own. With no entry, all may."""
    not_reloading: frozenset[str] = frozenset()
    """The classes that act differently after a reload, or leave their process dirty."""
    failing_alone: frozenset[str] = frozenset()
    """Those of them that did not pass."""
    keeps_packages: bool = False
    """Whether reloads keep the packages, since that was seen to be much cheaper and to change nothing."""
    read_once: frozenset[str] = frozenset()
    """What the first pass read, and no reload that kept the packages read again."""
    reload_seconds: Mapping[str, float] = field(default_factory=dict)
    """What each class takes after a reload."""
    left_out: frozenset[str] = frozenset()
    """The reflection-only tests, which fail on the instrumented DLL and can kill nothing."""
    writes_files: bool = False
    has_skipped_tests: bool = False
    clean: Mapping[str, Footprint] = field(default_factory=dict)
    """The footprint of each test and each class's set-up, by name. OUTSIDE_TESTS has the rest."""
    routine: int = 0
    """The bits of the units that ran again in the same state."""

    @property
    def class_of(self) -> dict[str, str]:
        return {name: test.class_name for name, test in self.tests.items()}

    @cached_property
    def classes(self) -> dict[str, dict[str, str]]:
        """For each class, its tests as an AssemblyRequest wants them."""
        classes: dict[str, dict[str, str]] = defaultdict(dict)
        for name, test in self.tests.items():
            classes[test.class_name][name] = test.class_name
        return classes

    @property
    def coverage(self) -> dict[str, frozenset[int]]:
        return {name: test.reached for name, test in self.tests.items()}

    @property
    def test_seconds(self) -> float:
        return sum(test.seconds for test in self.tests.values())

    @property
    def slow_tests(self) -> set[str]:
        return {name for name, test in self.tests.items() if test.seconds - test.compiling > _SLOW_SECONDS}

    def seconds_of(self, class_name: str) -> float:
        in_the_first_pass = sum(self.tests[name].seconds for name in self.classes[class_name])
        return self.reload_seconds.get(class_name, in_the_first_pass)


@dataclass(frozen=True)
class DryRunner:
    """Takes the dry run of one test assembly, on one runner."""

    workers: Workers
    assembly: Assembly
    patience: Limit
    """The limit of the first run, before anything is known of the tests' times."""
    throwing_stub: Callable[[], bytes]

    def take(self, reused: Collection[str] = (), *, kept_packages: bool = False) -> DryRunResult:
        """Runs all tests but the `reused` ones. It raises Unsupported if they fail here.

        `kept_packages` says what the dry run of the reused tests found.
        """
        first, left_out = self._coverage_pass(reused), frozenset[str]()
        if not first.passed and reused:
            raise Unsupported("a test needs one that was left out to reuse its coverage")
        if not first.passed:
            left_out = self._reflection_only_tests(first)
        dry = replace(result_of_first_pass(first.without(left_out)), left_out=left_out)
        if self.assembly.platform or not dry.tests:
            return replace(dry, keeps_packages=kept_packages)
        dry = self._backwards_in_the_same_state(dry)
        may_keep = kept_packages if reused else self._reloads_slowly(dry, first)
        # The discovery of a reused test runs in the first pass alone.
        outside = 0 if reused else first.ran_outside
        dry = (may_keep and self._keeping_packages(dry, outside)) or self._class_by_class(dry)
        return self._backwards_after_a_reload(dry)

    # The first pass

    def _coverage_pass(self, reused: Collection[str] = ()) -> AssemblyResult:
        result = self._all_tests(omitted=reused)
        self._require_no_build(result)
        if self.assembly.platform is not Platform.MTP or result.ending in _CUT_SHORT:
            return result
        plain = AssemblyRequest(None, Isolation.NEW_PROCESS, self.patience)
        if result.passed and not (as_a_program := self._run(plain)).passed:
            return as_a_program
        classes = {name: test.class_name for name, test in result.tests.items() if not test.skipped}
        limit = LONG.times(1 + result.seconds)
        one_by_one = self._run(replace(plain, tests=classes, limit=limit, takes_coverage=True))
        return with_coverage(result, one_by_one)

    def _all_tests(
        self,
        library: Library | None = None,
        omitted: Collection[str] = (),
    ) -> AssemblyResult:
        request = AssemblyRequest(None, Isolation.NEW_PROCESS, self.patience, omitted=omitted)
        return self._run(replace(request, takes_coverage=True, lists_tests=True), library)

    def _require_no_build(self, result: AssemblyResult) -> None:
        shared = self.workers.shared
        replaced = {shared.build.space.relative(file) for file in shared.copies}
        for path in result.files:
            if path in replaced or path.endswith(built_copies.INTERMEDIATE_MARK):
                why = "the tests build a project themselves, from source that holds no mutant"
                raise NeedsTheCommand(why)

    def _reflection_only_tests(self, first: AssemblyResult) -> frozenset[str]:
        """The failed tests, if all are reflection-only. Otherwise it raises, with the cause."""
        project = PurePosixPath(self.assembly.project.path).name
        who = f'the test "{first.culprit}"' if first.culprit else project
        if first.ending is Ending.TIMED_OUT:
            raise NeedsTheCommand(f"{who} hangs with no mutant on")
        again = self._coverage_pass()
        if again.passed:
            failure = RunResult(first.ending, culprit=first.culprit, message=first.message)
            raise command.flaky_at_the_start(failure)
        original = self._all_tests(Library(self.workers.shared.build.original.read_bytes()))
        if not (original.passed and first.tests):
            platform = self.assembly.platform
            place = f"under {platform}" if platform else "in the warm host"
            raise Unsupported(f"{who} fails {place}")
        failed = first.failed
        fail_steadily = first.ending is Ending.FAILED and set(failed) <= set(again.failed)
        if failed and fail_steadily and not any(first.tests[name].reached for name in failed):
            tests = {name: first.tests[name].class_name for name in failed}
            request = AssemblyRequest(tests, Isolation.NEW_PROCESS, self.patience)
            request = replace(request, takes_coverage=True, lists_tests=True)
            on_the_stub = self._run(request, Library(self.throwing_stub()))
            if all(map(on_the_stub.passes, failed)):
                return frozenset(failed)
        why = f"{who} fails on Stryker's instrumented DLL, and passes on your own"
        raise FailsWhenInstrumented(why)

    # The warm host's further passes

    def _backwards_in_the_same_state(self, dry: DryRunResult) -> DryRunResult:
        """Runs the tests again, now that each memo is full.

        A failure means nothing here, as a test need not pass twice in one process.
        """
        reaching = {name: test.class_name for name, test in dry.tests.items() if test.reached}
        again = dict.fromkeys(reaching, frozenset[int]())
        routine, slow = 0, dry.slow_tests
        quick = {name: owner for name, owner in reaching.items() if name not in slow}
        for tests in _backwards(quick, dry.usual.seconds):
            result = self._run(_warm_request(dry, tests, Isolation.SAME_STATE))
            if result.ending in _CUT_SHORT:
                break
            again |= result.coverage
            routine |= result.ran
        return replace(with_memos(dry, again), routine=routine)

    def _class_by_class(self, dry: DryRunResult) -> DryRunResult:
        """Runs each class after a reload, as the policy will."""
        reloaded = {}
        for class_name, tests in dry.classes.items():
            reloaded[class_name] = self._run(_warm_request(dry, tests, Isolation.RELOADED))
        return with_reloads(dry, reloaded)

    def _reloads_slowly(self, dry: DryRunResult, first: AssemblyResult) -> bool:
        """Measures a whole reload with the test that waited longest for the compiler.

        The first pass does not tell, since it also compiles the test framework, which stays loaded.
        """
        quick = sorted(dry.tests.keys() - dry.slow_tests)
        if first.compiled_methods < _MANY_METHODS or not quick:
            return False
        name = max(quick, key=lambda name: dry.tests[name].compiling)
        reloaded = self._run(_warm_request(dry, {name: dry.tests[name].class_name}, Isolation.RELOADED))
        return reloaded.compiled_methods >= _MANY_METHODS

    def _keeping_packages(self, dry: DryRunResult, outside: int) -> DryRunResult | None:
        """The same, in reloads that keep the packages. It gives None if that changes what a class does.

        `outside` are the units that the first pass ran outside the tests.
        """
        keeping, reloaded = replace(dry, keeps_packages=True), {}
        for class_name, tests in dry.classes.items():
            result = reloaded[class_name] = self._run(_warm_request(keeping, tests, Isolation.RELOADED))
            if acts_differently(dry, class_name, result):
                whole = self._run(_warm_request(dry, tests, Isolation.RELOADED))
                if not acts_differently(dry, class_name, whole):
                    return None
        return with_kept_packages(dry, reloaded, outside)

    def _backwards_after_a_reload(self, dry: DryRunResult) -> DryRunResult:
        """Shows a memo that one test empties and fills, and that a later one only reads.

        Here the reader has to fill it. This pass stops once asking for the tests one by one has
        cost as much again as they take.
        """
        all_tests, slow = dry.class_of, dry.slow_tests
        loading = replace(_warm_request(dry, all_tests, Isolation.RELOADED), omitted=all_tests)
        dry = with_memos_in(dry, {all_tests[name] for name in slow})
        if len(all_tests) == len(dry.classes) or not self._run(loading).passed:
            return dry
        again: dict[str, frozenset[int]] = {}
        deadline = time.monotonic() + max(_LEAST_SECONDS, dry.test_seconds)
        for name, test in reversed([pair for pair in dry.tests.items() if pair[0] not in slow]):
            deadline += test.seconds
            result = self._run(_warm_request(dry, {name: test.class_name}, Isolation.SAME_STATE))
            if result.ending in _CUT_SHORT or time.monotonic() > deadline:
                break
            for ran, reached in result.coverage.items():
                if ran in all_tests:
                    again[ran] = reached | test.reached
        return with_memos(dry, again)

    def _run(self, request: AssemblyRequest, library: Library | None = None) -> AssemblyResult:
        [result] = self.workers.run(0, [(self.assembly, request)], library=library, alone=True)
        return result


def _warm_request(
    dry: DryRunResult,
    tests: Mapping[str, str],
    isolation: Isolation,
) -> AssemblyRequest:
    request = AssemblyRequest(tests, isolation, LONG, dry.usual, takes_coverage=True)
    return replace(request, keeps_packages=dry.keeps_packages)


def _backwards(tests: Mapping[str, str], seconds: float) -> Iterator[Mapping[str, str]]:
    """The tests one by one from the last, and after so many seconds all the rest at once.

    This order also shows a memo that keeps only its latest value.
    """
    left, deadline = dict(tests), time.monotonic() + seconds
    while left and time.monotonic() < deadline:
        yield dict([left.popitem()])
    if left:
        yield left


# What the passes show


def result_of_first_pass(clean: AssemblyResult) -> DryRunResult:
    tests = {name: test for name, test in clean.tests.items() if test.reached or not test.skipped}
    return DryRunResult(
        tests,
        Usual(clean.seconds, clean.memory, _steps_of(clean)),
        once=clean.outside | clean.unattributed,
        static=clean.outside,
        writes_files=bool(clean.files),
        has_skipped_tests=len(tests) < len(clean.tests),
        clean=_footprints_in(clean, tests),
    )


def _footprints_in(result: AssemblyResult, names: Iterable[str]) -> dict[str, Footprint]:
    """A run's footprint, split among these tests and the rest. Reads are seen only at its end."""
    if not result.footprint:
        return {}
    tests = {name: Footprint(result.tests[name].ran) for name in names if name in result.tests}
    rest = result.footprint - union(tests.values())
    return tests | {OUTSIDE_TESTS: rest | Footprint(result.ran_outside)}


def with_coverage(whole: AssemblyResult, one_by_one: AssemblyResult) -> AssemblyResult:
    """A whole run's results, with the coverage of a run of each test on its own."""
    # A framework may find all its tests anew for each request. What that runs belongs to no test.
    finding = reduce(and_, (test.ran for test in one_by_one.tests.values()), one_by_one.ran_outside)
    tests = {}
    for name, test in whole.tests.items():
        alone = one_by_one.tests.get(name, TestResult(test.class_name))
        tests[name] = replace(test, reached=alone.reached, ran=alone.ran & ~finding)
    is_complete = all(name in one_by_one.tests or test.skipped for name, test in tests.items())
    unattributed = whole.unattributed - one_by_one.reached if is_complete else whole.unattributed
    outside = whole.outside | one_by_one.outside
    ran_outside = whole.ran & ~one_by_one.ran if is_complete else whole.ran
    return replace(
        whole,
        tests=tests,
        outside=outside,
        unattributed=unattributed,
        ran_outside=ran_outside | one_by_one.ran_outside,
        footprint=joined([whole.footprint, one_by_one.footprint]),
    )


def with_memos(dry: DryRunResult, again: Mapping[str, frozenset[int]]) -> DryRunResult:
    """Adds the mutants that a test reached in only one of two passes.

    A mutant that no test reached in the first pass stays uncovered.
    """
    first = dry.coverage
    differing = _union(unsteady(first, again).values())
    return replace(dry, once=dry.once | (differing & _union(first.values())))


def with_memos_in(dry: DryRunResult, classes: Collection[str]) -> DryRunResult:
    """Counts all that these classes reach as a memo of the classes that reach it."""
    reached = _union(test.reached for test in dry.tests.values() if test.class_name in classes)
    reached_by = dict(dry.reached_by)
    for test in dry.tests.values():
        for mutant in test.reached & (reached - dry.once):
            reached_by[mutant] = reached_by.get(mutant, dry.not_reloading) | {test.class_name}
    return replace(dry, once=dry.once | reached, reached_by=reached_by)


def acts_differently(dry: DryRunResult, class_name: str, reloaded: AssemblyResult) -> bool:
    """On its own a class reaches more, as it fills its memos itself.

    If it reaches less, state has outlived the reload.
    """
    before = _union(dry.tests[name].reached for name in dry.classes[class_name])
    return not reloaded.passed or reloaded.dirty or bool(before - reloaded.reached - dry.static)


def with_kept_packages(
    dry: DryRunResult,
    reloaded: Mapping[str, AssemblyResult],
    outside: int,
) -> DryRunResult | None:
    """Like `with_reloads`. It gives None if a package remembers what the user's code did, and skips it.

    That code would be missing from the footprint of a kill.
    """
    found = with_reloads(dry, reloaded)
    steady = (test.ran for test in dry.tests.values() if test.class_name not in found.not_reloading)
    again = union(result.footprint or Footprint(result.ran) for result in reloaded.values())
    if reduce(or_, steady, outside) & ~again.code:
        return None
    # In a process that has just started, any test may be the one that waits for the compiler.
    compiling = sum(test.compiling for test in dry.tests.values())
    steps = {name: seconds + compiling for name, seconds in found.usual.steps.items()}
    read_once = union(dry.clean.values()).reads - again.reads
    return replace(found, usual=replace(found.usual, steps=steps), keeps_packages=True, read_once=read_once)


def with_reloads(dry: DryRunResult, reloaded: Mapping[str, AssemblyResult]) -> DryRunResult:
    """Adds what each class showed when it ran on its own after a reload."""
    not_reloading: set[str] = set()
    reached_by: dict[int, set[str]] = defaultdict(set)
    again: dict[str, frozenset[int]] = {}
    steps = dict(dry.usual.steps)
    for class_name, result in reloaded.items():
        if acts_differently(dry, class_name, result):
            not_reloading.add(class_name)
        for mutant in result.reached:
            reached_by[mutant].add(class_name)
        for name, seconds in _steps_of(result).items():
            steps[name] = max(seconds, steps.get(name, 0.0))
        again |= result.coverage
    dry = with_memos(dry, again)
    shared = dry.once.intersection(reached_by)
    return replace(
        dry,
        usual=replace(dry.usual, steps=steps),
        reached_by={mutant: frozenset(reached_by[mutant] | not_reloading) for mutant in shared},
        not_reloading=frozenset(not_reloading),
        failing_alone=frozenset(name for name, result in reloaded.items() if result.ending is not Ending.PASSED),
        reload_seconds={name: result.seconds for name, result in reloaded.items() if result.seconds},
        clean=dry.clean and _footprints_by_class(dry, reloaded),
    )


def _footprints_by_class(
    dry: DryRunResult,
    reloaded: Mapping[str, AssemblyResult],
) -> dict[str, Footprint]:
    """Adds what each class ran and read on its own. Only what no class did is left for all.

    On its own a class fills its memos itself, so its footprint does not depend on the others.
    """
    clean, claimed = dict(dry.clean), list[Footprint]()
    for class_name, result in reloaded.items():
        alone = _footprints_in(result, dry.classes[class_name])
        claimed += alone.values()
        clean[class_name] = alone.pop(OUTSIDE_TESTS, Footprint())
        clean |= {name: clean[name] | footprint for name, footprint in alone.items()}
    return clean | {OUTSIDE_TESTS: clean[OUTSIDE_TESTS] - union(claimed)}


def _steps_of(result: AssemblyResult) -> dict[str, float]:
    set_up = max(0.0, result.seconds - sum(test.seconds for test in result.tests.values()))
    steps = {name: test.slowest + result.pause for name, test in result.tests.items()}
    return steps | {OUTSIDE_TESTS: set_up}


def _union(sets: Iterable[Iterable[int]]) -> frozenset[int]:
    return frozenset[int]().union(*sets)


# From the dry runs of all assemblies to what the core needs


def discovery_of(
    mutants: Sequence[DiscoveredMutant],
    dry_runs: Mapping[str, DryRunResult],
) -> Discovery:
    """The mutants with their coverage, and the tests. `dry_runs` has each assembly's, by its name."""
    tests: dict[str, Test] = {}
    reaching: dict[int, set[str]] = defaultdict(set)
    for assembly, dry in dry_runs.items():
        for name, result in dry.tests.items():
            test = Test(key_of(assembly, name), name, group=key_of(assembly, result.class_name))
            tests[test.key] = test
            for mutant in result.reached:
                reaching[mutant].add(test.key)
    once = _union(dry.once for dry in dry_runs.values())
    static = _union(dry.static for dry in dry_runs.values())
    groups = _groups_reaching_once(dry_runs)

    def covered(found: DiscoveredMutant) -> DiscoveredMutant:
        mutant, known = int(found.mutant.id), found.coverage
        is_static = known.static or mutant in static
        every_test = known.every_test or is_static or mutant in once
        only = None if known.every_test else groups.get(found.mutant.id)
        return replace(found, coverage=Coverage(frozenset(reaching[mutant]), every_test, is_static, only))

    left_out = tuple(sorted(name for dry in dry_runs.values() for name in dry.left_out))
    return Discovery(tuple(map(covered, mutants)), tests, _clean_of(dry_runs), left_out=left_out)


def with_hooks_for_all(discovery: Discovery, hooks: int) -> Discovery:
    """Counts these units as run outside the tests.

    A test platform may credit the set-up of a whole assembly to the first test alone.
    """
    clean = discovery.clean
    ran = Footprint(union(clean.values()).code & hooks)
    return replace(discovery, clean={**clean, OUTSIDE_TESTS: clean.get(OUTSIDE_TESTS, Footprint()) | ran})


def _groups_reaching_once(dry_runs: Mapping[str, DryRunResult]) -> dict[str, frozenset[str]]:
    """For each mutant that is static or lies in a memo, the groups that may reach it."""
    groups: dict[str, frozenset[str]] = defaultdict(frozenset)
    for assembly, dry in dry_runs.items():
        for mutant in dry.once:
            classes = dry.reached_by.get(mutant, dry.classes)
            groups[str(mutant)] |= {key_of(assembly, name) for name in classes}
    return dict(groups)


def _clean_of(dry_runs: Mapping[str, DryRunResult]) -> dict[str, Footprint]:
    clean: dict[str, Footprint] = defaultdict(Footprint)
    for assembly, dry in dry_runs.items():
        for name, footprint in dry.clean.items():
            clean[name and key_of(assembly, name)] |= footprint
    return dict(clean)


def suite_of(dry_runs: Mapping[str, DryRunResult], warm: Collection[str], limit: Limit) -> Suite:
    """The tests as the policy sees them. `warm` are the assemblies that run in the warm host."""
    groups = []
    for assembly, dry in dry_runs.items():
        for name, tests in dry.classes.items():
            reloads = assembly in warm and name not in dry.not_reloading
            goes_on = assembly in warm and name not in dry.failing_alone
            keys = tuple(key_of(assembly, test) for test in tests)
            group = Group(key_of(assembly, name), keys, assembly, dry.seconds_of(name), reloads)
            groups.append(replace(group, goes_on=goes_on))
    isolations = frozenset(Isolation if warm else [Isolation.NEW_PROCESS])
    writes_files = any(dry.writes_files for dry in dry_runs.values())
    outside = _groups_reaching_once(dry_runs)
    start = max(map(_start_seconds, dry_runs.values()), default=None)
    return Suite(groups, isolations, outside, writes_files, limit, runs_single_tests=True, start_seconds=start)


def _start_seconds(dry: DryRunResult) -> float:
    """The part of the first pass in which no test computed or waited."""
    return dry.usual.seconds - sum(test.seconds - test.compiling for test in dry.tests.values())
