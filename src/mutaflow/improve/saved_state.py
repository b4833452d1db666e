"""What one run of `improve` leaves for the next, in .mutaflow/improve.json.

That is the tests that were paid for and are not in the user's tree yet, and how far each file has
come. It is saved after every answer and every round, so an interrupted run loses nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mutaflow.improve import patch
from mutaflow.improve.options import ImproveOptions
from mutaflow.improve.protocol import Candidate, ProposedTest, Rejection, TestFile
from mutaflow.improve.test_files import with_tests
from mutaflow.model.events import NewTestRejected, Warned
from mutaflow.survivors.work_list import WorkItem
from mutaflow.system import store
from mutaflow.system.run import STATE, Run

FILE = f"{STATE}/improve.json"
_FORMAT = 1
"""The file outlives an upgrade, since its tests were paid for."""
_MOST_MUTANTS_A_QUESTION = 30


@dataclass(frozen=True)
class FileProgress:
    """How far the work on one source file has come, at one mutation level."""

    cache_keys: tuple[str, ...] = ()
    """The progress counts for as long as one of these is current."""
    rounds: int = 0
    idle: int = 0
    """How many of the latest rounds killed nothing."""
    basic_is_done: bool = False
    """True once the model has stopped killing Basic's mutants. The others are then asked about."""
    resisted: bool = False
    """True once the model has stopped killing any. The file is then asked about no more."""
    asked: Mapping[str, int] = field(default_factory=dict)
    """How often each mutant was shown, by its id."""
    feedback: tuple[Rejection, ...] = ()
    """The tests that the last round rejected."""
    equivalent: Mapping[str, str] = field(default_factory=dict)
    """The model's reasons for thinking that no test can kill a mutant, by its id."""

    def next_mutants(
        self,
        survivors: Sequence[WorkItem],
        comes_first: Callable[[WorkItem], bool],
        options: ImproveOptions,
    ) -> list[WorkItem]:
        """The survivors to ask about next, least shown first. There are none once the work ends."""
        if self.resisted or self.rounds >= options.rounds:
            return []
        basic = [] if self.basic_is_done else [item for item in survivors if comes_first(item)]
        chosen = basic or [item for item in survivors if not comes_first(item)]
        chosen.sort(key=lambda item: self.asked.get(item.id, 0))
        return chosen[:_MOST_MUTANTS_A_QUESTION]

    def after_round(
        self,
        shown: Sequence[WorkItem],
        *,
        were_basic: bool,
        killed_any: bool,
        patience: int,
    ) -> "FileProgress":
        asked = {**self.asked, **{item.id: self.asked.get(item.id, 0) + 1 for item in shown}}
        idle = 0 if killed_any else self.idle + 1
        progress = replace(self, rounds=self.rounds + 1, idle=idle, asked=asked)
        if idle <= patience:
            return progress
        if were_basic:
            return replace(progress, idle=0, basic_is_done=True)
        return replace(progress, resisted=True)


@dataclass(frozen=True)
class SavedTest:
    """A test that was paid for. It has a name and `passed_in` once it is proven."""

    proposal: ProposedTest
    name: str
    passed_in: str = ""
    """The key of the target's state in which it passed its clean runs."""


@dataclass
class SavedState:
    """The content of the file. A target's name is that of a `TargetAtLevel`."""

    tests: dict[str, list[SavedTest]] = field(default_factory=dict)
    """The tests that are not in the user's tree yet, by target."""
    progress: dict[str, dict[str, FileProgress]] = field(default_factory=dict)
    """The progress by target and source file."""
    patched: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The hashes of each file of the patch, before and after."""
    basic_only: set[str] = field(default_factory=set)
    """The source files that stay at level Basic for good."""
    declined: set[str] = field(default_factory=set)
    """The ids of the exclusions that the user said no to."""
    offered: bool = False
    """Whether the last run ended by showing these very tests to the user."""

    def save(self, root: Path) -> None:
        _record(root).save(self)


def load(run: Run) -> SavedState:
    """Reads the file. One that is damaged, or of another format, is set aside."""

    def warn(why: str) -> None:
        consequence = "it is set aside, and `improve` starts afresh"
        run.emit(Warned(f"{FILE} cannot be read ({why}): {consequence}"))

    return _record(run.root).load(warn=warn) or SavedState()


def _record(root: Path) -> store.CachedRecord[SavedState]:
    return store.CachedRecord(root / FILE, SavedState, _FORMAT)


@dataclass
class AcceptedTests:
    """The tests that this run has proven so far, for all its targets, and those it has rejected."""

    run: Run
    state: SavedState
    kills: dict[Candidate, Sequence[str]] = field(default_factory=dict)
    """Each accepted test, with the ids of the survivors that it killed."""
    rejections: list[Rejection] = field(default_factory=list)
    test_files: dict[str, TestFile] = field(default_factory=dict)
    """The test files that were read, by path. Two targets may share one."""

    @property
    def tests(self) -> list[Candidate]:
        return list(self.kills)

    @property
    def files(self) -> Mapping[str, bytes]:
        """The content of each test file, with the accepted tests in it."""
        return with_tests(self.tests).files

    def reject(self, rejections: Sequence[Rejection]) -> None:
        self.rejections += rejections
        for rejection in rejections:
            subject, reason = rejection.proposal.subject, rejection.reason.value
            self.run.emit(NewTestRejected(rejection.name, subject, reason, rejection.detail))

    def save(self) -> None:
        self.state.save(self.run.root)

    def save_with_patch(self) -> None:
        """Saves the state and writes the patch. The tests are saved even if the patch fails."""
        self.save()
        self.state.patched = patch.publish(self.run, self.files)
        self.save()
