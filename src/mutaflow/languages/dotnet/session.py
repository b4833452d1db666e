"""A session of the C# engine: from a build to the runners that test its mutants.

1. The tests are built, and Stryker makes the instrumented DLL. The user's assemblies get probes,
   with which each run records its footprint.
2. Each test project takes a dry run in the warm host, or else in isolated runs under its test
   platform. If one passes on neither, the project's own command tests every mutant. That command
   also says whether the tests are to blame.
3. Each mutant takes one of three routes: the switch in the instrumented DLL, a DLL of its own if
   Stryker dropped it, or the project's own command if the tests run a copy that has no switch.

On every route, core/execution.py and the policy decide which runs a verdict takes.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial, reduce
from operator import or_
from pathlib import PurePosixPath
from typing import NamedTuple

from mutaflow.core import command
from mutaflow.core.execution import Execution
from mutaflow.languages.dotnet import (
    built_copies,
    coverage_reuse,
    instrumented,
    layout,
    units,
)
from mutaflow.languages.dotnet.build import Build, fresh_build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.config import filter_of, limit_of, options_of, workers_of
from mutaflow.languages.dotnet.coverage_reuse import CoverageReuse
from mutaflow.languages.dotnet.dry_run import (
    DryRunner,
    DryRunResult,
    FailsWhenInstrumented,
    NeedsTheCommand,
    discovery_of,
    suite_of,
    with_hooks_for_all,
)
from mutaflow.languages.dotnet.footprints import Recording
from mutaflow.languages.dotnet.mutants import discovered_mutants
from mutaflow.languages.dotnet.projects import EvaluatedProject
from mutaflow.languages.dotnet.recovery import Recompiler, Recovered
from mutaflow.languages.dotnet.rewriter import NotRewritten, Rewriter
from mutaflow.languages.dotnet.runners import platforms, warm_host
from mutaflow.languages.dotnet.runners.command import open_command
from mutaflow.languages.dotnet.runners.platforms import global_json_asks_for_mtp, platform_of
from mutaflow.languages.dotnet.runners.sandbox import Library, SharedWorkspace
from mutaflow.languages.dotnet.runners.warm_host import why_no_warm_host
from mutaflow.languages.dotnet.runners.workers import Assembly, KnownTests, LibraryOf, Worker, Workers
from mutaflow.languages.protocol import BuiltInJob, CanaryJob, Job, KnownCoverage, Session, VerdictStream
from mutaflow.languages.runner import Isolation, Suite, SuiteFootprints
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.events import CoverageKept, DryRunFailed, RunnerChoice, RunnerChosen, RunnerKind, Warned
from mutaflow.model.limits import Limit
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun
from mutaflow.system.run import Run, until_refresh


@dataclass(frozen=True)
class _Route:
    """A way to test some of the mutants. Its execution opens when the first of them is tested."""

    takes: Callable[[Mutant], bool]
    execution: Callable[[], Execution]


@dataclass(frozen=True)
class _Router:
    """The mutants, and the routes that test them. Each takes the first route that fits it."""

    discovery: Discovery
    routes: Sequence[_Route] = ()
    _used: set[Execution] = field(default_factory=set)

    def test(self, waiting: Sequence[MutantRun]) -> VerdictStream:
        # The routes share their workers, so an earlier call has to end first.
        for execution in self._used:
            execution.close()
        for route in self.routes:
            taken = [mutant_run for mutant_run in waiting if route.takes(mutant_run.mutant)]
            waiting = [mutant_run for mutant_run in waiting if not route.takes(mutant_run.mutant)]
            if taken:
                self._used.add(route.execution())
                yield from route.execution().test(taken)


class _Ready(NamedTuple):
    """A test assembly with the runner on which its dry run passed, and what that showed."""

    assembly: Assembly
    dry_run: DryRunResult

    @property
    def known_tests(self) -> KnownTests:
        dry = self.dry_run
        return KnownTests(self.assembly, dry.class_of, dry.usual, dry.left_out, dry.keeps_packages)


@contextmanager
def session(run: Run, job: Job) -> Iterator[Session]:
    with ExitStack() as stack:
        build = stack.enter_context(fresh_build(run, job.target, job.texts))
        try:
            yield _Session(run, job, build, stack)
        except Untrusted:
            instrumented.forget(build)
            raise


def listed_mutants(run: Run, target: Target, files: tuple[str, ...]) -> list[DiscoveredMutant]:
    """The mutants of these sources. All sources are instrumented, as the next session needs them."""
    job = BuiltInJob(target, layout.layout(run, target).sources)
    with fresh_build(run, target, job.texts) as build:
        made = instrumented.of(run, job, build, Recompiler(run, build), Rewriter(run, target, build))
    found = discovered_mutants(made.entries, made.recovered, made.rewriting.watched)
    return [one for one in found if one.mutant.file in files]


@until_refresh
def _reasons_against_warm_hosts(run: Run, target: Target) -> dict[str, str]:
    """For each test project that the warm host does not run, the reason."""
    return {}


class _Session:
    """The steps from a build to its runners. What must outlive them goes on `stack`."""

    def __init__(self, run: Run, job: Job, build: Build, stack: ExitStack) -> None:
        self.run, self.job, self.build, self.stack = run, job, build, stack
        self._options = options_of(run.tree, job.target)
        self._limit = limit_of(self._options)
        self._filter = filter_of(self._options)
        self._why_not_warm = _reasons_against_warm_hosts(run, job.target)
        self._roslyn = Recompiler(run, build)
        self._rewriter = Rewriter(run, job.target, build)
        self._instrumented = made = instrumented.of(run, job, build, self._roslyn, self._rewriter)
        self._mutants = discovered_mutants(made.entries, made.recovered, made.rewriting.watched)
        self.recorder = self._new_recorder()
        if self.recorder:
            sites = self.recorder.probed.sites
            self._mutants = [replace(found, site=sites.get(found.mutant.id, "")) for found in self._mutants]

    def _new_recorder(self) -> Recording | None:
        run, target, made = self.run, self.job.target, self._instrumented
        if made.rewriting.failure or not made.entries:
            return None
        probed = units.probed_build(self._rewriter, self.build, made, run.tree.files)
        if not probed:
            return None
        return Recording(run.tree, target, layout.layout(run, target), self.build, probed)

    @property
    def awaiting_coverage(self) -> Sequence[DiscoveredMutant]:
        return self._mutants if coverage_reuse.is_worthwhile(self.job, self.build.space) else ()

    def discover(self, known: KnownCoverage) -> Discovery:
        self._router = self._open(known)
        return self._router.discovery

    def test(self, mutant_runs: Sequence[MutantRun]) -> VerdictStream:
        return self._router.test(mutant_runs)

    def _open(self, known: KnownCoverage) -> _Router:
        if all(found.settled for found in self._mutants):
            return _Router(Discovery(tuple(self._mutants), {}))
        try:
            return self._recording_if_the_tests_allow(known)
        except Unsupported as unsupported:
            why, generators = unsupported.why, self._instrumented.rewriting.generators
            if isinstance(unsupported, FailsWhenInstrumented) and generators:
                why = _blaming_generators(why, generators)
        self.recorder = None
        frameworks = sorted({project.test_framework.name for project in self.build.graph.tests})
        choice = RunnerChoice(RunnerKind.OWN_COMMAND, " and ".join(frameworks), why)
        execution = self._open_command(choice)
        only_route = _Route(lambda mutant: True, lambda: execution)
        return _Router(command.discovery(self._mutants), [only_route])

    def _recording_if_the_tests_allow(self, known: KnownCoverage) -> _Router:
        """A test may notice the probes, and pass on the instrumented DLL without them."""
        with ExitStack() as stack:
            try:
                router = self._on_the_instrumented_build(stack, known)
                self.stack.enter_context(stack.pop_all())
                return router
            except FailsWhenInstrumented:
                if not self.recorder or self._instrumented.rewriting.generators:
                    raise
        self.recorder = None
        built_copies.restore_replaced(self.build.space, self.build.original)
        return self._recording_if_the_tests_allow(KnownCoverage())

    def _open_command(self, choice: RunnerChoice | None = None) -> Execution:
        run, target = self.run, self.job.target
        opener = partial(open_command, run, target, self.job.texts)
        return self.stack.enter_context(command.execution(run, target, opener, choice, self._limit))

    # The dry runs

    def _on_the_instrumented_build(self, stack: ExitStack, known: KnownCoverage) -> _Router:
        if failure := self._instrumented.rewriting.failure:
            raise NeedsTheCommand(failure)
        projects = _named(self.build.graph.tests)
        candidates = [self._runners_to_try(name, project) for name, project in projects.items()]
        workers = stack.enter_context(closing(self._new_workers()))
        reuse = coverage_reuse.plan(self.job, self.build.space, known)
        ready = [self._dry_run(workers, runners, reuse) for runners in candidates]
        discovery = self._discovery(ready)
        if reuse.lost_shared_coverage(discovery):
            ready = [self._dry_run(workers, runners, CoverageReuse()) for runners in candidates]
            discovery = self._discovery(ready)
        elif reused := sum(len(reuse.reused(assembly)) for assembly in _in_the_warm_host(ready)):
            self.run.emit(CoverageKept(self.job.target.name, reused, len(discovery.tests)))
        self._require_tests(ready)
        self._warn_of(ready, discovery)
        if self.recorder:
            self.recorder.is_dry_run = False
            self.recorder.share(read for _, dry in ready for read in dry.read_once)
            # The tests' own methods are the canary of the probes.
            if discovery.clean and not any(footprint.code for footprint in discovery.clean.values()):
                self.recorder = None
        return self._router_for(workers, ready, discovery)

    def _new_workers(self) -> Workers:
        library = self._instrumented.library.read_bytes()
        highest_id = max(int(entry.mutant.id) for entry in self._instrumented.entries)
        count = workers_of(self._options, self.run.workers)
        probed = self.recorder.probed if self.recorder else None
        shared = SharedWorkspace(self.run.tree, self.build, library, highest_id, count, probed)
        return Workers(shared, self.recorder.footprint_of if self.recorder else None)

    def _runners_to_try(self, name: str, project: EvaluatedProject) -> list[Assembly]:
        """A test project with each runner that might do for it, the fastest first."""
        runners = []
        why = why_no_warm_host(self.job.target, project, self._options)
        why = why or self._why_not_warm.get(project.path, "")
        if not why:
            try:
                make_runner = warm_host.prepare(self.build, project, self._filter)
                runners.append(Assembly(name, project, make_runner))
            except Unsupported as unsupported:
                why = unsupported.why
        if why:
            self._why_not_warm[project.path] = why
        asks_for_mtp = global_json_asks_for_mtp(self.run.tree, project)
        if platform := platform_of(project, self._options, asks_for_mtp):
            make_runner = platforms.prepare(project, platform, self._filter)
            runners.append(Assembly(name, project, make_runner, platform))
        elif not project.test_framework.is_a_program:
            raise _no_tests([project.path])
        if not runners:
            why = f"{project.path} runs on neither VSTest nor Microsoft.Testing.Platform"
            raise NeedsTheCommand(why)
        return runners

    def _dry_run(self, workers: Workers, runners: list[Assembly], reuse: CoverageReuse) -> _Ready:
        """Takes the dry run on the first of these runners on which it passes."""
        assembly, *slower = runners
        stub = partial(instrumented.throwing_stub, self.build, self._instrumented)
        patience = Limit(self.job.target.max_silence, of_silence=True)
        dry_runner = DryRunner(workers, assembly, patience, stub)
        try:
            if not assembly.platform and (reused := reuse.reused(assembly.name)):
                with suppress(Unsupported):
                    dry = dry_runner.take(reused, kept_packages=reuse.times[assembly.name].keeps_packages)
                    return _Ready(assembly, reuse.completed(assembly.name, dry))
            dry = dry_runner.take()
            if slower and not (dry.tests or dry.left_out):
                raise Unsupported("it found no test to run")
            if dry.left_out and self._instrumented.rewriting.generators:
                # Generated code holds no mutant, so a test of it would pass for reflection-only.
                test = min(dry.left_out)
                raise FailsWhenInstrumented(f'the test "{test}" fails on the instrumented DLL')
            return _Ready(assembly, dry)
        except Unsupported as unsupported:
            self.run.emit(DryRunFailed(self.job.target.name, unsupported.why))
            if isinstance(unsupported, NeedsTheCommand) or not slower:
                raise
            self._why_not_warm[assembly.project.path] = unsupported.why
        workers.end_processes(0)
        return self._dry_run(workers, slower, reuse)

    def _discovery(self, ready: Sequence[_Ready]) -> Discovery:
        mutants = self._mutants
        if self._options.get("coverage-analysis") == "off":
            mutants = list(map(_reached_by_every_test, mutants))
        discovery = discovery_of(mutants, {assembly.name: dry for assembly, dry in ready})
        # An isolated run has only one coverage pass, and so cannot observe a memo.
        hides_memos = any(assembly.platform for assembly, _ in ready)
        if hides_memos and self.recorder:
            discovery = with_hooks_for_all(discovery, self.recorder.probed.static_hooks)
        return replace(discovery, hides_memos=hides_memos)

    def _require_tests(self, ready: Sequence[_Ready]) -> None:
        """Refuses a test project that shows no test for no reason, and a target with no test."""
        silent = [
            assembly.project.path
            for assembly, dry in ready
            if not (dry.tests or dry.left_out or dry.has_skipped_tests or self._filter)
        ]
        if silent or not any(dry.tests for _, dry in ready):
            raise _no_tests(silent or [assembly.project.path for assembly, _ in ready])

    def _warn_of(self, ready: Sequence[_Ready], discovery: Discovery) -> None:
        target = self.job.target.name
        for _, dry in ready:
            for test in sorted(dry.left_out):
                why = "it fails on Stryker's instrumented DLL alone, and reaches no mutant"
                self.run.emit_once(Warned(f"the test {test} is left out: {why}", target))
        is_any_reached = any(found.coverage for found in discovery.mutants)
        if isinstance(self.job, BuiltInJob) and not is_any_reached:
            what = "no test reaches any mutant, so each one is NoCoverage"
            self.run.emit_once(Warned(what, target))

    # The routes

    def _router_for(self, workers: Workers, ready: list[_Ready], discovery: Discovery) -> _Router:
        recovered, warm = self._instrumented.recovered, _in_the_warm_host(ready)
        suite = suite_of({assembly.name: dry for assembly, dry in ready}, warm, self._limit)
        suite = replace(suite, footprints=self._footprints(ready, discovery))
        known = [assembly.known_tests for assembly in ready]
        # Such a copy belongs to no worker, so it can show only one worker's mutant.
        runs_an_outside_copy = workers.shared.sandboxes[0].probe.outside_copy_ran
        count = 1 if runs_an_outside_copy else len(workers.shared.sandboxes)
        is_plain = not (runs_an_outside_copy or workers.take_turns or suite.writes_files)
        coverage_reuse.save_times(self.job, self.build.space, warm if is_plain else {})

        def execution(suite: Suite, library_of: LibraryOf | None = None) -> Execution:
            runner_for = partial(Worker, workers, assemblies=known, library_of=library_of)
            name = self.job.target.name
            opened = Execution(self.run, name, suite, runner_for, workers.stop, count)
            return self.stack.enter_context(closing(opened))

        def recompiling() -> Execution:
            plain = self._recompiled(None)
            if self.recorder:
                workers.shared.files.watch_reads()  # anew, since the compiler has read the project
            mutated = lru_cache(2 * count)(lambda id_: self._recompiled(recovered[id_]))
            isolated = replace(suite, isolations=frozenset({Isolation.NEW_PROCESS}))
            return execution(isolated, lambda mutant: mutated(mutant.id) if mutant else plain)

        def has_no_switch(mutant: Mutant) -> bool:
            needs_its_own_dll = runs_an_outside_copy and mutant.id in recovered
            return needs_its_own_dll or mutant.file in self._compiled_twice

        routes = [
            _Route(has_no_switch, cache(self._open_command)),
            _Route(lambda mutant: mutant.id not in recovered, cache(lambda: execution(suite))),
            _Route(lambda mutant: True, cache(recompiling)),
        ]
        choices = [runner_choice(assembly, self._why_not_warm) for assembly, _ in ready]
        if any(has_no_switch(found.mutant) for found in discovery.mutants):
            discovery = _with_the_command_for(has_no_switch, discovery)
            why = "the tests run them in a second assembly, where they cannot be switched on"
            choices.append(RunnerChoice(RunnerKind.OWN_COMMAND, "", why, used_for="some mutants"))
        if not isinstance(self.job, CanaryJob):
            self.run.emit_once(RunnerChosen(self.job.target.name, tuple(choices)))
        return _Router(discovery, routes)

    def _footprints(self, ready: Sequence[_Ready], discovery: Discovery) -> SuiteFootprints | None:
        if not self.recorder:
            return None
        probed = self.recorder.probed
        routine = reduce(or_, (dry.routine for _, dry in ready)) & ~probed.may_leave_unseen_state
        clean, sources = discovery.clean.values(), self.job.files
        return SuiteFootprints.of(probed.units, sources, clean, sees_state=probed.is_whole, routine=routine)

    def _recompiled(self, mutant: Recovered | None) -> Library:
        """The project's DLL with a mutant in its source, and with probes if it can take them."""
        content = self._roslyn.library(mutant)
        if self.recorder:
            with suppress(NotRewritten):
                probed = units.probed_like(self._rewriter, self.recorder.probed.library, content)
                return Library(probed, records=True, marks_lambdas=False)
        return Library(content)

    @cached_property
    def _compiled_twice(self) -> set[str]:
        """The sources that another of the tests' projects compiles too, as through a link."""
        graph = self.build.graph
        others = (project for project in graph.built if project.path != graph.source.path)
        compiled = {file for project in others for file in project.compiled}
        return compiled.intersection(self.job.files)


