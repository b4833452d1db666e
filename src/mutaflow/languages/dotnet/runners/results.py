"""A request for one test assembly, and its result. The warm host and isolated runs share them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Protocol

import psutil

from mutaflow.languages.runner import OUTSIDE_TESTS, Ending, Isolation
from mutaflow.model.footprints import Footprint
from mutaflow.model.limits import Limit

_CRASH_SIGNS = ("Stack overflow", "Unhandled exception", "Out of memory", "Process terminated")


@dataclass(frozen=True)
class Usual:
    """What an assembly's tests need with no mutant."""

    seconds: float = 0.0
    """The time of all of them, in a new process."""
    memory: int = 0
    steps: Mapping[str, float] = field(default_factory=dict)
    """Each test's longest silence in the warm host. OUTSIDE_TESTS stands for the set-up."""

    @classmethod
    def unknown(cls) -> "Usual":
        """The guess for a first run, whose memory limit is then just over half the machine's."""
        return cls(memory=psutil.virtual_memory().total // 4)


@dataclass(frozen=True)
class AssemblyRequest:
    tests: Mapping[str, str] | None
    """The class of each test to run, by the test's name. None runs all that are discovered."""
    isolation: Isolation
    limit: Limit
    usual: Usual = field(default_factory=Usual.unknown)
    omitted: Collection[str] = ()
    """Tests that need not run, and whose failure counts for nothing."""
    takes_coverage: bool = False
    """Whether to record coverage. Such a run goes on after a failure, and may stay warm."""
    lists_tests: bool = False
    """Whether to go on after a failure, and to give each test's result even if all pass."""
    splits_a_class: bool = False
    """Whether `tests` is one test without the others of its class."""
    keeps_packages: bool = False
    """Whether a reload renews only the user's assemblies and the test framework's."""
    is_a_control: bool = False
    """Whether the policy asks for it with no mutant."""
    goes_on: bool = False
    """Whether a run in the same state follows if a test fails."""


@dataclass(frozen=True)
class TestResult:
    """One test method, with all its rows."""

    __test__ = False  # keeps pytest from collecting it

    class_name: str
    seconds: float = 0.0
    failure: str | None = None
    skipped: bool = False
    reached: frozenset[int] = frozenset()
    slowest: float = 0.0
    """The seconds of its slowest row."""
    ran: int = 0
    """The bits of the units that it ran. A runner gives them in `reached`, and Workers moves them."""
    compiling: float = 0.0
    """The part of its seconds that went on compiling code, which a warm process is spared."""


@dataclass(frozen=True)
class AssemblyResult:
    ending: Ending
    tests: Mapping[str, TestResult] = field(default_factory=dict)
    """The tests that started, in order, by `Namespace.Class.Method`."""
    culprit: str = OUTSIDE_TESTS
    message: str = ""
    outside: frozenset[int] = frozenset()
    """The mutants that discovery, a fixture or a static initialiser reached."""
    unattributed: frozenset[int] = frozenset()
    """The mutants that were reached, though the runner cannot tell by which test."""
    seconds: float = 0.0
    pause: float = 0.0
    """The longest wait for a fixture after the first test began."""
    memory: int = 0
    dirty: bool = False
    stale_code_ran: bool = False
    known_state: bool = False
    shared_types: tuple[str, ...] = ()
    """The types that the tests name and a reload does not renew, if the warm host was asked."""
    compiled_methods: int = 0
    """How many methods the warm host's runtime compiled. This is a cost that no load distorts."""
    files: tuple[str, ...] = ()
    hides_culprit: bool = False
    """Whether it failed as a plain program, which names no test. A run by names may show one."""
    ran_outside: int = 0
    """The bits of the units that a coverage run credited to no test."""
    footprint: Footprint | None = None
    """That of the whole request, on its last result."""

    @property
    def passed(self) -> bool:
        return self.ending is Ending.PASSED and not self.stale_code_ran

    @property
    def failed(self) -> list[str]:
        return [name for name, test in self.tests.items() if test.failure is not None]

    @property
    def coverage(self) -> dict[str, frozenset[int]]:
        return {name: test.reached for name, test in self.tests.items()}

    @property
    def reached(self) -> frozenset[int]:
        return self.outside.union(self.unattributed, *self.coverage.values())

    @property
    def ran(self) -> int:
        """The bits of all the units that a coverage run has drained."""
        return reduce(or_, (test.ran for test in self.tests.values()), self.ran_outside)

    def passes(self, name: str) -> bool:
        """Whether the run came to its end, and this test passed in it."""
        test = self.tests.get(name, TestResult("", skipped=True))
        came_to_its_end = self.ending in (Ending.PASSED, Ending.FAILED)
        return came_to_its_end and not test.skipped and test.failure is None

    def without(self, names: Collection[str]) -> "AssemblyResult":
        """The result as if these tests had not been there."""
        tests = {name: test for name, test in self.tests.items() if name not in names}
        if self.ending is not Ending.FAILED or self.culprit not in names:
            return replace(self, tests=tests)
        rest = finished(tests)
        ending, culprit, message = rest.ending, rest.culprit, rest.message
        return replace(self, ending=ending, tests=tests, culprit=culprit, message=message)


class AssemblyRunner(Protocol):
    """Runs one test assembly in a worker's sandbox, with the mutant that its probe has on."""

    def run(self, request: AssemblyRequest) -> AssemblyResult: ...

    def close(self) -> None:
        """Ends its processes. It can run again afterwards."""


def finished(tests: Mapping[str, TestResult]) -> AssemblyResult:
    """The result of a run that came to its end."""
    for name, test in tests.items():
        if test.failure is not None:
            return AssemblyResult(Ending.FAILED, tests, name, test.failure)
    return AssemblyResult(Ending.PASSED, tests)


def by_method(rows: Iterable[tuple[str, TestResult]]) -> dict[str, TestResult]:
    """Joins the rows of each test method."""
    tests: dict[str, TestResult] = {}
    for name, row in rows:
        known = tests.get(name, TestResult(row.class_name, skipped=True))
        failure = row.failure if known.failure is None else known.failure
        seconds, is_skipped = known.seconds + row.seconds, known.skipped and row.skipped
        reached = known.reached | row.reached
        tests[name] = TestResult(row.class_name, seconds, failure, is_skipped, reached)
    return tests


def names_of(class_name: str, method: str) -> tuple[str, str]:
    """A test's name and its class's, without the arguments that frameworks add to either."""
    class_name, method = (part.partition("(")[0].strip() for part in (class_name, method))
    return f"{class_name}.{method.removeprefix(f'{class_name}.')}".lstrip("."), class_name


def crash_of(output: str, code: int | None) -> str:
    """The message for a crash, with the runtime's words if it left any."""
    ended = f"the process ended with code {code}"
    for line in output.splitlines():
        for sign in _CRASH_SIGNS:
            if sign in line:
                return f"{ended}: {line[line.index(sign) :].strip()}"
    return ended
