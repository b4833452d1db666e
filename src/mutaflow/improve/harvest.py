"""The tests that a run has proven so far. Each change is saved at once, with its patch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mutaflow.improve import patch
from mutaflow.improve.candidates import Candidate, Rejection, TestFile
from mutaflow.improve.memory import Memory
from mutaflow.improve.writing import written
from mutaflow.model.events import NewTestRejected
from mutaflow.system.run import Run


@dataclass
class Harvest:
    run: Run
    memory: Memory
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
