"""Opens a session on the fastest runners whose dry run passes.

Each test project tries the warm host, and then isolated runs under its test platform. If one of them passes on
neither, the project's own command tests every mutant. It is also what says whether the tests are to blame.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial
from pathlib import PurePosixPath

from mutaflow.core import command
from mutaflow.core.execution import Execution
from mutaflow.languages.dotnet import (
    coverage_reuse,
    instrumented,
    layout,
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
    behind_memos,
    discovery_of,
    suite_of,
    widened_for_memos,
)
from mutaflow.languages.dotnet.mutants import discovered_mutants
from mutaflow.languages.dotnet.projects import EvaluatedProject
from mutaflow.languages.dotnet.recovery import Recompiler
from mutaflow.languages.dotnet.runners import platforms, warm_host
from mutaflow.languages.dotnet.runners.command import open_command
from mutaflow.languages.dotnet.runners.platforms import global_json_asks_for_mtp, platform_of
from mutaflow.languages.dotnet.runners.sandbox import SharedWorkspace
from mutaflow.languages.dotnet.runners.warm_host import why_no_warm_host
from mutaflow.languages.dotnet.runners.workers import Assembly, KnownTests, Worker, Workers
from mutaflow.languages.protocol import BuiltInJob, CanaryJob, InjectedJob, Job, KnownCoverage, Session, VerdictStream
from mutaflow.languages.runner import Isolation, Suite
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.events import CoverageKept, RunnerChoice, RunnerChosen, RunnerKind, Warned
from mutaflow.model.limits import Limit
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Mutant, MutantRun
from mutaflow.system.run import Run, until_refresh


@dataclass(frozen=True)
class _Route:
    """A way to test some of the mutants. Its execution is opened when the first of them is asked for."""

    takes: Callable[[Mutant], bool]
    execution: Callable[[], Execution]


@dataclass(frozen=True)
class _Routed:
    inventory: Discovery
    routes: Sequence[_Route] = ()
    _used: set[Execution] = field(default_factory=set)

    def test(self, mutant_runs: Sequence[MutantRun]) -> VerdictStream:
        for execution in self._used:  # the routes share their workers, so an earlier call has to end first
            execution.close()
        for route in self.routes:
            taken = [mutant_run for mutant_run in mutant_runs if route.takes(mutant_run.mutant)]
            mutant_runs = [mutant_run for mutant_run in mutant_runs if not route.takes(mutant_run.mutant)]
            if taken:
                self._used.add(route.execution())
                yield from route.execution().test(taken)


@contextmanager
def session(run: Run, job: Job) -> Iterator[Session]:
    with ExitStack() as stack:
        build = stack.enter_context(fresh_build(run, job.target, job.texts))
        try:
            yield _Session(run, job, build, stack)
        except Untrusted:
            instrumented.forget(build)
            raise


@until_refresh
def _why_no_warm_host_by_project(run: Run, target: Target) -> dict[str, str]:
    """By test project, why the warm host does not run it."""
    return {}


class _Session:
    """The steps from a build to its runners. What must outlive them goes on `stack`."""

    def __init__(self, run: Run, job: Job, build: Build, stack: ExitStack) -> None:
        self.run, self.job, self.build, self.stack = run, job, build, stack
        target = job.target
        self._options = options_of(run.tree, target)
        self._limit = limit_of(self._options)
        self._filter = filter_of(self._options)
        self._roslyn = stack.enter_context(Recompiler(run, target, build))
        self._made = instrumented.of(run, job, build, self._roslyn)
        self._mutants = discovered_mutants(self._made.entries, self._made.recovered, self._made.rewriting.watched)
        self._declined = _why_no_warm_host_by_project(run, target)

    @property
    def awaiting_coverage(self) -> Sequence[DiscoveredMutant]:
        return self._mutants if coverage_reuse.is_worthwhile(self.job, self.build.space) else ()

    def discover(self, known: KnownCoverage) -> Discovery:
        self._runners = self._open(known)
        return self._runners.inventory

    def test(self, mutant_runs: Sequence[MutantRun]) -> VerdictStream:
        return self._runners.test(mutant_runs)

    def _open(self, known: KnownCoverage) -> _Routed:
        if all(listed.settled for listed in self._mutants):
            return _Routed(Discovery(tuple(self._mutants), {}))
        try:
            with ExitStack() as stack:
                opened = self._on_the_instrumented_build(stack, known)
                self.stack.enter_context(stack.pop_all())
                return opened
        except Unsupported as unsupported:
            why = unsupported.why
            if isinstance(unsupported, FailsWhenInstrumented) and (generators := self._made.rewriting.generators):
                why = _blaming_generators(why, generators)
        frameworks = sorted({project.test_framework.name for project in self.build.graph.tests})
        choice = RunnerChoice(RunnerKind.OWN_COMMAND, " and ".join(frameworks), why)
        execution = self.stack.enter_context(self._command(choice))
        return _Routed(command.inventory(self._mutants), [_Route(lambda mutant: True, lambda: execution)])

    def _command(self, choice: RunnerChoice | None = None) -> AbstractContextManager[Execution]:
        opener = partial(open_command, self.run, self.job.target, self.job.texts)
        return command.execution(self.run, self.job.target, opener, choice, self._limit)

    # The dry runs

    def _on_the_instrumented_build(self, stack: ExitStack, known: KnownCoverage) -> _Routed:
        run, made = self.run, self._made
        if made.rewriting.failure:
            raise NeedsTheCommand(made.rewriting.failure)
        ladders = [self._ladder(name, project) for name, project in _named(self.build.graph.tests).items()]
        highest = max(int(entry.mutant.id) for entry in made.entries)
        count = workers_of(self._options, run.workers)
        shared = SharedWorkspace(run.tree, self.build, made.library.read_bytes(), highest, count)
        workers = stack.enter_context(closing(Workers(shared)))
        reuse = coverage_reuse.plan(self.job, self.build.space, known)
        chosen = [self._dry_run(workers, ladder, reuse) for ladder in ladders]
        found = self._inventory(chosen)
        if reuse.lost_shared_coverage(found):
            chosen = [self._dry_run(workers, ladder, CoverageReuse()) for ladder in ladders]
            found = self._inventory(chosen)
        elif spared := sum(len(reuse.spared(assembly.name)) for assembly, _ in chosen if not assembly.platform):
            run.emit(CoverageKept(self.job.target.name, spared, len(found.tests)))
        self._report(chosen, found)
        return self._routed(workers, chosen, found)

    def _ladder(self, name: str, project: EvaluatedProject) -> list[Assembly]:
        """The runners to try for a test project, the fastest first."""
        ladder = []
        why = why_no_warm_host(self.job.target, project, self._options) or self._declined.get(project.path)
        try:
            if not why:
                ladder.append(Assembly(name, project, warm_host.prepare(self.build, project, self._filter)))
        except Unsupported as unsupported:
            why = unsupported.why
        if why:
            self._declined[project.path] = why
        asks_for_mtp = global_json_asks_for_mtp(self.run.tree, project)
        if platform := platform_of(project, self._options, asks_for_mtp):
            ladder.append(Assembly(name, project, platforms.prepare(project, platform, self._filter), platform))
        elif not project.test_framework.is_a_program:
            raise _no_tests([project.path])
        if not ladder:
            raise NeedsTheCommand(f"{project.path} runs on neither VSTest nor Microsoft.Testing.Platform")
        return ladder

    def _dry_run(
        self, workers: Workers, ladder: Sequence[Assembly], reuse: CoverageReuse
    ) -> tuple[Assembly, DryRunResult]:
        assembly, *slower = ladder
        stub = partial(instrumented.throwing_stub, self.build, self._made)
        dry_run = DryRunner(workers, assembly, Limit(self.job.target.max_silence, of_silence=True), stub)
        try:
            if not assembly.platform and (spared := reuse.spared(assembly.name)):
                with suppress(Unsupported):
                    return assembly, reuse.completed(assembly.name, dry_run.take(spared))
            findings = dry_run.take()
            if slower and not (findings.tests or findings.left_out):
                raise Unsupported("it found no test to run")
            if findings.left_out and self._made.rewriting.generators:
                # Generated code holds no mutant, so a test of it would pass for one that only inspects the library.
                raise FailsWhenInstrumented(f'the test "{min(findings.left_out)}" fails on the instrumented DLL')
            return assembly, findings
        except Unsupported as unsupported:
            if isinstance(unsupported, NeedsTheCommand) or not slower:
                raise
            self._declined[assembly.project.path] = unsupported.why
        workers.end_processes(0)
        return self._dry_run(workers, slower, reuse)

    def _inventory(self, chosen: Sequence[tuple[Assembly, DryRunResult]]) -> Discovery:
        entries, program = self._made.entries, partial(layout.program, self.run, self.job.target)
        findings = {assembly.name: found for assembly, found in chosen}
        mutants = self._mutants
        if self._options.get("coverage-analysis") == "off":
            mutants = [replace(listed, coverage=replace(listed.coverage, every_test=True)) for listed in mutants]
        found = discovery_of(mutants, findings, lambda ids: behind_memos(program(), entries, ids))
        if isinstance(self.job, InjectedJob) or not any(assembly.platform for assembly, _ in chosen):
            return found
        # An isolated run has only one coverage pass, and so cannot observe a memo.
        observed = [listed.coverage for listed in found.mutants]
        coverage = widened_for_memos(program(), found.tests.values(), entries, observed)
        widened = (replace(listed, coverage=wider) for listed, wider in zip(found.mutants, coverage, strict=True))
        return replace(found, mutants=tuple(widened))

    def _report(self, chosen: Sequence[tuple[Assembly, DryRunResult]], found: Discovery) -> None:
        silent = [
            assembly.project.path
            for assembly, findings in chosen
            if not (findings.tests or findings.left_out or findings.has_skipped_tests or self._filter)
        ]
        if silent or not any(findings.tests for _, findings in chosen):
            raise _no_tests(silent or [assembly.project.path for assembly, _ in chosen])
        for _, findings in chosen:
            for test in sorted(findings.left_out):
                self._warn(_left_out_warning(test))
        if isinstance(self.job, BuiltInJob) and not any(listed.coverage for listed in found.mutants):
            self._warn("no test reaches any mutant, so each one is NoCoverage")

    # The routes

    def _routed(self, workers: Workers, chosen: Sequence[tuple[Assembly, DryRunResult]], found: Discovery) -> _Routed:
        run, name, recovered = self.run, self.job.target.name, self._made.recovered
        hosted = {assembly.name: findings for assembly, findings in chosen if not assembly.platform}
        suite = suite_of({assembly.name: findings for assembly, findings in chosen}, hosted, self._limit)
        known = [
            KnownTests(assembly, findings.class_of, findings.usual, findings.left_out) for assembly, findings in chosen
        ]
        # Such a copy belongs to no worker, so it can show only one worker's mutant.
        runs_an_outside_copy = workers.shared.sandboxes[0].probe.outside_copy_ran
        count = 1 if runs_an_outside_copy else len(workers.shared.sandboxes)
        is_plain = not (runs_an_outside_copy or workers.take_turns or suite.writes_files)
        coverage_reuse.save_times(self.job, self.build.space, hosted if is_plain else {})

        def execution(suite: Suite, library_of: Callable[[Mutant | None], bytes] | None = None) -> Execution:
            runner_for = partial(Worker, workers, assemblies=known, library_of=library_of)
            return self.stack.enter_context(closing(Execution(run, name, suite, runner_for, workers.stop, count)))

        def recompiling() -> Execution:
            plain = self._roslyn.library(None)
            mutated = lru_cache(2 * count)(lambda mutant: self._roslyn.library(recovered[mutant.id]))
            in_new_processes = replace(suite, isolations=frozenset({Isolation.NEW_PROCESS}))
            return execution(in_new_processes, lambda mutant: mutated(mutant) if mutant else plain)

        def has_no_switch(mutant: Mutant) -> bool:
            return mutant.file in self._compiled_twice or (runs_an_outside_copy and mutant.id in recovered)

        choices = [runner_choice(assembly, self._declined) for assembly, _ in chosen]
        routes = [
            _Route(has_no_switch, cache(lambda: self.stack.enter_context(self._command()))),
            _Route(lambda mutant: mutant.id not in recovered, cache(lambda: execution(suite))),
            _Route(lambda mutant: True, cache(recompiling)),
        ]
        if any(has_no_switch(listed.mutant) for listed in found.mutants):
            unseen = Coverage(every_test=True)
            mutants = [
                replace(listed, coverage=unseen) if has_no_switch(listed.mutant) else listed for listed in found.mutants
            ]
            found = Discovery(tuple(mutants), {**found.tests, command.ALL_TESTS.key: command.ALL_TESTS})
            why = "the tests run them in a second assembly, where they cannot be switched on"
            choices.append(RunnerChoice(RunnerKind.OWN_COMMAND, "", why, used_for="some mutants"))
        if not isinstance(self.job, CanaryJob):
            run.emit_once(RunnerChosen(name, tuple(choices)))
        return _Routed(found, routes)

    @cached_property
    def _compiled_twice(self) -> set[str]:
        """The sources that another of the tests' projects compiles too, as through a link."""
        graph = self.build.graph
        others = (project for project in (*graph.linked, *graph.tools) if project.path != graph.source.path)
        return {file for project in others for file in project.compiled}.intersection(self.job.files)

    def _warn(self, text: str) -> None:
        self.run.emit_once(Warned(text, self.job.target.name))


