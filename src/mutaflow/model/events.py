"""Events: what the core tells a front end while it works.

Nothing below the front ends prints. It hands these to a listener, from whichever thread it is in.
`pipeline/printing.py` is the listener of the command line.
Their text may quote the user's tests, so a listener must pass it through `secrets.masked`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from mutaflow.model.mutants import Mutant, Verdict
from mutaflow.model.results import Identity, Result


class Phase(Enum):
    """A step that takes long enough for a person to wonder what is going on."""

    INSTALLING = auto()
    REINSTALLING = auto()
    EVALUATING_PROJECTS = auto()
    OBSERVING_TEST_SCRIPT = auto()
    BUILDING = auto()
    BUILDING_WITH_INJECTED_MUTANTS = auto()
    BUILDING_FOR_REFERENCES = auto()
    BUILDING_SOLUTION = auto()
    SEEKING_A_KILL = auto()
    RUNNING_CANARIES = auto()
    WARMING_UP = auto()
    DISCOVERING = auto()
    CHECKING_TYPES = auto()
    TESTING = auto()
    JUDGING_TESTS = auto()
    RUNNING_OWN_COMMAND = auto()
    AUDITING = auto()
    SEEKING_IGNORED_FILES = auto()
    SHARING_WITHOUT_A_PLAN = auto()
    COMPILING_EXTRAS = auto()
    ASKING_FOR_MUTANTS = auto()
    RESUMING_NEW_TESTS = auto()
    PROVING_NEW_TESTS = auto()
    APPLYING_NEW_TESTS = auto()


@dataclass(frozen=True)
class PhaseBegan:
    phase: Phase
    target: str = ""
    subject: str = ""
    """The tool, file or command that the phase is about."""
    count: int = 0
    """How many things it works on."""


@dataclass(frozen=True)
class ProgressBegan:
    id: int
    """Ties the events of one piece of work together, since several may go on at once."""
    phase: Phase
    target: str
    total: int | None


@dataclass(frozen=True)
class ProgressMade:
    id: int
    outcome: str
    """How one more item ended, such as `Killed`."""


@dataclass(frozen=True)
class ProgressEnded:
    id: int


@dataclass(frozen=True)
class WaitingForLock:
    holder: str
    """The command that is at work in the same folder. It is empty if that is not known."""


@dataclass(frozen=True)
class Warned:
    """The work goes on, but the user may want to mend something."""

    what: str
    target: str = ""


@dataclass(frozen=True)
class RedFlagRaised:
    """The run is doomed, or cannot be checked as usual. This comes as soon as that is known."""

    what: str
    target: str = ""


# Testing mutants


class RunnerKind(Enum):
    """How tests are run against a mutant. The fastest comes first."""

    WARM = auto()
    NEW_PROCESSES = auto()
    OWN_COMMAND = auto()


@dataclass(frozen=True)
class RunnerChoice:
    kind: RunnerKind
    framework: str
    """The test framework's name. It is empty if that is not known."""
    why: str = field(default="", compare=False)
    """Why no faster kind is used. It completes "because ...", and may quote a test's failure."""
    tool: str = ""
    """The test platform or the command that it drives."""
    used_for: str = ""
    """The test project or the mutants that it serves, where a target may have several runners."""


@dataclass(frozen=True)
class RunnerChosen:
    """Says how a target's mutants are tested. It comes again only if that changes."""

    target: str
    choices: tuple[RunnerChoice, ...]


@dataclass(frozen=True)
class TypeCheckerChosen:
    """A slower tool stands in for the type checker that the user's Stryker config names."""

    target: str
    tool: str
    why: str
    """It completes "because ..."."""


@dataclass(frozen=True)
class CoverageKept:
    """The dry run left some tests out, and took their coverage from the ledger."""

    target: str
    kept: int
    tests: int


@dataclass(frozen=True)
class DryRunFailed:
    """The tests failed under one runner. It takes slower ones to tell whether they are to blame."""

    target: str
    why: str
    """It completes "because ...", and may quote a test's failure."""


@dataclass(frozen=True)
class NothingRecorded:
    """The target's runner gives no footprints, so any edit makes every verdict stale."""

    target: str


@dataclass(frozen=True)
class MutantsSelected:
    target: str
    selected: int
    """How many need a test run. The others keep their verdicts, need none, or are out of scope."""
    total: int


@dataclass(frozen=True)
class MutantDecided:
    """A mutant was tested, and its verdict is in the journal.

    A later event for the same mutant corrects this one.
    """

    target: str
    mutant: Mutant
    verdict: Verdict
    identity: Identity | None = None


@dataclass(frozen=True)
class EditedMutantDecided:
    """A mutant of a function that was edited since the last run has a new verdict.

    It may have needed no test, as when no test runs it.
    """

    target: str
    result: Result


@dataclass(frozen=True)
class DurationForeseen:
    """A long run's first verdicts show how long the rest will take."""

    target: str
    seconds: float
    """What is left of this target's testing."""
    later_targets: int
    """How many targets that were never tested are still to come."""
    later_seconds: float
    """Their time, as guessed from the size of their sources."""


@dataclass(frozen=True)
class FlakyTestFound:
    target: str
    test: str


@dataclass(frozen=True)
class IgnoredFilesNeeded:
    """The tests need files that git ignores.

    The tree takes them from now on, and the work starts again.
    """

    target: str
    places: tuple[str, ...]


@dataclass(frozen=True)
class PartFinished:
    """One machine's share of the mutants has all its verdicts."""

    number: str
    """As in `2/4`."""
    file: Path
    had_work: bool


# Guards


@dataclass(frozen=True)
class AnomalyFound:
    """The verdicts show a pattern that a broken runner would give too, so canaries will run."""

    target: str
    what: str


class CanaryOutcome(Enum):
    PASSED = auto()
    ANOMALY_IS_TRUE = auto()
    NOT_REACHED = auto()
    FAILED_TO_RUN = auto()


@dataclass(frozen=True)
class CanariesEnded:
    """The canaries found no fault. If they find one, the work ends with Untrusted instead."""

    target: str
    outcome: CanaryOutcome


# Asking a model


@dataclass(frozen=True)
class MutantsProposed:
    """A target's LLM mutants are settled.

    This comes before they are tested, as it may have cost money.
    """

    target: str
    summary: tuple[str, ...]
    """Lines on what was reused, asked, paid and dropped."""


@dataclass(frozen=True)
class RoundBegan:
    file: str
    number: int
    mutants: int


@dataclass(frozen=True)
class LevelChanged:
    """These files go on at another of Stryker.NET's mutation levels."""

    target: str
    level: str
    files: tuple[str, ...]
    is_forced: bool = False
    """Most of their mutants do not compile at the higher level."""


@dataclass(frozen=True)
class NewTestKept:
    name: str
    file: str
    kills: int


@dataclass(frozen=True)
class NewTestRejected:
    name: str
    source: str
    """The file whose survivors it was written against."""
    reason: str
    detail: str


Event = (
    PhaseBegan
    | ProgressBegan
    | ProgressMade
    | ProgressEnded
    | WaitingForLock
    | Warned
    | RedFlagRaised
    | RunnerChosen
    | TypeCheckerChosen
    | CoverageKept
    | DryRunFailed
    | NothingRecorded
    | MutantsSelected
    | MutantDecided
    | EditedMutantDecided
    | DurationForeseen
    | FlakyTestFound
    | IgnoredFilesNeeded
    | PartFinished
    | AnomalyFound
    | CanariesEnded
    | MutantsProposed
    | RoundBegan
    | LevelChanged
    | NewTestKept
    | NewTestRejected
)
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of a caller that wants no events."""
