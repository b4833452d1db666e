"""The dry run of one test assembly: its tests with no mutant, their coverage, and what they show about state.

In the warm host, three more coverage passes follow, and each is compared with the first. A mutant that a test reaches
in only one of them lies behind a memo, so any test may depend on it. Reuse needs to know that; the policy does not.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import PurePosixPath

from mutaflow.core import command
from mutaflow.core.coverage import unsteady
from mutaflow.languages.dotnet import built_copies
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.mutants import ReportedMutant
from mutaflow.languages.dotnet.runners.isolated import Platform
from mutaflow.languages.dotnet.runners.results import AssemblyRequest, AssemblyResult, TestResult, Usual
from mutaflow.languages.dotnet.runners.workers import Assembly, Workers
from mutaflow.languages.runner import OUTSIDE_TESTS, Ending, Group, Isolation, RunResult, Suite, key_of
from mutaflow.model.limits import LONG, Limit
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Test
from mutaflow.model.program import Program, closure

_LEAST_SECONDS = 1.0
_CUT_SHORT = (Ending.TIMED_OUT, Ending.CRASHED)


class NeedsTheCommand(Unsupported):
    """No runner of the instrumented DLL would do better, so only the project's own command is left."""


class FailsWhenInstrumented(NeedsTheCommand):
    """A test notices the instrumentation, or something that it has changed."""


@dataclass(frozen=True)
class DryRunResult:
    tests: Mapping[str, TestResult]
    """In the framework's own order, without those that were skipped or left out."""
    usual: Usual
    once: frozenset[int] = frozenset()
    """The mutants that any test may depend on without reaching them."""
    static: frozenset[int] = frozenset()
    reached_by: Mapping[int, frozenset[str]] = field(default_factory=dict)
    """For a mutant in `once`, the classes that reach it when they run on their own. With no entry, all may."""
    not_reloading: frozenset[str] = frozenset()
    """The classes that act differently after a reload, or leave their process dirty."""
    left_out: frozenset[str] = frozenset()
    """The reflection-only tests, which fail on the instrumented DLL and can kill nothing."""
    writes_files: bool = False
    has_skipped_tests: bool = False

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


