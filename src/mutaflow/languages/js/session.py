"""One look at a target: Stryker lists the mutants, a dry run takes their coverage, and the policy tests them.

The framework's driver runs the tests if it is true to the project. Otherwise the project's own command does.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from mutaflow.core import command
from mutaflow.core.execution import Execution, require_room
from mutaflow.languages.js import built_copies, mutants
from mutaflow.languages.js.config import config_of, limit_of
from mutaflow.languages.js.dry_run import DryRun, differences
from mutaflow.languages.js.layout import layout_of, project_files
from mutaflow.languages.js.mutants import InstrumentedSources
from mutaflow.languages.js.projects import SCRIPTS, is_test
from mutaflow.languages.js.runners import command as own_command
from mutaflow.languages.js.runners import framework
from mutaflow.languages.js.runners.driver import DriverRequest
from mutaflow.languages.js.runners.framework import FrameworkRunner, LaunchResult, Unsupported
from mutaflow.languages.js.script import FrameworkLaunch, script_of
from mutaflow.languages.protocol import BuiltInJob, CanaryJob, Job, KnownCoverage, VerdictStream
from mutaflow.languages.runner import Ending, RunResult
from mutaflow.model.errors import Untrusted
from mutaflow.model.events import RunnerChoice, RunnerChosen, RunnerKind, Warned
from mutaflow.model.limits import Allowance
from mutaflow.model.mutants import Discovery, MutantRun
from mutaflow.model.text import counted
from mutaflow.system import cancellation
from mutaflow.system.run import Run, until_refresh

_MOST_SHOWN = 5


@contextmanager
def session(run: Run, job: Job) -> Iterator["_Session"]:
    with ThreadPoolExecutor(min(2, run.workers)) as pool:
        observing = pool.submit(cancellation.inheriting(script_of), run, job.target)
        instrumenting = pool.submit(cancellation.inheriting(mutants.instrument), run, job)
        script, instrumented = observing.result(), instrumenting.result()
    unsupported = _without_a_driver(run)
    why = script.why_none or unsupported.get(job.target.name)
    with ExitStack() as stack:
        if not why:
            try:
                driven = _Driven(run, job, instrumented, stack)
                inventory, test = driven.inventory, driven.test
            except Unsupported as error:
                why = unsupported[job.target.name] = str(error)
                stack.close()
        if why:
            opener, limit = own_command.opener(run, job.target, job.texts), limit_of(config_of(run, job.target))
            choice = RunnerChoice(RunnerKind.OWN_COMMAND, _frameworks_of(script.launches), why)
            execution = stack.enter_context(command.execution(run, job.target, opener, choice, limit))
            inventory, test = command.inventory(instrumented.mutants), execution.test
        yield _Session(run, job, inventory, test)


@until_refresh
def _without_a_driver(run: Run) -> dict[str, str]:
    """By target, why no framework's driver suits it."""
    return {}


class _Session:
    """Has the user's checkers look at each mutant before it is tested."""

    awaiting_coverage = ()

    def __init__(
        self, run: Run, job: Job, inventory: Discovery, test: Callable[[Sequence[MutantRun]], VerdictStream]
    ) -> None:
        self._run, self._job, self._test = run, job, test
        # No trial will ask for an uncovered mutant, but a checker may call it a CompileError.
        uncovered = [each.mutant for each in inventory.mutants if not each.coverage and not each.settled]
        rejected = mutants.rejected(run, job, uncovered)
        listed = (replace(each, settled=rejected.get(each.mutant, each.settled)) for each in inventory.mutants)
        self._discovery = replace(inventory, mutants=tuple(listed))

    def discover(self, known: KnownCoverage) -> Discovery:
        return self._discovery

    def test(self, trials: Sequence[MutantRun]) -> VerdictStream:
        rejected = mutants.rejected(self._run, self._job, [trial.mutant for trial in trials])
        yield from rejected.items()
        if left := [trial for trial in trials if trial.mutant not in rejected]:
            yield from self._test(left)


