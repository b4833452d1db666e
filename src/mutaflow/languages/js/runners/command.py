"""Runs tests on code that is not instrumented: the project's own command, and clean runs.

The command runs on sources that hold one mutant or none. A step of it that judges the code without
running it must not kill the mutant, and that takes two rules:

- A linter is found beforehand and skipped, so that the steps after it still run. This is the only
  rule for a script whose tests cannot be told from its other steps.
- Where the script's launches are known, a failure outside them is no kill: the launches then run
  by themselves. This covers what cannot be found or skipped, such as a coverage threshold or a
  linter that is no Node program.

Nor may a type error kill. The mutated file is never checked, but a mutant can change a type that
other files use. Once that is seen, no file is checked. What still does not compile gets no verdict
of the tests.
"""

import re
import subprocess
import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from mutaflow.core.command import ALL_TESTS
from mutaflow.languages.js import mutants, workspaces
from mutaflow.languages.js.build import command_env, installation_for
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.frameworks import Framework
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.projects import project_folder
from mutaflow.languages.js.rewriting import Rewriter
from mutaflow.languages.js.runners.driver import DriverRequest
from mutaflow.languages.js.runners.framework import LaunchResult, Unsupported, open_runner
from mutaflow.languages.js.script import NPM_TEST, ScriptObserver, TestScript, script_of, shown
from mutaflow.languages.js.workspaces import Overlay
from mutaflow.languages.paths import joined
from mutaflow.languages.runner import Command, Ending, Opener, RunResult, wait_within
from mutaflow.model.config import Target
from mutaflow.model.events import Warned
from mutaflow.model.limits import Allowance
from mutaflow.model.mutants import Mutant, Test
from mutaflow.model.results import CleanRun, CompileError
from mutaflow.model.text import Text
from mutaflow.system import processes
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.usage import Meter
from mutaflow.system.workspace import Workspace, workspace

_Measured = tuple[RunResult, int]
"""A result, and the most bytes that one process of its run held."""

_TSC_ERROR = re.compile(r"^(\S.*?)\((\d+),\d+\): error (.*)", re.MULTILINE)
_TYPE_ERROR = re.compile(r"TS\d{4,5}:")


# The project's own command


def opener(run: Run, target: Target, injected: Mapping[str, Text]) -> Opener:
    """Gives each worker the command in a workspace. `injected` stands in for the user's files."""

    @contextmanager
    def open_command() -> Iterator[Command]:
        script_of(run, target)  # it may take a workspace, which is free again by the next line
        with workspaces.reserved(run) as name:
            yield _Command(run, target, Rewriter(run, target, injected), name)

    return open_command


@dataclass
class _CommandSetup:
    """How a target's command is run. All its workers share this."""

    script: TestScript
    linters: tuple[str, ...] = ()
    """The steps that judge how the code is written. They would kill every mutant."""
    checks_types: bool = False
    """Whether `@ts-nocheck` must stay out, because a step that cannot be skipped may reject it."""
    unchecked: Sequence[str] = ()
    """The files whose types are not checked, besides the mutated one. The controls leave them out too."""
    has_sought_linters: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


@until_refresh
def _setup_of(run: Run, target: Target) -> _CommandSetup:
    return _CommandSetup(script_of(run, target))