@dataclass(frozen=True)
class DryRunner:
    workers: Workers
    assembly: Assembly
    patience: Limit
    """For the first run, before anything is known of the tests' times."""
    throwing_stub: Callable[[], bytes]

    def take(self, spared: Collection[str] = ()) -> DryRunResult:
        """`spared` tests do not run. Raises Unsupported if the tests do not pass on this runner, or not twice."""
        first, left_out = self._coverage_pass(spared), frozenset[str]()
        if not first.passed and spared:
            raise Unsupported("a test needs one that was left out to reuse its coverage")
        if not first.passed:
            left_out = self._reflection_only_tests(first)
        findings = replace(result_of_first_pass(first.without(left_out)), left_out=left_out)
        if self.assembly.platform or not findings.tests:
            return findings
        findings = self._backwards_in_the_same_state(findings)
        findings = self._class_by_class(findings)
        return self._backwards_after_a_reload(findings)

    # The first pass

    def _coverage_pass(self, spared: Collection[str] = ()) -> AssemblyResult:
        result = self._all_tests(spared=spared)
        self._require_no_build(result)
        if self.assembly.platform is not Platform.MTP or result.ending in _CUT_SHORT:
            return result
        plain = AssemblyRequest(None, Isolation.NEW_PROCESS, self.patience)
        if result.passed and not (as_a_program := self._run(plain)).passed:
            return as_a_program
        classes = {name: test.class_name for name, test in result.tests.items() if not test.skipped}
        limit = LONG.times(1 + result.seconds)
        return with_coverage(result, self._run(replace(plain, tests=classes, limit=limit, takes_coverage=True)))

    def _all_tests(self, library: bytes | None = None, spared: Collection[str] = ()) -> AssemblyResult:
        request = AssemblyRequest(None, Isolation.NEW_PROCESS, self.patience, omitted=spared)
        return self._run(replace(request, takes_coverage=True, lists_tests=True), library)

    def _require_no_build(self, result: AssemblyResult) -> None:
        shared = self.workers.shared
        replaced = {shared.build.space.relative(file) for file in shared.copies}
        if any(path in replaced or path.endswith(built_copies.INTERMEDIATE_MARK) for path in result.files):
            raise NeedsTheCommand("the tests build a project themselves, from source that holds no mutant")

    def _reflection_only_tests(self, first: AssemblyResult) -> frozenset[str]:
        """The failed tests, if all of them only inspect the library. Otherwise it raises, with the cause."""
        who = f'the test "{first.culprit}"' if first.culprit else PurePosixPath(self.assembly.project.path).name
        if first.ending is Ending.TIMED_OUT:
            raise NeedsTheCommand(f"{who} hangs with no mutant on")
        again = self._coverage_pass()
        if again.passed:
            raise command.flaky_at_the_start(RunResult(first.ending, culprit=first.culprit, message=first.message))
        original = self._all_tests(self.workers.shared.build.original.read_bytes())
        if not (original.passed and first.tests):
            place = f"under {self.assembly.platform}" if self.assembly.platform else "in the warm host"
            raise Unsupported(f"{who} fails {place}")
        suspects = [name for name in first.failed if name in again.failed and not first.tests[name].reached]
        if suspects == first.failed and first.ending is Ending.FAILED and suspects:
            tests = {name: first.tests[name].class_name for name in suspects}
            request = AssemblyRequest(tests, Isolation.NEW_PROCESS, self.patience, takes_coverage=True)
            on_the_stub = self._run(replace(request, lists_tests=True), self.throwing_stub())
            if all(map(on_the_stub.passes, suspects)):
                return frozenset(suspects)
        raise FailsWhenInstrumented(f"{who} fails on Stryker's instrumented DLL, and passes on your own")

    # The warm host's further passes

    def _backwards_in_the_same_state(self, findings: DryRunResult) -> DryRunResult:
        """A memo is full by now. A failure means nothing here, as a test need not pass twice in one process."""
        again: dict[str, frozenset[int]] = {}
        reaching = {name: test.class_name for name, test in findings.tests.items() if test.reached}
        for tests in _backwards(reaching, findings.usual.seconds):
            result = self._run(self._warm(findings, tests, Isolation.SAME_STATE))
            if result.ending in _CUT_SHORT:
                break
            again |= result.coverage
        return with_memos(findings, dict.fromkeys(reaching, frozenset[int]()) | again)

    def _class_by_class(self, findings: DryRunResult) -> DryRunResult:
        """Runs each class after a reload, as the policy will."""
        reloaded = {
            name: self._run(self._warm(findings, tests, Isolation.RELOADED)) for name, tests in findings.classes.items()
        }
        return with_reloads(findings, reloaded)

    def _backwards_after_a_reload(self, findings: DryRunResult) -> DryRunResult:
        """Shows a memo that one test empties and fills, and a later one only reads. Here the reader has to fill it.

        It stops once asking for the tests one by one has cost as much again as they take.
        """
        every = findings.class_of
        loading = replace(self._warm(findings, every, Isolation.RELOADED), omitted=every)
        if len(every) == len(findings.classes) or not self._run(loading).passed:
            return findings
        again: dict[str, frozenset[int]] = {}
        deadline = time.monotonic() + max(_LEAST_SECONDS, findings.test_seconds)
        for name, test in reversed(list(findings.tests.items())):
            deadline += test.seconds
            result = self._run(self._warm(findings, {name: test.class_name}, Isolation.SAME_STATE))
            if result.ending in _CUT_SHORT or time.monotonic() > deadline:
                break
            again |= {name: reached | test.reached for name, reached in result.coverage.items() if name in every}
        return with_memos(findings, again)

    def _warm(self, findings: DryRunResult, tests: Mapping[str, str], isolation: Isolation) -> AssemblyRequest:
        return AssemblyRequest(tests, isolation, LONG, findings.usual, takes_coverage=True)

    def _run(self, request: AssemblyRequest, library: bytes | None = None) -> AssemblyResult:
        [result] = self.workers.run(0, [(self.assembly, request)], library=library, alone=True)
        return result


