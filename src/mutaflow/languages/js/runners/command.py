"""The project's own test command, on sources that hold one mutant or none."""

import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from mutaflow.core.command import Command, Opener
from mutaflow.core.limits import Allowance
from mutaflow.core.runner import Ending, RunResult, wait_within
from mutaflow.languages.js import checkout, workspaces
from mutaflow.languages.js.rewriting import Rewriter
from mutaflow.languages.js.runners.build import build
from mutaflow.languages.js.script import Spy, env_for, script_of
from mutaflow.model.config import Target
from mutaflow.model.mutants import Mutant
from mutaflow.model.text import Text
from mutaflow.system import processes
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run
from mutaflow.system.usage import Meter
from mutaflow.system.workspace import Workspace, workspace


def opener(run: Run, target: Target, carriers: Mapping[str, Text]) -> Opener:
    @contextmanager
    def open_command() -> Iterator[Command]:
        script_of(run, target)  # this may need a workspace, which is better not one more
        with workspaces.reserved(run, target) as name:
            yield _Command(run, target, Rewriter(run, target, carriers), name)

    return open_command


class _Command:
    def __init__(self, run: Run, target: Target, rewriter: Rewriter, name: str) -> None:
        self._run, self._target, self._rewriter, self._name = run, target, rewriter, name
        self._script = script_of(run, target)
        self.line = self._script.line
        space = workspace(run.tree, name)
        self.folders = (space.top, space.temp)

    def run(self, mutant: Mutant | None, allowance: Allowance, stop: threading.Event) -> tuple[RunResult, int]:
        space = checkout.for_tests(self._run, self._target, self._name, self._rewriter.overlay(mutant))
        clean = FolderState(space.top, checkout.is_installed)
        try:
            if errors := build(self._run, self._target, space):
                return RunResult(Ending.NOT_BUILT, message=errors), 0
            return self._test(space, allowance, stop)
        finally:
            clean.remove_changes()

    def _test(self, space: Workspace, allowance: Allowance, stop: threading.Event) -> tuple[RunResult, int]:
        script, env = self._script, env_for(self._run, self._target, space)
        result, memory = RunResult(Ending.PASSED), 0
        if script.command:
            # Some frameworks watch for edits unless they are in CI.
            spy = Spy(space, env if script.launches else {**env, "CI": "true"}, skip=False)
            cwd = workspaces.project_folder(space, self._target)
            result, memory = _watched(script.command, cwd, spy.env, space, allowance, stop)
            if result.passed or not script.launches or spy.saw_a_failure():
                return result, memory
        # A step that runs no source, such as a linter, has failed. That says nothing about the tests.
        seconds = result.seconds
        for launch in (launch.placed(space) for launch in script.launches):
            result, held = _watched(launch.argv, Path(launch.cwd), {**env, **launch.env}, space, allowance, stop)
            seconds, memory = seconds + result.seconds, max(memory, held)
            if not result.passed:
                break
        return replace(result, seconds=seconds), memory


def _watched(
    argv: Sequence[str], cwd: Path, env: processes.Env, space: Workspace, allowance: Allowance, stop: threading.Event
) -> tuple[RunResult, int]:
    log, began = space.private / "command.log", time.monotonic()
    with (
        log.open("wb") as sink,
        processes.started(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=sink) as child,
    ):
        meter = Meter(child.pid)
        result = wait_within(child, meter, allowance, stop)
    if not result:
        result = RunResult(Ending.FAILED, message=checkout.last_words(log, space))
        if not child.returncode:
            result = RunResult(Ending.PASSED)
    return replace(result, seconds=time.monotonic() - began), meter.peak_memory
