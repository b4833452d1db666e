"""The contract between the policy (core/policy.py) and whatever runs tests.

A runner reports facts and decides no verdict. It never chooses tests, and repeats a run only to
get its facts: if another worker's files disturbed it, or the test platform named no failed test.
After each run it puts back the files that the run created, changed or deleted.
"""

import subprocess
import threading
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cached_property
from pathlib import Path
from typing import Protocol

from mutaflow.model.footprints import Footprint, Units, bits_of, union
from mutaflow.model.limits import GIB, LONG, Allowance, Limit
from mutaflow.model.mutants import Mutant, Status
from mutaflow.system import processes
from mutaflow.system.usage import LOOK_SECONDS, Meter

OUTSIDE_TESTS = ""
"""The key for a time when no test runs: a set-up, a tear-down or the loading of a file."""


def key_of(container: str, name: str) -> str:
    """A test's key, from its file or test project, and a name that is the same in every run."""
    return f"{container}#{name}"


class Isolation(IntEnum):
    """How much of an earlier run a run may meet."""

    SAME_STATE = auto()
    """The run goes on in the objects and statics of this runner's last run."""
    RELOADED = auto()
    """The user's code is loaded afresh, in a process that may have run tests before."""
    NEW_PROCESS = auto()
    """Nothing has run in its processes before. Every runner offers this."""


@dataclass(frozen=True)
class RunRequest:
    """Asks to run tests with a mutant on from the start. They may stop at the first failure."""

    mutant: Mutant | None
    tests: tuple[str, ...]
    """The keys of whole groups, each of which runs in its framework's order.

    It is one test alone for SAME_STATE, and may be so if the suite `runs_single_tests`.
    """
    isolation: Isolation
    limit: Limit
    alone: bool = False
    """Whether the other workers must wait meanwhile. core/execution.py sees to that."""
    goes_on: bool = False
    """Whether a SAME_STATE run follows if a test fails. The runner then keeps that state for it."""


class Ending(Enum):
    """How a run ended."""

    PASSED = auto()
    FAILED = auto()
    """The project's own command would fail, for a test, a hook or a file that does not load."""
    TIMED_OUT = auto()
    CRASHED = auto()
    """The process ended early, or outgrew its memory limit."""
    NOT_BUILT = auto()
    """The mutant does not compile. Only a runner that writes it into the source can find that."""


STATUS_OF = {
    Ending.PASSED: Status.SURVIVED,
    Ending.FAILED: Status.KILLED,
    Ending.CRASHED: Status.KILLED,
    Ending.TIMED_OUT: Status.TIMEOUT,
    Ending.NOT_BUILT: Status.COMPILE_ERROR,
}
"""The verdict that an ending stands for, once it is believed."""


@dataclass(frozen=True)
class RunResult:
    """What a runner saw of one run. The policy turns one or more of these into a verdict."""

    ending: Ending
    ran: tuple[str, ...] = ()
    """The keys of the tests that started, in order."""
    culprit: str = OUTSIDE_TESTS
    """The test that failed first, or was running at the end.

    For a fixture's failure it is a test of that fixture.
    """
    message: str = ""
    seconds: float = 0.0
    files: tuple[str, ...] = ()
    """The workspace's files that the run created, changed or deleted. All have been put back."""
    dirty: bool = False
    """True if the run changed state that a reload does not undo. Its process is then replaced."""
    known_state: bool = False
    """For RELOADED: true if the runner saw that no group met a trace of an earlier run."""
    kept_packages: bool = False
    """For RELOADED: true if it met the packages of earlier runs, whose state may be why it failed.

    The runner loads them afresh for each later run of that mutant, so a kill never rests on that state.
    """
    stale_code_ran: bool = False
    """True if a timer, a task or an object from an earlier run disturbed this one. The result is void."""
    footprint: Footprint | None = None
    """All that it executed and read, however it ended. It is None if that was not recorded."""
    is_thrown: bool = False
    """True if the culprit was seen to fail of an error that a source threw, and of no check of its own."""

    @property
    def passed(self) -> bool:
        return self.ending is Ending.PASSED and not self.stale_code_ran


class Runner(Protocol):
    """Runs tests for one worker."""

    @property
    def folders(self) -> Sequence[Path]:
        """The folders where the tests write. A failure counts only while there is room in each."""

    def run(self, request: RunRequest) -> RunResult:
        """Runs the tests once. It raises Stopped once the runner's stop event is set."""


class Command(Protocol):
    """A language's test command, in a workspace of its own."""

    @property
    def line(self) -> str:
        """The command line, as a person would type it."""

    @property
    def folders(self) -> Sequence[Path]: ...

    def run(
        self,
        mutant: Mutant | None,
        allowance: Allowance,
        stop: threading.Event,
    ) -> tuple[RunResult, int]:
        """Makes the workspace clean, writes the mutant into its source, and runs every test.

        A failure's message is the command's own words, uncut, with the user's paths.
        The number is the most bytes that one of its processes held.
        """


