"""Mutants, tests and verdicts, in the same terms for every engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from mutaflow.model.text import Location

LLM_PREFIX = "Llm"
"""Starts the mutator's name of every mutant that a model proposed."""


class Status(StrEnum):
    KILLED = "Killed"
    SURVIVED = "Survived"
    NO_COVERAGE = "NoCoverage"
    TIMEOUT = "Timeout"
    COMPILE_ERROR = "CompileError"
    RUNTIME_ERROR = "RuntimeError"
    IGNORED = "Ignored"


LIVING = frozenset({Status.SURVIVED, Status.NO_COVERAGE})
"""What the baseline records and the gate counts as a survivor."""
TESTED = frozenset({Status.KILLED, Status.SURVIVED, Status.TIMEOUT, Status.RUNTIME_ERROR})
"""The verdicts that it takes a test run to reach."""
REUSABLE = TESTED | {Status.NO_COVERAGE}
"""The verdicts that it saves something to keep. Ignored and CompileError come with discovery."""


@dataclass(frozen=True, slots=True)
class Test:
    __test__ = False  # keeps pytest from collecting it

    key: str
    """Unique in its target, and the same after edits, rebuilds and in another folder."""
    name: str
    """JS: the suites' and the test's titles, joined by spaces. C#: `Namespace.Class.Method`, then any `(row)`."""
    file: str | None = None
    line: int | None = None
    group: str = field(default="", compare=False)
    """Its class or file, in which state flows from test to test."""


@dataclass(frozen=True, slots=True)
class Mutant:
    id: str
    """The engine's own, good for one session only."""
    file: str
    location: Location
    mutator: str
    replacement: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.location.start.line}:{self.location.start.column}"


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    killed_by: tuple[str, ...] = ()
    """Keys of the tests that failed; for a timeout or crash, of the test that was running, if that is known."""
    reason: str = ""
    seconds: float = 0.0
    """What it cost one worker."""
    tests_run: int | None = None


@dataclass(frozen=True, slots=True)
class Coverage:
    """Which tests run a mutant's code. With no test and `every_test` off, the verdict is NoCoverage."""

    tests: frozenset[str] = frozenset()
    every_test: bool = False
    """Any test may depend on it: it is static, runs once a process (a memo), or coverage is unknown."""
    static: bool = False
    """The engine's own flag, for the report."""

    def __bool__(self) -> bool:
        return self.every_test or bool(self.tests)


@dataclass(frozen=True, slots=True)
class DiscoveredMutant:
    """A mutant as an engine lists it."""

    mutant: Mutant
    coverage: Coverage
    settled: Verdict | None = None
    """Ignored or CompileError, where a from-scratch run would say so without testing it."""


@dataclass(frozen=True)
class Discovery:
    """What an engine finds before it tests: every mutant with its coverage, and every test."""

    mutants: tuple[DiscoveredMutant, ...]
    tests: Mapping[str, Test]


@dataclass(frozen=True, slots=True)
class MutantRun:
    """A request for one mutant's verdict, with what the ledger knows of it."""

    mutant: Mutant
    coverage: Coverage
    first: tuple[str, ...] = ()
    """The tests that killed it before."""
    passed: frozenset[str] = frozenset()
    """The tests that are known to pass with it. They are spared only if all that share their memory are too."""
    known_infinite_loop: bool = False
    """Its code is the same as when a long limit ran out. So a second timeout is not suspicious, and needs no other."""
