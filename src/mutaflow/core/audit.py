"""An independent witness for the ledger: the project's own test command, with each mutant written into the source.

It shares nothing with a run that could make both wrong: no instrumentation, no choice of tests, and no policy.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from mutaflow.core import command
from mutaflow.core.execution import require_room
from mutaflow.core.snapshot import Record, Snapshot
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import has_a_reusable_verdict
from mutaflow.languages.runner import Ending, Isolation, RunRequest
from mutaflow.model.limits import LONG
from mutaflow.model.mutants import LIVING, Status
from mutaflow.system.console import progress, say
from mutaflow.system.run import Run

_MOST_RUNS = 3
_STATUS = {
    Ending.PASSED: Status.SURVIVED,
    Ending.FAILED: Status.KILLED,
    Ending.CRASHED: Status.KILLED,
    Ending.TIMED_OUT: Status.TIMEOUT,
    Ending.NOT_BUILT: Status.COMPILE_ERROR,
}


class Kind(Enum):
    STALE = "stale"
    FLAKY = "flaky"
    UNCHECKED = "unchecked"
    """The mutant compiles behind Stryker's switch, and not on its own, so the command cannot judge it."""


@dataclass(frozen=True)
class Difference:
    record: Record
    witnessed: tuple[Status, ...]
    """What each run of the command said."""

    @property
    def kind(self) -> Kind:
        if Status.COMPILE_ERROR in self.witnessed:
            return Kind.UNCHECKED
        return Kind.FLAKY if _agrees(self.record, self.witnessed[-1]) else Kind.STALE


def sample(snapshot: Snapshot, size: int | None, seed: int) -> list[Record]:
    records = [record for record in snapshot.records if has_a_reusable_verdict(record)]
    return records if size is None else random.Random(seed).sample(records, min(size, len(records)))


def audit(run: Run, target_model: TargetModel, chosen: Sequence[Record]) -> list[Difference]:
    """A mutant that differs runs up to twice more, to tell flaky from stale.

    The runs take turns, as the project's tests may hold a port or a database.
    """
    target, differences = target_model.target, []
    with command.commands(target, target_model.engine.test_command(run, target)) as commands:
        say(f"{target.name}: writing each mutant into the source, and running `{commands.line}`")
        runner = commands.runner_for(0)
        with progress(target.name, len(chosen)) as advance:
            for record in chosen:
                request = RunRequest(record.mutant, (command.ALL_TESTS.key,), Isolation.NEW_PROCESS, LONG)
                witnessed: list[Status] = []
                while _needs_a_run(record, witnessed):
                    witnessed.append(_STATUS[runner.run(request).ending])
                    require_room(runner.folders)
                if not _agrees(record, witnessed[0]):
                    differences.append(Difference(record, tuple(witnessed)))
                run.count("tested")
                advance(witnessed[-1])
    run.tree.require_unchanged(target_model.inputs)
    return differences


def _needs_a_run(record: Record, witnessed: Sequence[Status]) -> bool:
    if not witnessed:
        return True
    is_final = witnessed[-1] is Status.COMPILE_ERROR or _agrees(record, witnessed[-1])
    return not is_final and len(witnessed) < _MOST_RUNS


def _agrees(record: Record, witnessed: Status) -> bool:
    """The command sees no coverage, and which of a failure and a timeout comes first depends on the tests' order."""
    return witnessed is not Status.COMPILE_ERROR and (record.status in LIVING) == (witnessed in LIVING)
