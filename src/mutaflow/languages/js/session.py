"""A session: Stryker makes the mutants, a dry run takes their coverage, and the policy tests them.

The framework's driver runs the tests wherever it gives true verdicts. Otherwise the project's
own command does. Either way, core/execution.py and the policy decide which runs a verdict takes.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from enum import IntEnum, auto

from mutaflow.core import command
from mutaflow.core.execution import Execution
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.dry_run import DryRun, suite_for, take_dry_run
from mutaflow.languages.js.dry_run_memory import DryRunMemory, KeptLaunch
from mutaflow.languages.js.footprints import Recording
from mutaflow.languages.js.layout import layout_of, project_files
from mutaflow.languages.js.mutants import InstrumentedSources, compile_errors, instrument
from mutaflow.languages.js.projects import SCRIPTS, is_test
from mutaflow.languages.js.runners.command import opener
from mutaflow.languages.js.runners.framework import (
    FrameworkRunner,
    Hangs,
    Unsupported,
    has_known_switch,
    open_runner,
    resident_runner,
)
from mutaflow.languages.js.script import FrameworkLaunch, script_of
from mutaflow.languages.js.units import SplitCode, lines_of, split_code
from mutaflow.languages.protocol import (
    BuiltInJob,
    CanaryJob,
    Job,
    KnownCoverage,
    Session,
    VerdictStream,
)
from mutaflow.languages.runner import OUTSIDE_TESTS, Isolation
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.events import DryRunFailed, RunnerChoice, RunnerChosen, RunnerKind, Warned
from mutaflow.model.footprints import union
from mutaflow.model.mutants import Discovery, MutantRun
from mutaflow.model.text import counted
from mutaflow.system import cancellation
from mutaflow.system.run import Run, until_refresh

_Tester = Callable[[Sequence[MutantRun]], VerdictStream]

_MOST_FILES_SHOWN = 5


class Probing(IntEnum):
    """Which files get probes. If the clean tests fail under both, nothing is recorded."""

    ALL = auto()
    SOURCES = auto()
    """Any other file counts as a whole. A test may compare the text of a function or a fixture."""


@contextmanager
def open_session(run: Run, job: Job) -> Iterator[Session]:
    target = job.target
    with ThreadPoolExecutor(min(2, run.workers)) as pool:
        observing = pool.submit(cancellation.inheriting(script_of), run, target)
        instrumenting = pool.submit(cancellation.inheriting(instrument), run, job)
        script, instrumented = observing.result(), instrumenting.result()
    failed_drivers = _failed_drivers(run)
    why_no_driver = script.why_no_driver or failed_drivers.get(target.name)
    test: _Tester
    recording = None
    with ExitStack() as stack:
        if not why_no_driver:
            try:
                drivers = _DriverTester(run, job, instrumented, stack)
                discovery, test = drivers.discovery, drivers.test
                recording = drivers.recording
            except Unsupported as error:
                why_no_driver = failed_drivers[target.name] = str(error)
                stack.close()
        if why_no_driver:
            open_command = opener(run, target, job.texts)
            limit = config_of(run, target).limit
            frameworks = _frameworks_of(script.launches)
            choice = RunnerChoice(RunnerKind.OWN_COMMAND, frameworks, why_no_driver)
            starting = command.execution(run, target, open_command, choice, limit)
            test = stack.enter_context(starting).test
            discovery = command.discovery(instrumented.mutants)
        yield _Session(run, job, discovery, test, recording)


@until_refresh
def _failed_drivers(run: Run) -> dict[str, str]:
    """Why the drivers could not run a target's tests, by its name. They are not tried again."""
    return {}


@until_refresh
def _failed_probings(run: Run, target: Target) -> set[Probing]:
    """Those under which a target's clean tests have failed. They are not tried again."""
    return set()


class _Session:
    """A `Session`. The user's checkers see each mutant before it is tested."""

    awaiting_coverage = ()

    def __init__(self, run: Run, job: Job, discovery: Discovery, test: _Tester, recorder: Recording | None) -> None:
        self.recorder = recorder
        self._run = run
        self._job = job
        self._test = test
        # An uncovered mutant is never tested, but a checker may still call it a CompileError.
        unsettled = [found for found in discovery.mutants if not found.settled]
        uncovered = [found.mutant for found in unsettled if not found.coverage]
        rejected = compile_errors(run, job, uncovered)
        mutants = tuple(
            replace(found, settled=rejected[found.mutant]) if found.mutant in rejected else found
            for found in discovery.mutants
        )
        self._discovery = replace(discovery, mutants=mutants)

    def discover(self, known: KnownCoverage) -> Discovery:
        return self._discovery

    def test(self, mutant_runs: Sequence[MutantRun]) -> VerdictStream:
        rejected = compile_errors(self._run, self._job, [asked.mutant for asked in mutant_runs])
        yield from rejected.items()
        if left := [asked for asked in mutant_runs if asked.mutant not in rejected]:
            yield from self._test(left)


