"""Mutants, tests and verdicts, in the same terms for every engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from mutaflow.model.footprints import Footprint
from mutaflow.model.text import Location

LLM_PREFIX = "Llm"
"""The start of the mutator's name of every mutant that a model proposed."""
BLOCK_COVERED = "Removed by block already covered filter"
"""Stryker.NET's reason for ignoring the removal of a block that holds other mutants."""
BLOCK_IS_CHECKED = f"{BLOCK_COVERED}; the tests need this block"
BLOCK_IS_UNCHECKED = f"{BLOCK_COVERED}; the tests pass without this block"
"""The reasons of such a removal once it has been tried, to fold the survivors in it."""


class Status(StrEnum):
    KILLED = "Killed"
    SURVIVED = "Survived"
    NO_COVERAGE = "NoCoverage"
    TIMEOUT = "Timeout"
    COMPILE_ERROR = "CompileError"
    RUNTIME_ERROR = "RuntimeError"
    IGNORED = "Ignored"


LIVING = frozenset({Status.SURVIVED, Status.NO_COVERAGE})
"""The verdicts that the baseline records, and that the gate counts as survivors."""
TESTED = frozenset({Status.KILLED, Status.SURVIVED, Status.TIMEOUT, Status.RUNTIME_ERROR})
"""The verdicts that it takes a test run to reach."""
REUSABLE = TESTED | {Status.NO_COVERAGE}
"""The verdicts that it saves something to keep. Ignored and CompileError come with discovery."""


@dataclass(frozen=True, slots=True)
class Test:
    __test__ = False  # keeps pytest from collecting it

    key: str
    """A name that is unique in its target, and the same after edits and in another folder."""
    name: str
    """The name that people know it by.

    In JavaScript it is the suites' and the test's titles, joined by spaces.
    In C# it is `Namespace.Class.Method`, and then any `(row)`.
    """
    file: str | None = None
    line: int | None = None
    group: str = field(default="", compare=False)
    """Its class or file, in which state flows from test to test."""


@dataclass(frozen=True, slots=True)
class Mutant:
    id: str
    """The engine's own id, which is good for one session only."""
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
    """The keys of the tests that failed, or of the one that was running at a timeout or crash."""
    reason: str = ""
    seconds: float = 0.0
    """The time that it cost one worker."""
    tests_run: int | None = None
    footprint: Footprint | None = None
    """What it rests on. With None that was not recorded, so it rests on everything."""
    is_thrown: bool = field(default=False, compare=False)
    """For a kill, whether the test was seen to fail of an error that a source threw."""


@dataclass(frozen=True, slots=True)
class Coverage:
    """The tests that run a mutant's code. With none, and `every_test` off, it is NoCoverage."""

    tests: frozenset[str] = frozenset()
    every_test: bool = False
    """Whether any test may depend on it: it is static or memoised, or its coverage is unknown."""
    static: bool = False
    """The engine's own flag, for the report."""
    groups: frozenset[str] | None = None
    """With `every_test`: the only classes or files that reach it, if those are known."""

    def __bool__(self) -> bool:
        return self.every_test or bool(self.tests)


@dataclass(frozen=True, slots=True)
class DiscoveredMutant:
    """A mutant as an engine lists it."""

    mutant: Mutant
    coverage: Coverage
    settled: Verdict | None = None
    """Its verdict, if that is Ignored or CompileError and so takes no test."""
    site: str = ""
    """A hash of its place in the code that runs. Mutants of one site make the same change.

    It changes with the function that holds the mutant, and with nothing else.
    Where it is empty, the mutant's identity and the tokens of its declaration stand in.
    """


@dataclass(frozen=True)
class Discovery:
    """What an engine finds before it tests: every mutant with its coverage, and every test."""

    mutants: tuple[DiscoveredMutant, ...]
    tests: Mapping[str, Test]
    clean: Mapping[str, Footprint] = field(default_factory=dict)
    """What ran and was read with no mutant on, by the key of each test.

    What lay outside the tests is under the name of its class or file, or else under "".
    """
    hides_memos: bool = False
    """True if a class may read what another has computed, and not be seen to reach that code."""
    left_out: tuple[str, ...] = ()
    """The names of the reflection-only tests, which are not among `tests`."""


@dataclass(frozen=True, slots=True)
class MutantRun:
    """A request for one mutant's verdict, with what the ledger knows of it."""

    mutant: Mutant
    coverage: Coverage
    first: tuple[str, ...] = ()
    """The tests that killed it before."""
    passed: frozenset[str] = frozenset()
    """The tests that are known to pass with it.

    They are skipped only if all tests that share their memory are too.
    """
    footprint_of_passed: Footprint = field(default_factory=Footprint)
    """What those passes rest on."""