def runner_choice(assembly: Assembly, why_not_warm: Mapping[str, str]) -> RunnerChoice:
    """How a test project is run. `why_not_warm` has the reason of each project that is not warm."""
    framework = assembly.project.test_framework.name
    if not assembly.platform:
        return RunnerChoice(RunnerKind.WARM, framework, used_for=assembly.name)
    why = why_not_warm[assembly.project.path]
    return RunnerChoice(RunnerKind.NEW_PROCESSES, framework, why, assembly.platform, assembly.name)


def _named(projects: Sequence[EvaluatedProject]) -> Mapping[str, EvaluatedProject]:
    """Each test project by its file's name, or by its path if another has that name too."""
    stems = [PurePosixPath(project.path).stem for project in projects]
    counts, pairs = Counter(stems), zip(stems, projects, strict=True)
    return {stem if counts[stem] == 1 else project.path: project for stem, project in pairs}


def _in_the_warm_host(ready: Sequence[_Ready]) -> dict[str, DryRunResult]:
    """The dry runs that the warm host took, by their assemblies' names."""
    return {assembly.name: dry for assembly, dry in ready if not assembly.platform}


def _reached_by_every_test(found: DiscoveredMutant) -> DiscoveredMutant:
    return replace(found, coverage=replace(found.coverage, every_test=True))


def _with_the_command_for(is_chosen: Callable[[Mutant], bool], discovery: Discovery) -> Discovery:
    """The discovery, in which the project's command stands for the tests of the chosen mutants."""

    def covered(found: DiscoveredMutant) -> DiscoveredMutant:
        return replace(found, coverage=Coverage(every_test=True)) if is_chosen(found.mutant) else found

    mutants = tuple(map(covered, discovery.mutants))
    tests = {**discovery.tests, command.ALL_TESTS.key: command.ALL_TESTS}
    return replace(discovery, mutants=mutants, tests=tests)


def _no_tests(projects: Sequence[str]) -> Untrusted:
    return Untrusted(
        "no test of these projects ran, so mutants that they kill would pass for survivors",
        "Check `test-case-filter`, and that `dotnet test` runs them: "
        "a test adapter may be missing. Or remove them from `tests`.",
        projects,
    )


def _blaming_generators(why: str, generators: Sequence[str]) -> str:
    """Adds the likely cause to the reason why the instrumented DLL is not used."""
    return (
        f"{why}: the source generator {' and '.join(generators)} reads mutated code. "
        "For a faster run, put `// Stryker disable all` on the code that sets it up"
    )
