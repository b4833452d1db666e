"""The audit: an independent check of the ledger.

It writes each mutant into the source, and runs the project's own test command.
So it shares nothing with a run that could make both wrong: no instrumentation, no choice of tests
and no policy.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from mutaflow.core import command
from mutaflow.core.execution import require_room
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Record, Snapshot, has_a_reusable_verdict
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import verdicts_of
from mutaflow.languages.runner import STATUS_OF, Isolation, Runner, RunRequest
from mutaflow.model.config import Target
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.limits import LONG
from mutaflow.model.mutants import LIVING, Status
from mutaflow.system.run import Run

_MOST_RUNS = 3


class Cause(Enum):
    """Why the command and the ledger differ."""

    STALE = "stale"
    FLAKY = "flaky"
    UNCHECKED = "unchecked"
    """The mutant compiles only behind Stryker's switch, so the command cannot judge it."""


@dataclass(frozen=True)
class Difference:
    record: Record
    observed: tuple[Status, ...]
    """What each run of the command said."""

    @property
    def cause(self) -> Cause:
        if Status.COMPILE_ERROR in self.observed:
            return Cause.UNCHECKED
        return Cause.FLAKY if _agrees(self.record, self.observed[-1]) else Cause.STALE


@dataclass(frozen=True)
class Audit:
    audited: int
    differences: Sequence[Difference]

    @property
    def stale(self) -> list[Difference]:
        return [difference for difference in self.differences if difference.cause is Cause.STALE]


def audit(run: Run, target: Target, size: int | None, seed: int) -> Audit:
    """Audits all verdicts, or a sample of this size. One that is stale deletes the ledger."""
    verdicts = verdicts_of(run, target)
    model = verdicts.target_model
    # After an edit, what is worth checking is what the next run would report.
    verdicts.result(target.name, Scope(frozenset(model.layout.sources)))
    assert verdicts.snapshot

    chosen = _sample(verdicts.snapshot, size, seed)
    found = Audit(len(chosen), _differences(run, model, chosen))
    if found.stale:
        verdicts.forget()
    return found


def _sample(snapshot: Snapshot, size: int | None, seed: int) -> list[Record]:
    records = list(filter(has_a_reusable_verdict, snapshot.records))
    if size is None:
        return records
    return random.Random(seed).sample(records, min(size, len(records)))


def _differences(run: Run, model: TargetModel, chosen: Sequence[Record]) -> list[Difference]:
    """The runs take turns, as the project's tests may hold a port or a database."""
    target, differences = model.target, []
    run.emit(PhaseBegan(Phase.RUNNING_OWN_COMMAND, target.name))
    with command.commands(target, model.engine.test_command(run, target)) as commands:
        run.emit(PhaseBegan(Phase.AUDITING, target.name, commands.line))
        runner = commands.runner_for(0)
        with run.progress(Phase.AUDITING, target.name, len(chosen)) as advance:
            for record in chosen:
                observed = _observe(runner, record)
                if not _agrees(record, observed[0]):
                    differences.append(Difference(record, observed))
                run.count("tested")
                advance(observed[-1])
    run.tree.require_unchanged(model.inputs)
    return differences


def _observe(runner: Runner, record: Record) -> tuple[Status, ...]:
    """What the command says of a mutant. If it differs, it runs again to tell flaky from stale."""
    request = RunRequest(record.mutant, (command.ALL_TESTS.key,), Isolation.NEW_PROCESS, LONG)
    observed = []
    for _ in range(_MOST_RUNS):
        status = STATUS_OF[runner.run(request).ending]
        require_room(runner.folders)
        observed.append(status)
        if status is Status.COMPILE_ERROR or _agrees(record, status):
            break
    return tuple(observed)


def _agrees(record: Record, observed: Status) -> bool:
    """Whether both say that the mutant lives, or both that it is detected.

    The command sees no coverage. And the order of the tests decides between a kill and a timeout.
    """
    if observed is Status.COMPILE_ERROR:
        return False
    return (record.status in LIVING) == (observed in LIVING)