class _Driven:
    """Tests mutants through the frameworks' drivers. Raises Unsupported if the tests do not pass under them."""

    def __init__(self, run: Run, job: Job, instrumented: InstrumentedSources, stack: ExitStack) -> None:
        self._run, self._job, self._instrumented, self._stack = run, job, instrumented, stack
        self._config = config_of(run, job.target)
        self._stop = threading.Event()
        self._open_runners = stack.enter_context(ExitStack())  # these close after the executions that use them
        self._runners: dict[int, FrameworkRunner] = {}
        live = {each.mutant.file for each in instrumented.mutants if not each.settled}
        if not all(framework.has_switch(instrumented.files.get(file, b"")) for file in live):
            raise Unsupported("this StrykerJS switches its mutants on in a way that mutaflow does not know")
        self._dry = self._dry_run()
        self._runners[0].usual = self._dry.usual
        ignores_static = self._config.options.get("ignoreStatic") is True and isinstance(job, BuiltInJob)
        listed = (self._dry.covered(each, ignores_static=ignores_static) for each in instrumented.mutants)
        self.inventory = Discovery(tuple(listed), self._dry.tests)

    def test(self, trials: Sequence[MutantRun]) -> VerdictStream:
        target = self._job.target
        files = self._dry.files_reaching([trial.mutant.id for trial in trials])
        may_reload = target.runner == "auto" and not self._dry.usual.runs_elsewhere
        reloading = self._reloading(files) if may_reload else set()
        if not isinstance(self._job, CanaryJob):
            launches = script_of(self._run, target).launches
            choice = runner_choice(target.runner, launches, self._dry, is_warm=bool(reloading))
            self._run.emit_once(RunnerChosen(target.name, (choice,)))
        suite = self._dry.suite(reloading, limit_of(self._config))
        execution = Execution(self._run, target.name, suite, self._runner, self._stop)
        self._stack.callback(execution.close)
        return execution.test(trials)

    def _runner(self, worker: int) -> FrameworkRunner:
        if worker not in self._runners:
            opening = framework.opened(self._run, self._job.target, self._instrumented.files, self._stop)
            self._runners[worker] = runner = self._open_runners.enter_context(opening)
            if worker:
                runner.usual = self._dry.usual
        return self._runners[worker]

    def _dry_run(self) -> DryRun:
        runner, patience = self._runner(0), Allowance(self._job.target.max_silence, of_silence=True)
        passes, by_order = [], dict[str, frozenset[str]]()
        for number in range(len(runner.drivers)):
            first = runner.clean_pass(number, DriverRequest(coverage=True), patience)
            if not first.result.passed:
                raise self._blame(runner, number, first.result, patience)
            passes.append(first)
            if first.answer.shares_memory and len(first.answer.files) > 1:
                backwards = runner.clean_pass(
                    number, DriverRequest(coverage=True, bail=False, backwards=True), patience
                )
                by_order |= differences(first, backwards)
        built_copies.require_unloaded(runner.space)
        dry = DryRun(passes, self._added_lines(passes), by_order)
        if not dry.tests:
            raise Untrusted(
                "the runner found no test to run, so there is nothing to score",
                f"Check that `{script_of(self._run, self._job.target).line}` finds tests, and does not skip them all.",
            )
        self._warn_of_files_not_run(passes)
        return dry

    def _blame(self, runner: FrameworkRunner, number: int, failure: RunResult, patience: Allowance) -> Exception:
        require_room(runner.folders)
        runner.retire()
        if (
            failure.ending is not Ending.TIMED_OUT
            and runner.clean_pass(number, DriverRequest(), patience).result.passed
        ):
            return command.flaky_at_the_start(failure)
        who = f'the test "{failure.culprit}" fails' if failure.culprit else "the tests fail"
        name = runner.drivers[number].launch.framework
        return Unsupported(f"{who} on instrumented code under mutaflow's driver for {name}: {failure.message}")

    def _reloading(self, files: set[str]) -> set[str]:
        """Runs these files once more, warm, to see which of them a reload is true to."""
        runner, trusted, distrusted = self._runner(0), set[str](), set[str]()
        for number, first in enumerate(self._dry.passes):
            own = [file for file in first.answer.files if file in files]
            passed: set[str] = set()
            if own and first.answer.reloads:
                seconds = self._dry.usual.start + sum(self._dry.usual.seconds[file] for file in own)
                allowance = limit_of(self._config).allowance(seconds, self._dry.usual.memory)
                again = runner.clean_pass(number, DriverRequest(files=own, warm=True, coverage=True), allowance)
                passed = self._dry.reloading_files(number, again)
            trusted |= passed
            distrusted |= set(own) - passed
        return trusted - distrusted

    def _added_lines(self, passes: Sequence[LaunchResult]) -> dict[str, int]:
        rewritten, tree = self._instrumented.files, self._run.tree
        files = {
            file for one in passes for file in one.answer.files if file in rewritten and file not in self._job.files
        }
        return {file: rewritten[file].count(b"\n") - tree.read(file).count(b"\n") for file in files}

    def _warn_of_files_not_run(self, passes: Sequence[LaunchResult]) -> None:
        """These are named as tests, and the framework's own configuration leaves them out."""
        run, target = self._run, self._job.target
        own = set(project_files(run.tree, target).values()).intersection(layout_of(run, target).code)
        named = {path for path in own if path.endswith(SCRIPTS) and is_test(path.replace("__tests__/", ""))}
        if missing := sorted(named.difference(*(one.answer.files for one in passes))):
            shown = ", ".join(missing[:_MOST_SHOWN])
            what = counted(len(missing), "test file")
            line = f"the test runner's configuration leaves out {what}: {shown}"
            run.emit_once(Warned(line, target.name))


def runner_choice(setting: str, launches: Sequence[FrameworkLaunch], dry: DryRun, *, is_warm: bool) -> RunnerChoice:
    """How the drivers run the tests, and why if not warm. `setting` is the target's `runner`."""
    frameworks = _frameworks_of(launches)
    if is_warm:
        return RunnerChoice(RunnerKind.WARM, frameworks)
    if setting != "auto":
        why = f"the target has `runner: {setting}`"
    elif all(launch.row.reporter_flags for launch in launches):
        why = f"it does not run {frameworks}"
    elif dry.usual.runs_elsewhere:
        why = "the tests run your code in processes of their own"
    elif not any(result.answer.reloads for result in dry.passes):
        why = f"it does not run this version or configuration of {frameworks}"
    else:
        why = "no test file that reaches these mutants acts the same after a reload"
    return RunnerChoice(RunnerKind.NEW_PROCESSES, frameworks, why)


def _frameworks_of(launches: Sequence[FrameworkLaunch]) -> str:
    return " and ".join(sorted({launch.framework for launch in launches}))