def result_of_first_pass(clean: AssemblyResult) -> DryRunResult:
    tests = {name: test for name, test in clean.tests.items() if test.reached or not test.skipped}
    return DryRunResult(
        tests,
        Usual(clean.seconds, clean.memory, _steps_of(clean)),
        once=clean.outside | clean.unattributed,
        static=clean.outside,
        writes_files=bool(clean.files),
        has_skipped_tests=len(tests) < len(clean.tests),
    )


def with_coverage(whole: AssemblyResult, one_by_one: AssemblyResult) -> AssemblyResult:
    """A whole run's results, with the coverage of a run of each test on its own."""
    coverage = one_by_one.coverage
    tests = {name: replace(test, reached=coverage.get(name, frozenset())) for name, test in whole.tests.items()}
    is_complete = all(name in one_by_one.tests or test.skipped for name, test in tests.items())
    unattributed = whole.unattributed - one_by_one.reached if is_complete else whole.unattributed
    return replace(whole, tests=tests, outside=whole.outside | one_by_one.outside, unattributed=unattributed)


def with_memos(findings: DryRunResult, again: Mapping[str, frozenset[int]]) -> DryRunResult:
    """Adds the mutants that a test reached in only one of two passes. One that the first never reached stays so."""
    first = findings.coverage
    differing = frozenset[int]().union(*unsteady(first, again).values())
    return replace(findings, once=findings.once | (differing & frozenset[int]().union(*first.values())))


def with_reloads(findings: DryRunResult, reloaded: Mapping[str, AssemblyResult]) -> DryRunResult:
    """Adds what each class showed when it ran on its own after a reload."""
    not_reloading, reached_by, steps = set(), defaultdict[int, set[str]](set), dict(findings.usual.steps)
    for class_name, result in reloaded.items():
        before = frozenset[int]().union(*(findings.tests[name].reached for name in findings.classes[class_name]))
        # On its own a class reaches more, as it fills its memos itself. If it reaches less, state outlived the reload.
        if not result.passed or result.dirty or before - result.reached - findings.static:
            not_reloading.add(class_name)
        for mutant in result.reached:
            reached_by[mutant].add(class_name)
        steps |= {name: max(seconds, steps.get(name, 0.0)) for name, seconds in _steps_of(result).items()}
    again = {name: reached for result in reloaded.values() for name, reached in result.coverage.items()}
    findings = with_memos(findings, again)
    return replace(
        findings,
        usual=replace(findings.usual, steps=steps),
        reached_by={
            mutant: frozenset(reached_by[mutant] | not_reloading) for mutant in findings.once & set(reached_by)
        },
        not_reloading=frozenset(not_reloading),
    )


def _steps_of(result: AssemblyResult) -> dict[str, float]:
    set_up = max(0.0, result.seconds - sum(test.seconds for test in result.tests.values()))
    return {name: test.slowest + result.pause for name, test in result.tests.items()} | {OUTSIDE_TESTS: set_up}


def _backwards(tests: Mapping[str, str], seconds: float) -> Iterator[Mapping[str, str]]:
    """One by one from the last, which shows a memo of only the latest value too. If that is slow, the rest at once."""
    left, deadline = dict(tests), time.monotonic() + seconds
    while left and time.monotonic() < deadline:
        yield dict([left.popitem()])
    if left:
        yield left


# Turns the dry runs of a target's test assemblies into what the rest needs: its inventory, and the policy's suite.


