"""How far the work on one file has come, and what to ask for next."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from mutaflow.improve import patch
from mutaflow.improve.options import ImproveOptions
from mutaflow.improve.protocol import Candidate, ProposedTest, Rejection, TestFile
from mutaflow.improve.test_files import written
from mutaflow.model.errors import UsageError
from mutaflow.model.events import NewTestRejected, Warned
from mutaflow.survivors.work_list import WorkItem
from mutaflow.system.files import write_atomically
from mutaflow.system.run import STATE, Run

MOST_MUTANTS = 30
"""In one question."""


@dataclass(frozen=True)
class FileProgress:
    stamps: tuple[str, ...] = ()
    """It holds while one of these does."""
    rounds: int = 0
    idle: int = 0
    """The latest rounds that gained nothing."""
    past_basic: bool = False
    resisted: bool = False
    asked: Mapping[str, int] = field(default_factory=dict)
    """How often each mutant was shown."""
    feedback: tuple[Rejection, ...] = ()
    equivalent: Mapping[str, str] = field(default_factory=dict)
    """The model's reasons for thinking that no test can kill these."""

    def wanted(
        self, survivors: Sequence[WorkItem], comes_first: Callable[[WorkItem], bool], options: ImproveOptions
    ) -> list[WorkItem]:
        """None once the file's turn is over. Those that were shown least go first, and else the order stays."""
        if self.resisted or self.rounds >= options.rounds:
            return []
        first = [] if self.past_basic else list(filter(comes_first, survivors))
        chosen = first or [each for each in survivors if not comes_first(each)]
        return sorted(chosen, key=lambda each: self.asked.get(each.id, 0))[:MOST_MUTANTS]

    def after(self, shown: Sequence[WorkItem], *, basic: bool, gained: bool, patience: int) -> "FileProgress":
        asked = {**self.asked, **{each.id: self.asked.get(each.id, 0) + 1 for each in shown}}
        done = replace(self, rounds=self.rounds + 1, idle=0 if gained else self.idle + 1, asked=asked)
        if done.idle <= patience:
            return done
        return replace(done, idle=0, past_basic=True) if basic else replace(done, resisted=True)


# What one run of `improve` leaves for the next: tests that were paid for, and how far each file has come.


FILE = f"{STATE}/improve.json"
VERSION = 1


@dataclass(frozen=True)
class SavedTest:
    proposal: ProposedTest
    name: str
    steady_in: str = ""
    """The state of the user's tree in which it passed its clean runs."""


@dataclass
class SavedState:
    version: int = VERSION
    tests: dict[str, list[SavedTest]] = field(default_factory=dict)
    """By tier. They are not in the user's tree yet."""
    progress: dict[str, dict[str, FileProgress]] = field(default_factory=dict)
    """By tier and file."""
    patched: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The hashes of each file of the patch, before and after."""
    flooded: set[str] = field(default_factory=set)
    """Files that stay at Basic for good."""
    declined: set[str] = field(default_factory=set)
    """Exclusions that the user said no to."""
    offered: bool = False
    """Whether the last run ended by showing these very tests to the user."""

    def save(self, root: Path) -> None:
        write_atomically(root / FILE, msgspec.json.encode(self, order="deterministic"))


class _Head(msgspec.Struct):
    version: int


def load(run: Run) -> SavedState:
    root = run.root
    try:
        data = (root / FILE).read_bytes()
        if (version := msgspec.json.decode(data, type=_Head).version) > VERSION:
            what = f"{FILE} has version {version}, and this mutaflow reads version {VERSION}"
            raise UsageError(what, "Upgrade mutaflow, or delete the file and the tests that wait in it.")
        return msgspec.json.decode(data, type=SavedState)
    except FileNotFoundError:
        return SavedState()
    except (ValueError, msgspec.DecodeError) as error:
        (root / FILE).replace(root / f"{FILE}.set-aside")
        run.emit(Warned(f"{FILE} cannot be read ({error}): it is set aside, and `improve` starts afresh"))
        return SavedState()


# The tests that a run has proven so far. Each change is saved at once, with its patch.


@dataclass
class AcceptedTests:
    run: Run
    memory: SavedState
    kills: dict[Candidate, Sequence[str]] = field(default_factory=dict)
    """Each proven test, of any target, with the ids of the survivors that it killed."""
    rejections: list[Rejection] = field(default_factory=list)
    test_files: dict[str, TestFile] = field(default_factory=dict)
    """Two targets may share one."""

    @property
    def tests(self) -> list[Candidate]:
        return list(self.kills)

    @property
    def files(self) -> Mapping[str, bytes]:
        return written(self.tests).files

    def reject(self, rejections: Sequence[Rejection]) -> None:
        self.rejections += rejections
        for each in rejections:
            self.run.emit(NewTestRejected(each.name, each.proposal.subject, each.reason.value, each.detail))

    def save(self) -> None:
        self.memory.save(self.run.root)

    def publish(self) -> None:
        self.save()
        self.memory.patched = patch.publish(self.run, self.files)
        self.save()
