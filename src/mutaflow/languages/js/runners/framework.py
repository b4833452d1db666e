"""The runner for the frameworks that have a driver. Each worker has one, with a workspace of its own."""

import json
import os
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from mutaflow.languages.js import built_copies, workspaces
from mutaflow.languages.js.build import installed_for
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.runners.build import build
from mutaflow.languages.js.runners.driver import (
    DriverProcess,
    DriverReport,
    DriverRequest,
    MutantHit,
    ReportedTest,
    preload_of,
)
from mutaflow.languages.js.script import env_for, script_of
from mutaflow.languages.runner import OUTSIDE_TESTS, Ending, Isolation, RunRequest, RunResult, key_of
from mutaflow.model.config import Target
from mutaflow.model.limits import SHARE_PAST_THE_ROUNDS, Allowance, Limit
from mutaflow.model.mutants import Test
from mutaflow.system.files import remove
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run
from mutaflow.system.workspace import workspace

_NEW_NAMESPACE = b"g.__stryker__ = {}"
"""What Stryker's code does where it finds no switch (9.6.1, 10.1.1)."""


class Unsupported(Exception):
    """No driver can give true verdicts here. The message completes "because ..."."""


@dataclass(frozen=True)
class DryRunFacts:
    """What the dry run showed, which the runners of all workers go by."""

    tests: Mapping[str, Test] = field(default_factory=dict)
    files: Sequence[Collection[str]] = ()
    """The test files of each launch."""
    seconds: Mapping[str, float] = field(default_factory=dict)
    """By test file, with its share of all that is not a test."""
    start: float = 0.0
    """The seconds that a framework may need before its first test."""
    memory: int = 0
    hot: Collection[str] = ()
    """The mutants that lie in a hot loop."""
    runs_elsewhere: bool = False
    """Source code runs in processes that the tests start. One that is left behind would hold an old mutant."""


@dataclass(frozen=True)
class LaunchResult:
    """One launch's run of its tests with no mutant. Paths are the user's."""

    result: RunResult
    answer: DriverReport = field(default_factory=DriverReport)
    hits: Sequence[MutantHit] = ()
    hot: Collection[str] = ()
    memory: int = 0


@contextmanager
def opened(run: Run, target: Target, files: Mapping[str, bytes], stop: threading.Event) -> Iterator["FrameworkRunner"]:
    """`files` are laid over the workspace."""
    launches = script_of(run, target).launches
    with workspaces.reserved(run, target) as name:
        runner = FrameworkRunner(run, target, name, files)
        env = env_for(run, target, runner.space)
        runner.drivers = [DriverProcess(launch, runner.space, env, stop) for launch in launches]
        try:
            yield runner
        finally:
            runner.retire()


