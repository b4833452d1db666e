"""The project's own test command, on sources that hold one mutant or none."""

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
from mutaflow.languages.js.build import installed_for
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.projects import inside
from mutaflow.languages.js.rewriting import Rewriter
from mutaflow.languages.js.runners import framework
from mutaflow.languages.js.runners.build import build
from mutaflow.languages.js.runners.driver import DriverRequest
from mutaflow.languages.js.runners.framework import LaunchResult, Unsupported
from mutaflow.languages.js.script import NPM_TEST, ScriptObserver, TestScript, env_for, script_of
from mutaflow.languages.runner import Command, Ending, Opener, RunResult, wait_within
from mutaflow.model.config import Target
from mutaflow.model.limits import Allowance
from mutaflow.model.mutants import Mutant, Test
from mutaflow.model.results import CleanRun, CompileError
from mutaflow.model.text import Text
from mutaflow.system import processes
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.usage import Meter
from mutaflow.system.workspace import Workspace, workspace


def opener(run: Run, target: Target, carriers: Mapping[str, Text]) -> Opener:
    @contextmanager
    def open_command() -> Iterator[Command]:
        script_of(run, target)  # this may need a workspace, which is better not one more
        with workspaces.reserved(run, target) as name:
            yield _Command(run, target, Rewriter(run, target, carriers), name)

    return open_command


@dataclass
class _Way:
    """How a target's command is run. Its workers share this."""

    script: TestScript
    linters: tuple[str, ...] = ()
    """The steps that judge how the code is written. They are left out, since they would kill every mutant."""
    checks_types: bool = False
    """The script takes no `@ts-nocheck`, and the step that rejects it cannot be left out."""
    has_sought_linters: bool = False
    seeking: threading.Lock = field(default_factory=threading.Lock)


@until_refresh
def _way_of(run: Run, target: Target) -> _Way:
    return _Way(script_of(run, target))


class _Command:
    def __init__(self, run: Run, target: Target, rewriter: Rewriter, name: str) -> None:
        self._run, self._target, self._rewriter, self._name = run, target, rewriter, name
        self._way = _way_of(run, target)
        space = workspace(run.tree, name)
        self.folders = (space.top, space.temp)

    @property
    def line(self) -> str:
        return self._way.script.line

    def run(self, mutant: Mutant | None, allowance: Allowance, stop: threading.Event) -> tuple[RunResult, int]:
        way = self._way
        if mutant and way.script.command:
            with way.seeking:
                if not way.has_sought_linters:
                    self._find_linters(allowance, stop)
                    way.has_sought_linters = True
        overlay = self._rewriter.overlay(mutant, checks_types=way.checks_types)
        with self._checked_out(overlay) as (space, errors):
            if errors:
                return RunResult(Ending.NOT_BUILT, message=errors), 0
            result, memory = self._test(space, allowance, stop)
        if way.script.replaces_script and not (mutant or result.passed):
            way.script = TestScript("npm test", NPM_TEST)
            return self.run(None, allowance, stop)
        return result, memory

    def _find_linters(self, allowance: Allowance, stop: threading.Event) -> None:
        """The script has passed on the user's code. So a step that fails on an untidy copy of it is a linter."""
        untidy = self._rewriter.untidy(layout_of(self._run, self._target).sources)
        linters: list[str] = []
        while True:
            with self._checked_out(untidy) as (space, _):
                result, _, spy = self._script(space, linters, allowance, stop)
            if result.passed:
                self._way.linters = tuple(linters)
                return
            if not (step := spy.failed_step()) or step in linters:
                self._way.checks_types = not self._way.script.launches
                return
            linters.append(step)

    @contextmanager
    def _checked_out(self, overlay: Mapping[str, bytes]) -> Iterator[tuple[Workspace, str]]:
        """Gives the workspace, and the errors of its build."""
        space = workspaces.for_tests(self._run, self._target, self._name, overlay)
        clean = FolderState(space.top, workspaces.is_installed)
        try:
            yield space, build(self._run, self._target, space)
        finally:
            clean.remove_changes()

    def _test(self, space: Workspace, allowance: Allowance, stop: threading.Event) -> tuple[RunResult, int]:
        script, env = self._way.script, env_for(self._run, self._target, space)
        result, memory = RunResult(Ending.PASSED), 0
        if script.command:
            result, memory, spy = self._script(space, self._way.linters, allowance, stop)
            if result.passed or not script.launches or spy.saw_a_failure():
                return result, memory
        # A step that runs no source has failed. That says nothing about the tests.
        seconds = result.seconds
        for launch in (launch.placed(space) for launch in script.launches):
            result, held = _watched(launch.argv, Path(launch.cwd), {**env, **launch.env}, space, allowance, stop)
            seconds, memory = seconds + result.seconds, max(memory, held)
            if not result.passed:
                break
        return replace(result, seconds=seconds), memory

    def _script(
        self, space: Workspace, left_out: Sequence[str], allowance: Allowance, stop: threading.Event
    ) -> tuple[RunResult, int, ScriptObserver]:
        script, env = self._way.script, env_for(self._run, self._target, space)
        # Some frameworks watch for edits unless they are in CI.
        spy = ScriptObserver(space, env if script.launches else {**env, "CI": "true"}, skip=False, left_out=left_out)
        cwd = workspaces.project_folder(space, self._target)
        return *_watched(script.command, cwd, spy.env, space, allowance, stop), spy