def runner_choice(assembly: Assembly, declined: Mapping[str, str]) -> RunnerChoice:
    """How a test project is run. `declined` says, by project, why the warm host does not run it."""
    framework = assembly.project.test_framework.name
    if not assembly.platform:
        return RunnerChoice(RunnerKind.WARM, framework, used_for=assembly.name)
    why = declined[assembly.project.path]
    return RunnerChoice(RunnerKind.NEW_PROCESSES, framework, why, assembly.platform, assembly.name)


def _named(projects: Sequence[EvaluatedProject]) -> Mapping[str, EvaluatedProject]:
    """Each test project by its file's name, or by its path if another has that name too."""
    stems = [PurePosixPath(project.path).stem for project in projects]
    counts = Counter(stems)
    return {stem if counts[stem] == 1 else project.path: project for stem, project in zip(stems, projects, strict=True)}


def _no_tests(projects: Sequence[str]) -> Untrusted:
    return Untrusted(
        "no test of these projects ran, so mutants that they kill would pass for survivors",
        "Check `test-case-filter`, and that `dotnet test` runs them: a test adapter may be missing. "
        "Or remove them from `tests`.",
        projects,
    )


def _left_out_warning(test: str) -> str:
    """For a warning."""
    return f"the test {test} is left out: it fails on Stryker's instrumented DLL alone, and reaches no mutant"


def _blaming_generators(why: str, generators: Sequence[str]) -> str:
    """Adds the likely cause to the reason why the instrumented DLL is not used."""
    return (
        f"{why}: the source generator {' and '.join(generators)} reads mutated code. "
        "For a faster run, put `// Stryker disable all` on the code that sets it up"
    )