def discovery_of(
    mutants: Sequence[DiscoveredMutant],
    findings: Mapping[str, DryRunResult],
    behind: Callable[[Collection[int]], Collection[int]] = frozenset,
) -> Discovery:
    """`findings` are by assembly. `behind` takes the mutants in memos, and gives those in all that they may call."""
    tests: dict[str, Test] = {}
    reaching: dict[int, set[str]] = defaultdict(set)
    for assembly, found in findings.items():
        for name, result in found.tests.items():
            test = Test(key_of(assembly, name), name, group=key_of(assembly, result.class_name))
            tests[test.key] = test
            for mutant in result.reached:
                reaching[mutant].add(test.key)
    once = frozenset[int]().union(*(found.once for found in findings.values()))
    static = frozenset[int]().union(*(found.static for found in findings.values()))
    if memos := once - static:
        # What a memo calls may run on every lookup too, and then all passes show the same.
        fillers = set[str]().union(*(reaching[mutant] for mutant in memos))
        once |= {mutant for mutant in behind(memos) if not fillers.isdisjoint(reaching[mutant])}

    def covered(listed: DiscoveredMutant) -> DiscoveredMutant:
        mutant, known = int(listed.mutant.id), listed.coverage
        is_static = known.static or mutant in static
        every_test = known.every_test or is_static or mutant in once
        return replace(listed, coverage=Coverage(frozenset(reaching[mutant]), every_test, is_static))

    return Discovery(tuple(map(covered, mutants)), tests)


def suite_of(findings: Mapping[str, DryRunResult], hosted: Collection[str], limit: Limit) -> Suite:
    """`hosted` are the assemblies that run in the warm host."""
    groups, outside = [], defaultdict[str, frozenset[str]](frozenset)
    for assembly, found in findings.items():
        classes = found.classes
        for name, tests in classes.items():
            seconds = sum(found.tests[test].seconds for test in tests)
            reloads = assembly in hosted and name not in found.not_reloading
            keys = tuple(key_of(assembly, test) for test in tests)
            groups.append(Group(key_of(assembly, name), keys, assembly, seconds, reloads))
        for mutant in found.once:
            outside[str(mutant)] |= {key_of(assembly, name) for name in found.reached_by.get(mutant, classes)}
    isolations = frozenset(Isolation if hosted else [Isolation.NEW_PROCESS])
    writes_files = any(found.writes_files for found in findings.values())
    return Suite(groups, isolations, dict(outside), writes_files, limit)


# Where coverage may lack a test, going by the code: it credits a memo only to the test that fills it.
#
# The policy does not need this, as it settles a survivor with whole assemblies. Reuse does: it must test a survivor
# again once a test changes that only reads the memo.


def widened_for_memos(
    program: Program, tests: Iterable[Test], entries: Sequence[ReportedMutant], coverage: Sequence[Coverage]
) -> list[Coverage]:
    """Each entry's coverage; every test counts where one could call the mutant's code and was not seen to."""
    beyond = cache(_Callers(program, tests).beyond)
    return [
        replace(each, every_test=True)
        if each.tests and beyond(program.node_at(entry.mutant.file, entry.span), each.tests)
        else each
        for entry, each in zip(entries, coverage, strict=True)
    ]


def behind_memos(program: Program, entries: Sequence[ReportedMutant], memos: Collection[int]) -> set[int]:
    """The ids of the mutants in all the code that these mutants' declarations may call."""
    nodes = {int(entry.mutant.id): program.node_at(entry.mutant.file, entry.span) for entry in entries}
    called = closure((nodes[each] for each in memos if each in nodes), lambda node: program.nodes[node].uses)
    return {mutant for mutant, node in nodes.items() if node in called}


class _Callers:
    """Which tests could call a declaration, going by the code."""

    def __init__(self, program: Program, tests: Iterable[Test]) -> None:
        self._users: dict[int, list[int]] = defaultdict(list)
        for index, node in enumerate(program.nodes):
            for used in node.uses:
                self._users[used].append(index)
        # The rows of a theory share their roots, and an edit affects them together.
        self._roots = {test.key: frozenset(program.roots(test)) for test in tests}
        self._rooted: dict[int, set[frozenset[int]]] = defaultdict(set)
        for roots in set(self._roots.values()):
            for root in roots:
                self._rooted[root].add(roots)

    def beyond(self, node: int, covering: Collection[str]) -> bool:
        """Whether some test could call the declaration, and yet is not among those that cover it."""
        known = {self._roots[key] for key in covering}
        reached, pending = {node}, [node]
        while pending:
            current = pending.pop()
            if not known.issuperset(self._rooted.get(current, ())):
                return True
            unseen = [user for user in self._users.get(current, ()) if user not in reached]
            reached.update(unseen)
            pending += unseen
        return False