def _watched(
    argv: Sequence[str], cwd: Path, env: processes.Env, space: Workspace, allowance: Allowance, stop: threading.Event
) -> tuple[RunResult, int]:
    log, began = space.private / "command.log", time.monotonic()
    with (
        log.open("wb") as sink,
        processes.started(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=sink) as child,
    ):
        meter = Meter(child.pid, log)
        result = wait_within(child, meter, allowance, stop)
    if not result:
        result = RunResult(Ending.FAILED, message=workspaces.last_words(log, space))
        if not child.returncode:
            result = RunResult(Ending.PASSED)
    return replace(result, seconds=time.monotonic() - began), meter.peak_memory


# Runs the tests with nothing instrumented, and says how each one did.


_ERROR = re.compile(r"^(\S.*?)\((\d+),\d+\): error (.*)", re.MULTILINE)


def clean_runs(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    if errors := _type_errors(run, target):
        yield CleanRun(errors=errors)
    if script_of(run, target).why_none:
        yield from _by_command(run, target, times, seconds)
        return
    try:
        with framework.opened(run, target, {}, threading.Event()) as runner:
            launches, order = range(len(runner.drivers)), DriverRequest(bail=False)
            # Nothing is put back, as nothing would be on the user's machine.
            for _ in range(times):
                yield _joined([runner.pass_leaving_files(number, order, Allowance(seconds)) for number in launches])
    except Unsupported as error:
        yield CleanRun(unloadable=str(error))


def _by_command(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    with opener(run, target, {})() as command:
        for _ in range(times):
            result, _ = command.run(None, Allowance(seconds), threading.Event())
            yield CleanRun({ALL_TESTS: "" if result.passed else result.message or "it failed"})


def _joined(passes: Sequence[LaunchResult]) -> CleanRun:
    tests: dict[Test, str] = {}
    for one in passes:
        if one.result.ending in (Ending.TIMED_OUT, Ending.CRASHED):
            return CleanRun(aborted=f"the tests did not finish: {one.result.message}")
        if not one.result.passed and not one.result.culprit:
            return CleanRun(unloadable=one.result.message)
        for case in one.answer.tests:
            test = Test(case.name, case.name, case.file)
            tests[test] = tests.get(test) or ("" if case.failure is None else case.failure or "it failed")
    return CleanRun(tests)


def _type_errors(run: Run, target: Target) -> tuple[CompileError, ...]:
    """Test runners strip types unchecked, so only the project's own compiler can tell."""
    project = inside(target.project, str(config_of(run, target).options.get("tsconfigFile", "tsconfig.json")))
    if not installed_for(run, target).find("typescript") or project not in run.tree.files:
        return ()
    with workspaces.reserved(run, target) as name:
        output = mutants.tsc_errors(run, target, name, None, ())
    return tuple(
        CompileError(inside(target.project, file), int(line), message) for file, line, message in _ERROR.findall(output)
    )
