"""`estimate`: the size, time and score of a full run, from a sample of its mutants.

Each target's mutants and their coverage are discovered as in any run, so the counts are exact, and
so is the number that no test runs. Of the others, each target tests a share of the sample that
follows its size. Those verdicts go into the ledger, and the full run keeps them.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import NamedTuple

from mutaflow.core.duration import size_of
from mutaflow.core.sampling import sample
from mutaflow.core.scope import Scope
from mutaflow.core.snapshot import Key, Record, Snapshot
from mutaflow.core.verdicts import verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.mutants import LIVING, Status
from mutaflow.model.scores import Counts
from mutaflow.system.run import Run

CONFIDENCE = 0.95
_FEWEST_OF_A_TARGET = 5


@dataclass(frozen=True)
class TargetEstimate:
    name: str
    mutants: int
    """All that the engine makes, the ignored ones and those that do not compile included."""
    uncovered: int
    to_test: int
    """The mutants that take a test run. The sample is drawn from these."""
    sampled: Counts
    seconds: float
    """The likely time of its full run, from nothing."""


class Interval(NamedTuple):
    """A score in percent, with the ends of its confidence interval."""

    likely: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    targets: Sequence[TargetEstimate]
    workers: int
    confidence: float = CONFIDENCE

    @property
    def score(self) -> Interval | None:
        return honest_score(self.targets)


def estimate(run: Run, targets: Sequence[Target], size: int, seed: int) -> Estimate:
    weights = [max(1, size_of(run, target)) for target in targets]
    shares = (max(min(size, _FEWEST_OF_A_TARGET), round(size * weight / sum(weights))) for weight in weights)
    pairs = zip(targets, shares, strict=True)
    return Estimate([_of_target(run, target, share, seed) for target, share in pairs], run.workers)


def _of_target(run: Run, target: Target, size: int, seed: int) -> TargetEstimate:
    def drawn(snapshot: Snapshot) -> list[Record]:
        """If the ledger has every verdict, there is no need to guess."""
        population = list(filter(_takes_a_test, snapshot.records))
        return population if snapshot.is_complete else sample(population, size, seed)

    def choose(snapshot: Snapshot) -> frozenset[Key]:
        return frozenset(record.key for record in drawn(snapshot))

    verdicts = verdicts_of(run, target)
    sources = frozenset(verdicts.target_model.layout.sources)
    tested = [result.verdict for result in verdicts.result(target.name, Scope(sources, choose=choose)).results]
    snapshot = verdicts.snapshot
    assert snapshot  # a target with no sources has been refused
    to_test = sum(map(_takes_a_test, snapshot.records))
    seconds_of_one = fmean(verdict.seconds for verdict in tested) if tested else 0
    return TargetEstimate(
        name=target.name,
        mutants=len(snapshot.records),
        uncovered=sum(record.status in LIVING and not record.coverage for record in snapshot.records),
        to_test=to_test,
        sampled=Counts(Counter(verdict.status for verdict in tested)),
        seconds=snapshot.pace.start_up + to_test * seconds_of_one / run.workers,
    )


def _takes_a_test(record: Record) -> bool:
    """It must not change once the mutant is tested, so one that does not compile counts too."""
    return bool(record.coverage) and record.status is not Status.IGNORED


def honest_score(targets: Sequence[TargetEstimate]) -> Interval | None:
    """The project's score. It is None if nothing is scored.

    Each sampled verdict stands for as many mutants as its target's share says. The interval is
    Wilson's, for the number of equal draws that would be as telling as these.
    """
    killed = scored = spread = 0.0
    for target in targets:
        if drawn := target.sampled.of(Status):
            weight = target.to_test / drawn
            killed += weight * target.sampled[Status.KILLED]
            scored += weight * target.sampled.scored
            spread += weight * (weight - 1) * target.sampled.scored  # none if all were drawn
    uncovered = sum(target.uncovered for target in targets)
    if not scored:
        is_known = uncovered and all(target.to_test == target.sampled.of(Status) for target in targets)
        return Interval(0, 0, 0) if is_known else None

    rate = killed / scored
    low, high = _wilson(rate, scored**2 / spread) if spread else (rate, rate)
    return Interval(*(100 * part * scored / (scored + uncovered) for part in (rate, low, high)))


def _wilson(rate: float, draws: float) -> tuple[float, float]:
    widening = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / draws
    middle = rate + widening / 2
    margin = math.sqrt(widening * (rate * (1 - rate) + widening / 4))
    return max(0.0, (middle - margin) / (1 + widening)), min(1.0, (middle + margin) / (1 + widening))
