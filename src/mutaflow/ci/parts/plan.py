"""The plan: today's stale work with its costs, and the number of parts that it is worth.

It names no owners. Each part works them out from the costs, so a plan serves any number of parts.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mutaflow.ci.parts import part
from mutaflow.ci.parts.split import Piece, TargetWork, best_count
from mutaflow.core.prediction import Prediction
from mutaflow.core.snapshot import Pace, Record
from mutaflow.core.target_model import TargetModel
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan, Warned
from mutaflow.model.mutants import TESTED
from mutaflow.system import store
from mutaflow.system.run import STATE, Run

# What each target has left to test, and what that will cost. Times are whole milliseconds of one machine, so that
# every machine computes the same from them.


_GUESSED_PACE = Pace(start_up=30.0, mutant=0.25)
_TOKENS_A_MUTANT = 12


def stale_work(verdicts: TargetVerdicts) -> TargetWork | None:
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


def all_work(verdicts: TargetVerdicts) -> TargetWork:
    """From the sources alone: machines with different ledgers agree on it."""
    return _work(verdicts, _GUESSED_PACE, (), _source_nodes(verdicts.target_model), recorded=False)


def _work(
    verdicts: TargetVerdicts, pace: Pace, stale: Iterable[tuple[int, Record]], unseen: Iterable[int], *, recorded: bool
) -> TargetWork:
    run, target_model, nodes = verdicts.run, verdicts.target_model, verdicts.target_model.program.nodes
    costs: Counter[tuple[str, str]] = Counter()
    for node, record in stale:
        seconds = (record.verdict and record.verdict.seconds / run.workers) or pace.mutant
        costs[str(nodes[node].file), record.identity.id] += _ms(seconds)
    guessed = sum(_guess(target_model, node, pace) for node in set(unseen))
    pieces = tuple(Piece(*key, cost) for key, cost in sorted(costs.items()))
    return TargetWork(target_model.target.name, _ms(pace.start_up), pieces, guessed, recorded)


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


FILE = f"{STATE}/plan.json"
_FORMAT = 1


@dataclass(frozen=True)
class PartPlan:
    parts: int
    states: dict[str, str]
    """The key of each target's state."""
    works: tuple[TargetWork, ...]
    """Of the targets that have any."""


def make(run: Run, targets: Sequence[Target], most: int, saving: int) -> PartPlan:
    works = tuple(work for target in targets if (work := stale_work(verdicts_of(run, target))))
    plan = PartPlan(best_count(works, most, saving), _states(run, targets), works)
    _record(run).save(plan)
    for of_an_older_plan in (run.root / part.FOLDER).glob(part.PATTERN):
        of_an_older_plan.unlink()
    return plan


def todays(run: Run, targets: Sequence[Target]) -> PartPlan | None:
    try:
        plan = _record(run).read()
    except store.Unreadable as error:  # parts that passed over it would not share out alike
        raise UsageError(f"{FILE} cannot be read: {error}", "Run `mutaflow plan` again, or delete it.") from None
    if plan and plan.states != _states(run, targets):
        run.emit(Warned(f"{FILE} was made for other sources, options or tools, so it is not used"))
        return None
    return plan


def works_to_share(run: Run, targets: Sequence[Target]) -> Sequence[TargetWork]:
    if plan := todays(run, targets):
        return plan.works
    run.emit(PhaseBegan(Phase.SHARING_WITHOUT_A_PLAN))
    return [all_work(verdicts_of(run, target)) for target in targets]


def _record(run: Run) -> store.CachedRecord[PartPlan]:
    return store.CachedRecord(run.root / FILE, PartPlan, _FORMAT)


def _states(run: Run, targets: Sequence[Target]) -> dict[str, str]:
    return {target.name: verdicts_of(run, target).target_model.state.key for target in targets}