class _Command:
    """The project's test command in one workspace."""

    def __init__(self, run: Run, target: Target, rewriter: Rewriter, name: str) -> None:
        self._run = run
        self._target = target
        self._rewriter = rewriter
        self._name = name
        self._setup = _setup_of(run, target)
        space = workspace(run.tree, name)
        self.folders = (space.top, space.temp)

    @property
    def line(self) -> str:
        return self._setup.script.line

    def run(self, mutant: Mutant | None, allowance: Allowance, stop: threading.Event) -> _Measured:
        setup = self._setup
        if mutant and setup.script.command:
            with setup.lock:
                if not setup.has_sought_linters:
                    self._find_linters(allowance, stop)
                    setup.has_sought_linters = True
        unchecked = setup.unchecked
        overlay = self._rewriter.overlay(mutant, checks_types=setup.checks_types, unchecked=unchecked)
        with self._built(overlay) as (space, errors):
            if errors:
                return RunResult(Ending.NOT_BUILT, message=errors), 0
            result, memory = self._test(space, allowance, stop, is_clean=not mutant)
        if setup.script.replaces_script and not mutant and not result.passed:
            # The tests fail with the Stryker config's arguments, and may pass with the script's.
            setup.script = NPM_TEST
            return self.run(None, allowance, stop)
        if not mutant or result.ending is not Ending.FAILED:
            return result, memory
        if not unchecked and _TYPE_ERROR.search(result.message):
            setup.unchecked = layout_of(self._run, self._target).code
            return self.run(mutant, allowance, stop)
        if any(_says_not_built(launch.row, result.message) for launch in setup.script.launches):
            return replace(result, ending=Ending.NOT_BUILT), memory
        return result, memory

    def _find_linters(self, allowance: Allowance, stop: threading.Event) -> None:
        """Finds the steps that fail on an untidy copy of the code. The user's own has passed."""
        untidy = self._rewriter.untidy_overlay(layout_of(self._run, self._target).sources)
        linters = list(self._setup.linters)
        while True:
            with self._built(untidy) as (space, _):
                observer = self._observer(space, linters)
                result, _ = self._run_script(observer, space, allowance, stop)
            if result.passed:
                self._setup.linters = tuple(linters)
                return
            step = observer.failed_step()
            if not step or step in linters:
                self._setup.checks_types = not self._setup.script.launches
                return
            linters.append(step)

    @contextmanager
    def _built(self, overlay: Overlay) -> Iterator[tuple[Workspace, str]]:
        """Gives a clean workspace with this overlay, and the errors of its build."""
        space = workspaces.for_tests(self._run, self._target, self._name, overlay)
        clean = workspaces.state_of(space)
        try:
            yield space, workspaces.build_in(self._run, self._target, space)
        finally:
            clean.remove_changes()

    def _test(self, space: Workspace, allowance: Allowance, stop: threading.Event, *, is_clean: bool) -> _Measured:
        script = self._setup.script
        result, memory = RunResult(Ending.PASSED), 0
        if script.command:
            observer = self._observer(space, self._setup.linters)
            result, memory = self._run_script(observer, space, allowance, stop)
            if is_clean and not result.passed and self._leaves_out(observer.failed_step()):
                return self._test(space, allowance, stop, is_clean=True)
            if is_clean and result.passed and script.launches and not observer.steps():
                self._setup.has_sought_linters = True  # the script has nothing but its frameworks
            if result.passed or not script.launches or observer.saw_a_framework_fail():
                return result, memory
        # Either there is no script, or one of its steps has failed that runs no source.
        env = command_env(self._run, self._target, space)
        seconds = result.seconds
        for launch in (launch.in_workspace(space) for launch in script.launches):
            cwd, launch_env = Path(launch.cwd), {**env, **launch.env}
            result, peak = _run_within(launch.argv, cwd, launch_env, space, allowance, stop)
            seconds += result.seconds
            memory = max(memory, peak)
            if not result.passed:
                break
        return replace(result, seconds=seconds), memory

    def _leaves_out(self, step: str | None) -> bool:
        """Takes a step that fails on the user's own code for a linter, if it is seen to be no test."""
        setup = self._setup
        if not step or step not in setup.script.side_steps or step in setup.linters:
            return False
        setup.linters = (*setup.linters, step)
        line = f"a step of `{self.line}` fails and runs none of your sources, so it is left out: {shown(step)}"
        self._run.emit_once(Warned(line, self._target.name))
        return True

    def _observer(self, space: Workspace, skipped_steps: Sequence[str]) -> ScriptObserver:
        env = command_env(self._run, self._target, space)
        if not self._setup.script.launches:
            env["CI"] = "true"  # some frameworks watch for edits unless they are in CI
        return ScriptObserver(space, env, skip_tests=False, skipped_steps=skipped_steps)

    def _run_script(
        self,
        observer: ScriptObserver,
        space: Workspace,
        allowance: Allowance,
        stop: threading.Event,
    ) -> _Measured:
        cwd = project_folder(space, self._target)
        return _run_within(self._setup.script.command, cwd, observer.env, space, allowance, stop)


