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
from mutaflow.core.target_model import Survey
from mutaflow.core.verdicts import Verdicts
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


def stale_work(verdicts: Verdicts) -> Work | None:
    """None if the ledger has every verdict. After a change that no verdict outlives, their costs still hold."""
    survey, snapshot = verdicts.survey, verdicts.snapshot
    if snapshot and all(each.verdict for each in snapshot.records):
        return None
    past = snapshot or next(iter(verdicts.ledger.closest(survey.state)), None) or verdicts.ledger.newest()
    if not past:
        return all_work(verdicts)
    prediction, nodes = Prediction(survey, past), survey.program.nodes
    if past.state.context == survey.state.context:
        stale = prediction.again
    else:
        stale = [(node, each) for node, each in prediction.placed if not each.verdict or each.status in TESTED]
    new = prediction.edited.difference(node for node, _ in prediction.placed)
    unlisted = set(prediction.unlisted)
    unseen = [node for node in _source_nodes(survey) if node in new or nodes[node].file in unlisted]
    pace = Pace(past.pace.start_up, past.pace.mutant or _GUESSED_PACE.mutant)
    return _work(verdicts, pace, stale, unseen, recorded=True)


def all_work(verdicts: Verdicts) -> Work:
    """From the sources alone: machines with different ledgers agree on it."""
    return _work(verdicts, _GUESSED_PACE, (), _source_nodes(verdicts.survey), recorded=False)


def _work(
    verdicts: Verdicts, pace: Pace, stale: Iterable[tuple[int, Record]], unseen: Iterable[int], *, recorded: bool
) -> Work:
    run, survey, nodes = verdicts.run, verdicts.survey, verdicts.survey.program.nodes
    costs: Counter[tuple[str, str]] = Counter()
    for node, record in stale:
        seconds = (record.verdict and record.verdict.seconds / run.workers) or pace.mutant
        costs[str(nodes[node].file), record.identity.id] += _ms(seconds)
    guessed = sum(_guess(survey, node, pace) for node in set(unseen))
    pieces = tuple(Piece(*key, cost) for key, cost in sorted(costs.items()))
    return Work(survey.target.name, _ms(pace.start_up), pieces, guessed, recorded)


def _source_nodes(survey: Survey) -> Sequence[int]:
    sources = set(survey.layout.sources)
    return [number for number, node in enumerate(survey.program.nodes) if node.file in sources]


def _guess(survey: Survey, node: int, pace: Pace) -> int:
    starts = survey.program.files[str(survey.program.nodes[node].file)].starts
    tokens = sum(bisect_left(starts, span.end) - bisect_left(starts, span.start) for span in survey.program.spans(node))
    return _ms(tokens / _TOKENS_A_MUTANT * pace.mutant)


def _ms(seconds: float) -> int:
    return max(1, round(seconds * 1000))