class _DriverTester:
    """Tests mutants through the frameworks' drivers.

    Making one takes the dry run, and raises Unsupported if the tests do not pass under the drivers.
    """

    def __init__(
        self,
        run: Run,
        job: Job,
        instrumented: InstrumentedSources,
        stack: ExitStack,
    ) -> None:
        self._run = run
        self._job = job
        self._instrumented = instrumented
        self._stack = stack
        self._config = config_of(run, job.target)
        self._is_on_the_users_code = isinstance(job, BuiltInJob) and not run.parent
        self._stop = threading.Event()
        # The runners close after the executions that use them, which join the stack later.
        self._open_runners = stack.enter_context(ExitStack())
        self._runners: dict[int, FrameworkRunner] = {}

        _require_known_switch(instrumented)
        self.recording: Recording | None = None
        self._dry_run = self._record_dry_run()
        sites: Mapping[str, str] = self.recording.code.sites if self.recording else {}
        self._runners[0].facts = self._dry_run.facts
        ignores_static = self._config.ignores_static and isinstance(job, BuiltInJob)
        mutants = tuple(
            self._dry_run.with_coverage(
                replace(found, site=sites.get(found.mutant.id, "")), ignores_static=ignores_static
            )
            for found in instrumented.mutants
        )
        self.discovery = Discovery(mutants, self._dry_run.tests, self._dry_run.clean if self.recording else {})

    def test(self, mutant_runs: Sequence[MutantRun]) -> VerdictStream:
        target = self._job.target
        suite = suite_for(
            self._runner(0),
            self._dry_run,
            [asked.mutant.id for asked in mutant_runs],
            self._config.limit,
            may_reload=target.runner == "auto",
        )
        if self.recording:
            footprints = self.recording.for_the_policy(self._dry_run.clean.values())
            suite = replace(suite, footprints=footprints, runs_single_tests=True)
        if not isinstance(self._job, CanaryJob):
            launches = script_of(self._run, target).launches
            is_warm = Isolation.RELOADED in suite.isolations
            choice = runner_choice(target.runner, launches, self._dry_run, is_warm=is_warm)
            self._run.emit_once(RunnerChosen(target.name, (choice,)))
        execution = Execution(self._run, target.name, suite, self._runner, self._stop)
        self._stack.callback(execution.close)
        return execution.test(mutant_runs)

    def _runner(self, worker: int) -> FrameworkRunner:
        if worker not in self._runners:
            run, target, files = self._run, self._job.target, self._instrumented.files
            if self.recording and self._is_on_the_users_code and run.residents.outlive_edits:
                opening = resident_runner(run, target, worker, files, self._stop, self.recording)
            else:
                opening = open_runner(run, target, files, self._stop, self.recording)
            runner = self._runners[worker] = self._open_runners.enter_context(opening)
            if worker:  # the first worker's runner is opened for the dry run itself
                runner.facts = self._dry_run.facts
        return self._runners[worker]

    def _record_dry_run(self) -> DryRun:
        """Takes the dry run with the most probes under which the clean tests pass."""
        run, target = self._run, self._job.target
        code, failed = split_code(run, target, self._instrumented), _failed_probings(run, target)
        for probing in Probing:
            if probing not in failed:
                try:
                    return self._probed_dry_run(code, probing)
                except Hangs:
                    raise
                except Unsupported as unsupported:
                    run.emit(DryRunFailed(target.name, str(unsupported)))
                    failed.add(probing)
                self._open_runners.close()
                self._runners.clear()
        self.recording = None
        return self._take_dry_run(may_be_flaky=False)

    def _probed_dry_run(self, code: SplitCode, probing: Probing) -> DryRun:
        run, target = self._run, self._job.target
        if probing is Probing.SOURCES:
            code = code.only(set(layout_of(run, target).sources))
        recording = self.recording = Recording(run, target, code)
        memory = None
        if probing is Probing.ALL and self._is_on_the_users_code:
            memory = DryRunMemory(run, target, recording, self._instrumented.mutants)
        kept = memory.recall() if memory else ()
        try:
            dry_run = self._take_dry_run(may_be_flaky=probing is Probing.ALL, kept=kept)
        except Unsupported as error:
            if kept and not isinstance(error, Hangs):
                # The probes did no harm before, so a test is likely to be red. Its own command then says so.
                run.emit(DryRunFailed(target.name, str(error)))
                with command.commands(target, opener(run, target, {})):
                    pass
            raise
        clean = dry_run.clean
        for file in dry_run.facts.sizes:
            if not recording.has_seen(file, union([clean[file], clean[OUTSIDE_TESTS]])):
                raise Unsupported(f"the recorder did not see {file} load")
        recording.settle(clean, lines_of(run, code, self._instrumented))
        if memory:
            self._stack.enter_context(memory.keeping(dry_run.launches, dry_run.warmth))
        if probing is Probing.SOURCES:
            line = "the tests fail with probes in their own code, so each test file counts as a whole for reuse"
            run.emit_once(Warned(line, target.name))
        return dry_run

    def _take_dry_run(self, *, may_be_flaky: bool, kept: Sequence[KeptLaunch] = ()) -> DryRun:
        target = self._job.target
        dry_run = take_dry_run(self._runner(0), target.max_silence, may_be_flaky=may_be_flaky, kept=kept)
        if not dry_run.tests:
            line = script_of(self._run, target).line
            raise Untrusted(
                "the runner found no test to run, so there is nothing to score",
                f"Check that `{line}` finds tests, and does not skip them all.",
            )
        self._warn_of_files_not_run(dry_run)
        return replace(dry_run, added_lines=self._added_lines(dry_run))

    def _added_lines(self, dry_run: DryRun) -> dict[str, int]:
        """How many lines Stryker has added to each test file, to turn its type checks off."""
        rewritten = self._instrumented.files
        added = {}
        for file in dry_run.files.intersection(rewritten).difference(self._job.files):
            added[file] = rewritten[file].count(b"\n") - self._run.tree.read(file).count(b"\n")
        return added

    def _warn_of_files_not_run(self, dry_run: DryRun) -> None:
        """Warns of files that are named as tests, and that the framework's config leaves out."""
        run, target = self._run, self._job.target
        own_files = set(project_files(run.tree, target).values())
        scripts = [path for path in layout_of(run, target).code if path.endswith(SCRIPTS)]
        # A file in `__tests__` may be a fixture, so only its own name counts.
        named = {path for path in scripts if is_test(path.replace("__tests__/", ""))}
        if missing := sorted((named & own_files) - dry_run.files):
            what = counted(len(missing), "test file")
            shown = ", ".join(missing[:_MOST_FILES_SHOWN])
            line = f"the test runner's configuration leaves out {what}: {shown}"
            run.emit_once(Warned(line, target.name))


