"""The runner that uses the project's own test command, with the mutant written into the source.

What that command says is the meaning of a verdict. So it has three uses:

- It says whether tests that fail under a faster runner are to blame.
- It is the runner of last resort, where no faster one gives true verdicts.
- `audit` checks verdicts against it.

Each language starts its command in its own runners/command.py.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from mutaflow.core.execution import Execution, require_room
from mutaflow.languages.runner import Command, Ending, Group, Opener, RunRequest, RunResult, Suite
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.events import RunnerChoice, RunnerChosen
from mutaflow.model.limits import LONG, Allowance, Limit
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Test
from mutaflow.system.run import Run

ALL_TESTS = Test("all tests", "all tests", group="all tests")
"""The one test that stands for the suite, since the command gives one answer for all."""


class Commands:
    """The command, once for each worker. Making this raises if the tests fail with no mutant."""

    def __init__(self, target: Target, opener: Opener, stack: ExitStack) -> None:
        self.stop = threading.Event()
        self._opener = opener
        self._stack = stack
        self._lock = threading.Lock()
        self._commands: dict[int, Command] = {}
        first = self._command(0)
        allowance = Allowance(target.max_silence, of_silence=True)
        clean, self._usual_memory = first.run(None, allowance, self.stop)
        self.line = first.line
        self._usual_seconds = clean.seconds
        if not clean.passed:
            require_room(first.folders)
            raise _tests_fail(first.line, clean)

    def runner_for(self, worker: int) -> "_Runner":
        return _Runner(self._command(worker), self._usual_seconds, self._usual_memory, self.stop)

    def _command(self, worker: int) -> Command:
        with self._lock:
            if worker not in self._commands:
                self._commands[worker] = self._stack.enter_context(self._opener())
            return self._commands[worker]


@dataclass(frozen=True)
class _Runner:
    """One worker's command, as the policy's `Runner`."""

    command: Command
    usual_seconds: float
    usual_memory: int
    stop: threading.Event

    @property
    def folders(self) -> Sequence[Path]:
        return self.command.folders

    def run(self, request: RunRequest) -> RunResult:
        allowance = request.limit.allowance(self.usual_seconds, self.usual_memory)
        result, _ = self.command.run(request.mutant, allowance, self.stop)
        return replace(result, ran=(ALL_TESTS.key,), culprit=ALL_TESTS.key)


@contextmanager
def commands(target: Target, opener: Opener) -> Iterator[Commands]:
    """Opens the command. If the tests fail with no mutant, it raises RunFailed with their words."""
    with ExitStack() as stack:
        yield Commands(target, opener, stack)


@contextmanager
def execution(
    run: Run,
    target: Target,
    opener: Opener,
    choice: RunnerChoice | None,
    limit: Limit = LONG,
) -> Iterator[Execution]:
    """Tests mutants with the command. If it is the target's only runner, `choice` is emitted.

    Raises RunFailed if the tests fail with no mutant: the faster runners were then not at fault.
    """
    with commands(target, opener) as opened:
        if choice:
            run.emit_once(RunnerChosen(target.name, (replace(choice, tool=opened.line),)))
        suite = Suite([Group(ALL_TESTS.group, (ALL_TESTS.key,), process=0)], limit=limit)
        by_command = Execution(run, target.name, suite, opened.runner_for, opened.stop)
        with closing(by_command):
            yield by_command


def discovery(mutants: Sequence[DiscoveredMutant]) -> Discovery:
    """A discovery in which every mutant takes all tests, since the command sees no coverage."""
    coverage = Coverage(every_test=True)
    covered = (found if found.settled else replace(found, coverage=coverage) for found in mutants)
    return Discovery(tuple(covered), {ALL_TESTS.key: ALL_TESTS})


def flaky_at_the_start(failure: RunResult) -> Untrusted:
    """The error for tests that failed in their first dry run, and passed in the second."""
    who = f'the test "{failure.culprit}"' if failure.culprit else "the suite"
    return Untrusted(
        f"{who} is flaky: with no mutant it failed, and then passed",
        "It would kill mutants by chance. Fix it or skip it.",
        failure.message.splitlines(),
    )


def _tests_fail(line: str, clean: RunResult) -> RunFailed:
    if clean.ending is Ending.TIMED_OUT:
        what = f"`{line}` hangs before any mutation: {clean.message}"
        return RunFailed(what, "If it is only slow, raise `max_silence` on the target.")
    return RunFailed(
        f"tests fail before any mutation, under `{line}` too",
        "Make them pass in a clean checkout, and run the command again.",
        clean.message.splitlines(),
    )
