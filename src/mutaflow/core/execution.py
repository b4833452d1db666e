"""Applies the policy: spreads the mutants over workers, and hands each request to a runner.

A language's session makes an `Execution` from its suite and its runners, and yields its verdicts.
"""

import errno
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar
from weakref import WeakSet

from mutaflow.core.kills import KillQuestion
from mutaflow.core.policy import Policy, Steps
from mutaflow.core.time_budget import OutOfTime
from mutaflow.languages.protocol import VerdictStream
from mutaflow.languages.runner import Runner, RunRequest, RunResult, Suite
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import FlakyTestFound
from mutaflow.model.mutants import MutantRun, Status, Verdict
from mutaflow.system import cancellation
from mutaflow.system.run import Run

T = TypeVar("T")
R = TypeVar("R")

_LEAST_ROOM = 1_000_000
"""A disk with fewer free bytes than this counts as full."""


class Execution:
    """Gives verdicts for one suite. Close it before its runners."""

    def __init__(
        self,
        run: Run,
        name: str,
        suite: Suite,
        runner_for: Callable[[int], Runner],
        stop: threading.Event,
        workers: int | None = None,
    ) -> None:
        """`name` is the target's. `runner_for` gives each worker's own runner, by its number.

        The runners give up while `stop` is set.
        """
        self._run = run
        self._name = name
        self._policy = Policy(suite)
        self._runner_for = runner_for
        self._stop = stop
        self._workers = workers or run.workers
        self._turns = Turns()
        self._named_flaky: set[str] = set()
        self._streams = WeakSet[VerdictStream]()
        """The open streams. They are held weakly, so that one which is dropped ends at once."""

    def test(self, mutant_runs: Sequence[MutantRun]) -> VerdictStream:
        """Gives each verdict as it is reached.

        If a killer's group turns out to be flaky, its mutant is tested again and given again.
        """
        self.close()
        verdicts = self._timed(mutant_runs)
        self._streams.add(verdicts)
        return verdicts

    def close(self) -> None:
        """Ends the call of `test` that is being served, and waits for its workers."""
        for verdicts in list(self._streams):
            verdicts.close()

    def _timed(self, mutant_runs: Sequence[MutantRun]) -> VerdictStream:
        began = time.monotonic()
        try:
            yield from self._verdicts(mutant_runs)
        finally:
            self._run.count("testing_seconds", time.monotonic() - began)

    def _verdicts(self, mutant_runs: Sequence[MutantRun]) -> VerdictStream:
        policy = self._policy
        trusted: dict[MutantRun, Verdict] = {}
        """The kills that were reached while nothing was known against their killer."""
        while mutant_runs:
            finished = self._as_finished(self._decide, mutant_runs)
            with closing(finished):
                for mutant_run, (verdict, is_trusted) in finished:
                    if is_trusted:
                        trusted[mutant_run] = verdict
                    self._name_flaky_tests()
                    yield mutant_run.mutant, verdict
            self._check_controls()
            self._name_flaky_tests()
            is_doubtful = partial(policy.is_doubtful, flaky=policy.memory.flaky)
            mutant_runs = [mutant_run for mutant_run, kill in trusted.items() if is_doubtful(kill)]
            for mutant_run in mutant_runs:
                del trusted[mutant_run]

    def _decide(self, worker: int, mutant_run: MutantRun) -> tuple[Verdict, bool]:
        """The mutant's verdict, and whether it is a kill by a group with no known flaky test."""
        began, policy = time.monotonic(), self._policy
        flaky_before = frozenset(policy.memory.flaky)
        steps = mutant_run.steps(policy.suite) if isinstance(mutant_run, KillQuestion) else policy.decide(mutant_run)
        verdict = self._follow(worker, steps)
        is_killed = verdict.status is Status.KILLED
        is_trusted = is_killed and not policy.is_doubtful(verdict, flaky_before)
        return replace(verdict, seconds=time.monotonic() - began), is_trusted

    def _check_controls(self) -> None:
        """Runs the remembered controls once more, each on every worker at the same time.

        That also shows tests that fight over a port or a file.
        """
        unchecked = sorted(self._policy.memory.unchecked)
        controls = [tests for tests in unchecked for _ in range(self._workers)]

        def check(worker: int, tests: tuple[str, ...]) -> None:
            self._follow(worker, self._policy.check_control(tests))

        with closing(self._as_finished(check, controls)) as finished:
            list(finished)  # a control that fails raises here

    def _as_finished(
        self,
        work: Callable[[int, T], R],
        items: Sequence[T],
    ) -> Generator[tuple[T, R], None, None]:
        """Like `as_finished`, but it gives the work up when the time budget ends."""
        try:
            yield from as_finished(work, items, self._workers, self._stop, self._run.seconds_left)
        except Empty:
            raise OutOfTime(self._run, self._name) from None

    def _follow(self, worker: int, steps: Steps[T]) -> T:
        """Runs each request of the policy on this worker, and gives what the policy decides."""
        try:
            request = next(steps)
            while True:
                request = steps.send(self._result_of(self._runner_for(worker), request))
        except StopIteration as end:
            decided: T = end.value
            return decided

    def _result_of(self, runner: Runner, request: RunRequest) -> RunResult:
        try:
            with self._turns.taken(alone=request.alone):
                result = runner.run(request)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            raise _full_disk(Path(error.filename or runner.folders[0])) from None
        if not result.passed:
            require_room(runner.folders)
        return result

    def _name_flaky_tests(self) -> None:
        for test in sorted(set(self._policy.memory.flaky) - self._named_flaky):
            self._named_flaky.add(test)
            self._run.emit(FlakyTestFound(self._name, test))