class FrameworkRunner:
    def __init__(self, run: Run, target: Target, name: str, files: Mapping[str, bytes]) -> None:
        self.space = workspace(run.tree, name)
        self.folders = (self.space.top, self.space.temp)
        self.drivers: Sequence[DriverProcess] = ()
        self.usual = DryRunFacts()
        self._run, self._target, self._name = run, target, name
        built = built_copies.built_files(run.tree, installed_for(run, target).packages, layout_of(run, target).sources)
        switched = {path: _with_fallback(content, preload_of(self.space)) for path, content in files.items()}
        self._overlay = switched | built_copies.with_tripwire(run.tree, built, self.space)
        self._clean = self._prepare()

    def run(self, request: RunRequest) -> RunResult:
        began, usual = time.monotonic(), self.usual
        asked = dict.fromkeys(usual.tests[key].group for key in request.tests)
        mutant = request.mutant.id if request.mutant else None
        is_warm = request.isolation is Isolation.RELOADED
        # A file whose tests are all skipped is in no group, and a mutant may bring one of them to life.
        is_whole = len(request.tests) == len(usual.tests) and not is_warm
        result = RunResult(Ending.PASSED, known_state=True)
        for driver, own in zip(self.drivers, usual.files, strict=True):
            files = [file for file in asked if file in own]
            if (files or is_whole) and result.passed:
                order = DriverRequest(mutant, None if is_whole else self._absolute(files), warm=is_warm)
                allowance = self._allowance(driver, order, files, request.limit)
                rounds = int(allowance.rounds) if mutant else 0
                least_seconds = 0.0 if is_warm else request.limit.grace * SHARE_PAST_THE_ROUNDS
                order = replace(order, rounds=rounds, least_seconds=least_seconds, hot=tuple(usual.hot))
                outcome = driver.ask(order, allowance)
                result = _joined(result, self._result_of(outcome))
        # Whatever a mutant left running may be why the tests now fail without one.
        if usual.runs_elsewhere or not (mutant or result.passed):
            self.retire()
        return replace(result, files=self._put_back(), seconds=time.monotonic() - began)

    def clean_pass(self, number: int, order: DriverRequest, allowance: Allowance) -> LaunchResult:
        """Runs one launch with no mutant. The order names the user's paths."""
        done = self.pass_leaving_files(number, order, allowance)
        return replace(done, result=replace(done.result, files=self._put_back()))

    def pass_leaving_files(self, number: int, order: DriverRequest, allowance: Allowance) -> LaunchResult:
        driver, began = self.drivers[number], time.monotonic()
        outcome = driver.ask(replace(order, files=order.files and self._absolute(order.files)), allowance)
        result = replace(self._result_of(outcome), seconds=time.monotonic() - began)
        if not isinstance(outcome, DriverReport):
            return LaunchResult(result)
        names = {file: self.space.relative(file) for file in (*outcome.files, *(case.file for case in outcome.tests))}
        answer = replace(
            outcome,
            tests=tuple(self._as_the_user_sees(case) for case in outcome.tests),
            files=tuple(names[file] for file in outcome.files),
            dirty_files=tuple(map(self.space.relative, outcome.dirty_files)),
        )
        hits, hot = driver.coverage()
        names |= {file: self.space.relative(file) for file in {file for _, file, _ in hits if file}}
        hits = [MutantHit(mutant, file and names[file], test and self._words(test)) for mutant, file, test in hits]
        return LaunchResult(result, answer, hits, hot, driver.peak_memory)

    def retire(self) -> None:
        for driver in self.drivers:
            driver.retire()

    def _allowance(self, driver: DriverProcess, order: DriverRequest, files: Sequence[str], limit: Limit) -> Allowance:
        seconds = sum(self.usual.seconds[file] for file in files)
        return limit.allowance(seconds + (self.usual.start if driver.will_start(order) else 0), self.usual.memory)

    def _result_of(self, outcome: DriverReport | RunResult) -> RunResult:
        if not isinstance(outcome, DriverReport):
            return replace(outcome, dirty=True)
        names = {file: self.space.relative(file) for file in {case.file for case in outcome.tests}}
        ran = [key_of(names[case.file], self._words(case.name)) for case in outcome.tests]
        failures = [
            (key, case.failure) for key, case in zip(ran, outcome.tests, strict=True) if case.failure is not None
        ]
        culprit, message = failures[0] if failures else (OUTSIDE_TESTS, outcome.failure)
        if self.usual.tests and culprit not in self.usual.tests:  # the mutant may have renamed it
            culprit = OUTSIDE_TESTS
        return RunResult(
            Ending.FAILED if failures or outcome.failure else Ending.PASSED,
            ran=tuple(dict.fromkeys(ran)),
            culprit=culprit,
            message=self._words(message),
            dirty=bool(outcome.dirty_files) or not outcome.stays_up,
            known_state=outcome.checks_state,
        )

    def _as_the_user_sees(self, case: ReportedTest) -> ReportedTest:
        failure = case.failure and self._words(case.failure)
        return replace(case, file=self.space.relative(case.file), name=self._words(case.name), failure=failure)

    def _words(self, text: str) -> str:
        return workspaces.as_the_user_sees(text, self.space)

    def _absolute(self, files: Sequence[str]) -> list[str]:
        return [os.path.normpath(self.space.root / file) for file in files]

    def _prepare(self) -> FolderState:
        workspaces.for_tests(self._run, self._target, self._name, self._overlay)
        if errors := build(self._run, self._target, self.space):
            raise Unsupported(errors)
        return FolderState(self.space.top, workspaces.is_installed)

    def _put_back(self) -> tuple[str, ...]:
        changed = self._clean.remove_changes()
        if not all(map(self._clean.is_new, changed)) or not self.space.temp.is_dir():
            self.retire()
            self._clean = self._prepare()
        needed = {name for driver in self.drivers for name in driver.last.own_temp}
        for path in self.space.temp.iterdir():
            if path.name not in needed:
                remove(path)
        return tuple(changed)


def has_switch(content: bytes) -> bool:
    return _NEW_NAMESPACE in content


def _with_fallback(content: bytes, preload: Path) -> bytes:
    """Makes instrumented code load the switch by itself, in a process that was started with no variables of ours.

    Where it cannot, as in a browser, it throws. Then the dry run fails, and the project's own command takes over.
    """
    path = json.dumps(str(preload))
    load = f"g.process.getBuiltinModule('module').createRequire({path})({path}).namespaceFor(g)"
    return content.replace(_NEW_NAMESPACE, f"g.__stryker__ = {load}".encode())


def _joined(first: RunResult, second: RunResult) -> RunResult:
    return replace(
        second,
        ran=tuple(dict.fromkeys(first.ran + second.ran)),
        dirty=first.dirty or second.dirty,
        known_state=first.known_state and second.known_state,
    )