Opener = Callable[[], AbstractContextManager[Command]]
"""Opens a `Command` for one worker."""


class Stopped(Exception):
    """A run was given up, because nobody wants its result any more."""


@dataclass(frozen=True)
class Group:
    """A test class or file. Its tests may depend on each other, so it runs whole and in order."""

    name: str
    tests: tuple[str, ...]
    process: Hashable
    """A value that is equal for groups that share memory under the project's own command.

    The classes of one assembly do, for example.
    """
    seconds: float = 0.0
    reloads: bool = True
    """False if its tests acted differently after a reload, or left their process dirty."""
    stands_alone: bool = True
    """False if it was seen to run other code in another order.

    Its neighbours may then hide a failure from it.
    """
    goes_on: bool = False
    """True if it was seen to pass alone, and a SAME_STATE run may follow even a NEW_PROCESS one."""


@dataclass(frozen=True)
class SuiteFootprints:
    """What the policy needs to tell which part of a run a verdict rests on."""

    clean: Footprint
    """All that the dry run executed and read."""
    outside_sources: int
    """The bits of the units through which an earlier test may affect a later one.

    They are those in files that are not mutated, such as tests, and any that a language adds.
    """
    stateful: int | None = None
    """The bits of the units that use state. It is None if any unit may."""
    routine: int = 0
    """The bits of the units that tests ran again in the same state, so that they fill no memo."""

    @classmethod
    def of(
        cls,
        units: Units,
        sources: Collection[str],
        clean: Iterable[Footprint],
        *,
        sees_state: bool = False,
        routine: int = 0,
    ) -> "SuiteFootprints":
        """With `sees_state`, each unit names all the state that it uses."""
        numbered, mutated = list(enumerate(units.values())), frozenset(sources)
        outside = bits_of(number for number, unit in numbered if unit.file not in mutated)
        stateful = bits_of(number for number, unit in numbered if unit.state)
        return cls(union(clean), outside, stateful if sees_state else None, routine)


@dataclass(frozen=True)
class Suite:
    """What the dry run showed of a target's tests, and what its runners offer."""

    groups: Sequence[Group]
    """The groups, in the order in which the project's own command runs them."""
    isolations: frozenset[Isolation] = frozenset({Isolation.NEW_PROCESS})
    reached_outside_tests: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By a mutant's id, the groups whose loading, hooks or fixtures reach it.

    A static mutant with no entry gets all groups.
    """
    writes_files: bool = False
    """True if the tests leave files even with no mutant. Any group may then affect any other."""
    limit: Limit = LONG
    """The limit of a run in a new process. The user's Stryker settings may raise it."""
    footprints: SuiteFootprints | None = None
    """It is None if the runners record nothing."""
    runs_single_tests: bool = False
    """Whether the runners can run one test without the rest of its group, in any isolation."""
    start_seconds: float | None = None
    """What a new process costs beyond its groups' seconds. It is None if that was not measured."""

    @cached_property
    def group_of(self) -> Mapping[str, Group]:
        return {test: group for group in self.groups for test in group.tests}

    def sharing_memory_with(self, groups: Iterable[Group]) -> list[Group]:
        """These groups and their neighbours, in the suite's order."""
        processes = {group.process for group in groups}
        return [group for group in self.groups if group.process in processes]


def excess(meter: Meter, allowance: Allowance) -> RunResult | None:
    """The result of a run that has exceeded its allowance, or None while it has not."""
    meter.look()
    if meter.memory > allowance.memory:
        message = f"it took over {allowance.memory / GIB:.1f} GB of memory"
        return RunResult(Ending.CRASHED, message=message)
    if allowance.of_silence:
        if meter.silence > allowance.seconds:
            message = f"it gave no sign of life for {allowance.seconds:.0f} s"
            return RunResult(Ending.TIMED_OUT, message=message)
    elif meter.seconds > allowance.seconds:
        message = f"it did not end within {allowance.seconds:.0f} s"
        return RunResult(Ending.TIMED_OUT, message=message)
    return None


def wait_within(
    child: subprocess.Popen[bytes], meter: Meter, allowance: Allowance, stop: threading.Event
) -> RunResult | None:
    """Waits until the child ends, and then gives None, or until it exceeds its allowance."""
    while child.poll() is None:
        if stop.is_set():
            raise Stopped
        if exceeded := excess(meter, allowance):
            return exceeded
        with suppress(subprocess.TimeoutExpired):
            child.wait(LOOK_SECONDS / 4)
    processes.raise_if_interrupted()
    return None