def _says_not_built(framework: Framework, output: str) -> bool:
    return bool(framework.build_failure and re.search(framework.build_failure, output, re.MULTILINE))


def _run_within(
    argv: Sequence[str],
    cwd: Path,
    env: processes.Env,
    space: Workspace,
    allowance: Allowance,
    stop: threading.Event,
) -> _Measured:
    """Runs a command until it ends, or exceeds its allowance."""
    log = space.private / "command.log"
    began = time.monotonic()
    with (
        log.open("wb") as sink,
        processes.started(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=sink) as child,
    ):
        meter = Meter(child.pid, log)
        exceeded = wait_within(child, meter, allowance, stop)
    if exceeded:
        result = exceeded
    elif child.returncode:
        result = RunResult(Ending.FAILED, message=workspaces.log_tail(log, space))
    else:
        result = RunResult(Ending.PASSED)
    return replace(result, seconds=time.monotonic() - began), meter.peak_memory


# Clean runs, which say how each test does on the user's own code


def clean_runs(
    run: Run,
    target: Target,
    times: int,
    seconds: float,
) -> Generator[CleanRun, None, None]:
    if errors := _type_errors(run, target):
        yield CleanRun(errors=errors)
    if script_of(run, target).why_no_driver:
        yield from _clean_runs_by_command(run, target, times, Allowance(seconds))
    else:
        yield from _clean_runs_by_drivers(run, target, times, Allowance(seconds))


def _clean_runs_by_command(
    run: Run,
    target: Target,
    times: int,
    allowance: Allowance,
) -> Iterator[CleanRun]:
    with opener(run, target, {})() as command:
        for _ in range(times):
            result, _ = command.run(None, allowance, threading.Event())
            yield CleanRun({ALL_TESTS: "" if result.passed else result.message or "it failed"})


def _clean_runs_by_drivers(
    run: Run,
    target: Target,
    times: int,
    allowance: Allowance,
) -> Iterator[CleanRun]:
    request = DriverRequest(bail=False)
    try:
        with open_runner(run, target, {}, threading.Event()) as runner:
            for _ in range(times):
                # No file is put back, as none would be on the user's machine.
                launches = [
                    runner.run_launch(number, request, allowance, put_files_back=False)
                    for number in range(len(runner.drivers))
                ]
                yield _as_clean_run(launches)
    except Unsupported as error:
        yield CleanRun(unloadable=str(error))


def _as_clean_run(launches: Sequence[LaunchResult]) -> CleanRun:
    failures: dict[Test, str] = {}
    for launch in launches:
        result = launch.result
        if result.ending in (Ending.TIMED_OUT, Ending.CRASHED):
            return CleanRun(aborted=f"the tests did not finish: {result.message}")
        if not result.passed and not result.culprit:
            return CleanRun(unloadable=result.message)
        for reported in launch.report.tests:
            test = Test(reported.name, reported.name, reported.file)
            failure = "" if reported.failure is None else reported.failure or "it failed"
            failures[test] = failures.get(test) or failure
    return CleanRun(failures)


def _type_errors(run: Run, target: Target) -> tuple[CompileError, ...]:
    """The errors that the project's own `tsc` finds. Test runners strip types unchecked."""
    tsconfig = joined(target.project, config_of(run, target).tsconfig)
    if not installation_for(run, target).find("typescript") or tsconfig not in run.tree.files:
        return ()
    with workspaces.reserved(run) as name:
        output = mutants.tsc_errors(run, target, name, None, flags=())
    return tuple(
        CompileError(joined(target.project, file), int(line), message)
        for file, line, message in _TSC_ERROR.findall(output)
    )