def require_room(folders: Sequence[Path]) -> None:
    """Raises RunFailed on a full disk, where a failing test says nothing about the code."""
    for folder in folders:
        if folder.exists() and shutil.disk_usage(folder).free < _LEAST_ROOM:
            raise _full_disk(folder)


def _full_disk(place: Path) -> RunFailed:
    return RunFailed(
        f"the disk of {place} is full, so tests would fail whatever the mutant",
        "Free some space, and run the command again: finished work is kept.",
    )


class Turns:
    """Lets many runs go on side by side, or one alone."""

    def __init__(self) -> None:
        self._door = threading.Lock()
        """Each run takes this lock to start. One that runs alone keeps it until it ends."""
        self._idle = threading.Condition()
        self._running = 0

    @contextmanager
    def taken(self, *, alone: bool) -> Iterator[None]:
        if alone:
            with self._door:
                with self._idle:
                    self._idle.wait_for(lambda: not self._running)
                yield
            return
        with self._door, self._idle:
            self._running += 1
        try:
            yield
        finally:
            with self._idle:
                self._running -= 1
                self._idle.notify_all()


def as_finished(
    work: Callable[[int, T], R],
    items: Sequence[T],
    workers: int,
    stop: threading.Event,
    seconds: float | None = None,
) -> Generator[tuple[T, R], None, None]:
    """Spreads work over threads, and gives each result as it arrives.

    `work` gets its worker's number. Leaving early sets `stop` until every worker has given up.
    It raises `queue.Empty` if it has to wait for a result past so many `seconds` from its start.
    """
    end = None if seconds is None else time.monotonic() + min(seconds, threading.TIMEOUT_MAX)
    waiting = deque(items)
    results: SimpleQueue[tuple[T, R] | BaseException] = SimpleQueue()

    @cancellation.inheriting
    def serve(worker: int) -> None:
        while not stop.is_set():
            try:
                item = waiting.popleft()
            except IndexError:
                return
            try:
                results.put((item, work(worker, item)))
            except BaseException as error:  # raised again in the caller's thread
                results.put(error)
                return

    needed = range(min(workers, len(items)))
    threads = [threading.Thread(target=serve, args=[worker], daemon=True) for worker in needed]
    for thread in threads:
        thread.start()
    try:
        for _ in items:
            result = results.get(timeout=end and max(0, end - time.monotonic()))
            if isinstance(result, BaseException):
                raise result
            yield result
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        stop.clear()
