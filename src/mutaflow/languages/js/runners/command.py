"""The project's own test command, on sources that hold one mutant or none."""

import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from mutaflow.languages.js import checkout, workspaces
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.rewriting import Rewriter
from mutaflow.languages.js.runners.build import build
from mutaflow.languages.js.script import NPM_TEST, Spy, TestScript, env_for, script_of
from mutaflow.languages.runner import Command, Ending, Opener, RunResult, wait_within
from mutaflow.model.config import Target
from mutaflow.model.limits import Allowance
from mutaflow.model.mutants import Mutant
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
        space = checkout.for_tests(self._run, self._target, self._name, overlay)
        clean = FolderState(space.top, checkout.is_installed)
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
    ) -> tuple[RunResult, int, Spy]:
        script, env = self._way.script, env_for(self._run, self._target, space)
        # Some frameworks watch for edits unless they are in CI.
        spy = Spy(space, env if script.launches else {**env, "CI": "true"}, skip=False, left_out=left_out)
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
        result = RunResult(Ending.FAILED, message=checkout.last_words(log, space))
        if not child.returncode:
            result = RunResult(Ending.PASSED)
    return replace(result, seconds=time.monotonic() - began), meter.peak_memory
