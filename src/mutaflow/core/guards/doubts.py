"""Results that weak or blunt tests could truly give, and a broken runner would too. Only a canary can tell which."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from mutaflow.core.reuse.snapshot import Key, Record
from mutaflow.model.mutants import TESTED, Status, Verdict

_FEWEST = 4
"""Fewer like verdicts than this are no pattern."""


@dataclass(frozen=True)
class Doubt:
    kind: str
    """Each kind is asked about once in a run."""
    what: str
    witnesses: Sequence[Record]
    """The mutants in doubt. Canaries go into their functions."""


def doubts(records: Sequence[Record], fresh: Collection[Key]) -> list[Doubt]:
    """Judges all the verdicts, as a few alone prove nothing, but raises only doubts that touch a `fresh` one."""
    tested = [(each, each.verdict) for each in records if each.verdict and each.verdict.status in TESTED]
    found = [*_nothing_dies(tested), *_floods(tested)]
    return [doubt for doubt in found if any(each.key in fresh for each in doubt.witnesses)]


def _nothing_dies(tested: Sequence[tuple[Record, Verdict]]) -> Iterator[Doubt]:
    if tested and all(verdict.status is Status.SURVIVED for _, verdict in tested):
        yield Doubt("dead switch", f"all {len(tested)} tested mutants survived", [each for each, _ in tested])


def _floods(tested: Sequence[tuple[Record, Verdict]]) -> Iterator[Doubt]:
    timeouts = [record for record, verdict in tested if verdict.status is Status.TIMEOUT]
    if len(timeouts) > len(tested) / 2 and (len(timeouts) >= _FEWEST or len(timeouts) == len(tested)):
        yield Doubt("timeouts", f"{len(timeouts)} of {len(tested)} tested mutants timed out", timeouts)
