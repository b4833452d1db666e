"""What each target has left to test, and what that will cost. Times are whole milliseconds of one machine, so that
every machine computes the same from them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mutaflow.core.prediction import Prediction
from mutaflow.core.snapshot import Pace, Record
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import TargetVerdicts
from mutaflow.model.mutants import TESTED

_GUESSED_PACE = Pace(start_up=30.0, mutant=0.25)
_TOKENS_A_MUTANT = 12


class Piece(NamedTuple):
    """A mutant, which goes to one part."""

    file: str
    name: str
    cost: int


@dataclass(frozen=True)
class Work:
    target: str
    start_up: int
    """Every part that has any of this work pays it."""
    pieces: tuple[Piece, ...]
    unseen: int = 0
    """The cost of the mutants that no run has listed yet. They are dealt out once they are listed."""
    recorded: bool = False
    """Whether the costs come from an earlier run."""

    @cached_property
    def cost(self) -> int:
        return max(1, self.unseen + sum(piece.cost for piece in self.pieces))


def stale_work(verdicts: TargetVerdicts) -> Work | None:
    """None if the ledger has every verdict. After a change that no verdict outlives, their costs still hold."""
    target_model, snapshot = verdicts.target_model, verdicts.snapshot
    if snapshot and all(each.verdict for each in snapshot.records):
        return None
    past = snapshot or next(iter(verdicts.ledger.closest(target_model.state)), None) or verdicts.ledger.newest()
    if not past:
        return all_work(verdicts)
    prediction, nodes = Prediction(target_model, past), target_model.program.nodes
    if past.state.context == target_model.state.context:
        stale = prediction.again
    else:
        stale = [(node, each) for node, each in prediction.placed if not each.verdict or each.status in TESTED]
    new = prediction.edited.difference(node for node, _ in prediction.placed)
    unlisted = set(prediction.unlisted)
    unseen = [node for node in _source_nodes(target_model) if node in new or nodes[node].file in unlisted]
    pace = Pace(past.pace.start_up, past.pace.mutant or _GUESSED_PACE.mutant)
    return _work(verdicts, pace, stale, unseen, recorded=True)


def all_work(verdicts: TargetVerdicts) -> Work:
    """From the sources alone: machines with different ledgers agree on it."""
    return _work(verdicts, _GUESSED_PACE, (), _source_nodes(verdicts.target_model), recorded=False)


def _work(
    verdicts: TargetVerdicts, pace: Pace, stale: Iterable[tuple[int, Record]], unseen: Iterable[int], *, recorded: bool
) -> Work:
    run, target_model, nodes = verdicts.run, verdicts.target_model, verdicts.target_model.program.nodes
    costs: Counter[tuple[str, str]] = Counter()
    for node, record in stale:
        seconds = (record.verdict and record.verdict.seconds / run.workers) or pace.mutant
        costs[str(nodes[node].file), record.identity.id] += _ms(seconds)
    guessed = sum(_guess(target_model, node, pace) for node in set(unseen))
    pieces = tuple(Piece(*key, cost) for key, cost in sorted(costs.items()))
    return Work(target_model.target.name, _ms(pace.start_up), pieces, guessed, recorded)


def _source_nodes(target_model: TargetModel) -> Sequence[int]:
    sources = set(target_model.layout.sources)
    return [number for number, node in enumerate(target_model.program.nodes) if node.file in sources]


def _guess(target_model: TargetModel, node: int, pace: Pace) -> int:
    starts = target_model.program.files[str(target_model.program.nodes[node].file)].starts
    tokens = sum(
        bisect_left(starts, span.end) - bisect_left(starts, span.start) for span in target_model.program.spans(node)
    )
    return _ms(tokens / _TOKENS_A_MUTANT * pace.mutant)


def _ms(seconds: float) -> int:
    return max(1, round(seconds * 1000))