def runner_choice(
    setting: str,
    launches: Sequence[FrameworkLaunch],
    dry_run: DryRun,
    *,
    is_warm: bool,
) -> RunnerChoice:
    """How the drivers run the tests, and why if not warm. `setting` is the target's `runner`."""
    frameworks = _frameworks_of(launches)
    if is_warm:
        return RunnerChoice(RunnerKind.WARM, frameworks)
    if setting != "auto":
        why = f"the target has `runner: {setting}`"
    elif all(launch.row.reporter_flags and not launch.row.warm_script for launch in launches):
        why = f"it does not run {frameworks}"
    elif dry_run.facts.runs_elsewhere:
        why = "the tests run your code in processes of their own"
    elif not any(launch.report.reloads for launch in dry_run.launches):
        why = f"it does not run this version or configuration of {frameworks}"
    else:
        why = "no test file that reaches these mutants acts the same after a reload"
    return RunnerChoice(RunnerKind.NEW_PROCESSES, frameworks, why)


def _frameworks_of(launches: Sequence[FrameworkLaunch]) -> str:
    return " and ".join(sorted({launch.framework for launch in launches}))


def _require_known_switch(instrumented: InstrumentedSources) -> None:
    files = {found.mutant.file for found in instrumented.mutants if not found.settled}
    if not all(has_known_switch(instrumented.files.get(file, b"")) for file in files):
        why = "this StrykerJS switches its mutants on in a way that mutaflow does not know"
        raise Unsupported(why)
