"""Checking the ledger against a run from scratch on the engine's own runner."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from mutaflow.languages.protocol import Job
from mutaflow.model.mutants import Status, Trial
from mutaflow.mutation.second_looks import confirmed
from mutaflow.mutation.verdicts import has_a_reusable_verdict
from mutaflow.reuse.anchors import spans_of
from mutaflow.reuse.evidence import take_snapshot
from mutaflow.reuse.snapshot import Key, Record, Snapshot
from mutaflow.reuse.survey import Survey
from mutaflow.system.console import progress
from mutaflow.system.run import Run


class Kind(Enum):
    STALE = "stale"
    FLAKY = "flaky"


@dataclass(frozen=True)
class Difference:
    record: Record
    ledger: Status | None
    fresh: tuple[Status | None, ...]
    """What each run from scratch said. None is a mutant that is not listed."""

    @property
    def kind(self) -> Kind:
        """Stale only if no run agrees with the ledger. Which of a kill and a timeout comes first is chance."""
        both_die = {self.ledger, *self.fresh} <= {Status.KILLED, Status.TIMEOUT}
        return Kind.FLAKY if self.ledger in self.fresh or both_die else Kind.STALE


def sample(snapshot: Snapshot, size: int | None, seed: int) -> list[Record]:
    records = [each for each in snapshot.records if has_a_reusable_verdict(each)]
    return records if size is None else random.Random(seed).sample(records, min(size, len(records)))


def audit(run: Run, survey: Survey, snapshot: Snapshot, chosen: Sequence[Record]) -> list[Difference]:
    """A mutant that differs is run twice more, each time in a new process, to tell flaky from stale."""
    job = Job(replace(survey.target, runner="stock"), survey.state.sources, spans_of(survey, chosen))
    with survey.engine.session(run, job) as session:
        run.tree.require_unchanged(survey.inputs)
        today = {each.key: each for each in take_snapshot(survey, session.inventory).records}
        known = {each.key: each for each in snapshot.records}
        said: dict[Key, list[Status | None]] = {each.key: [] for each in chosen}
        said |= {key: [] for key, each in today.items() if key not in known and not each.verdict}
        waiting = {today[key].mutant: key for key in said if key in today and not today[key].verdict}
        for key in said.keys() - waiting.values():
            said[key].append(_status(today.get(key)))
        with progress(survey.target.name, len(waiting)) as advance:
            for mutant, verdict in session.test([Trial(each, today[key].coverage) for each, key in waiting.items()]):
                said[waiting[mutant]].append(verdict.status)
                run.count("tested")
                advance(verdict.status)
        for _ in range(2):
            unexplained = [today[key] for key in waiting.values() if _status(known.get(key)) not in said[key]]
            for record, verdict in confirmed(survey, session, unexplained):
                said[record.key].append(verdict.status)
    return [
        Difference(known.get(key) or today[key], _status(known.get(key)), tuple(statuses))
        for key, statuses in said.items()
        if set(statuses) != {_status(known.get(key))}
    ]


def _status(record: Record | None) -> Status | None:
    return record.status if record else None
