"""The plan: what each target has left to test, what that costs, and how many parts it is worth.

It gives no mutant to a part. Each part works that out from the costs, so one plan serves any
number of parts. Costs are in milliseconds of the machine that made the plan.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mutaflow.ci.parts import part
from mutaflow.ci.parts.split import MutantCost, TargetWork, best_count
from mutaflow.core import planned_tools
from mutaflow.core.prediction import Prediction
from mutaflow.core.snapshot import Key, Pace, Record, Snapshot
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.core.verdicts import TargetVerdicts, verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan, Warned
from mutaflow.model.mutants import TESTED
from mutaflow.system import store
from mutaflow.system.run import STATE, Run

FILE = f"{STATE}/plan.json"
_FORMAT = 2
_GUESSED_PACE = Pace(start_up=30.0, mutant=0.25)
_TOKENS_A_MUTANT = 12


@dataclass(frozen=True)
class PartPlan:
    parts: int
    states: dict[str, str]
    """The key of each target's state. The plan holds only while they are all current."""
    works: tuple[TargetWork, ...]
    """The work of the targets that have any."""


def make(run: Run, targets: Sequence[Target], most: int, saving: int) -> PartPlan:
    """Makes and stores a plan, and deletes the parts of any older one."""
    planned_tools.forget(run)
    works = tuple(filter(None, (_work_left(verdicts_of(run, target)) for target in targets)))
    plan = PartPlan(best_count(works, most, saving), _states(run, targets), works)
    _record(run).save(plan)
    planned_tools.remember(run, {target.name: model_of(run, target).layout.tools for target in targets})
    for older_part in (run.root / part.FOLDER).glob(part.PATTERN):
        older_part.unlink()
    return plan


def current(run: Run, targets: Sequence[Target]) -> PartPlan | None:
    """The stored plan, if there is one for the current sources, options and tools."""
    try:
        plan = _record(run).read()
    except store.Unreadable as error:  # parts that passed over it would not share out alike
        remedy = "Run `mutaflow plan` again, or delete it."
        raise UsageError(f"{FILE} cannot be read: {error}", remedy) from None
    if plan and plan.states != _states(run, targets):
        run.emit(Warned(f"{FILE} was made for other sources, options or tools, so it is not used"))
        return None
    return plan


def works_to_share(run: Run, targets: Sequence[Target]) -> Sequence[TargetWork]:
    """The plan's work. With no plan, it is all the work, whatever this machine's ledger has."""
    if plan := current(run, targets):
        return plan.works
    run.emit(PhaseBegan(Phase.SHARING_WITHOUT_A_PLAN))
    return [_all_work(verdicts_of(run, target)) for target in targets]


def _record(run: Run) -> store.CachedRecord[PartPlan]:
    return store.CachedRecord(run.root / FILE, PartPlan, _FORMAT)


def _states(run: Run, targets: Sequence[Target]) -> dict[str, str]:
    return {target.name: verdicts_of(run, target).target_model.state.key for target in targets}


# Estimating a target's work


def _work_left(verdicts: TargetVerdicts) -> TargetWork | None:
    """The work that the ledger leaves, or None if it has every verdict."""
    if verdicts.snapshot and all(record.verdict for record in verdicts.snapshot.records):
        return None
    if not (previous := _nearest_snapshot(verdicts)):
        return _all_work(verdicts)

    target_model = verdicts.target_model
    prediction = Prediction(target_model, previous)
    if previous.state.context == target_model.state.context:
        stale = prediction.again
    else:  # no verdict outlives other tools or settings, but their costs still hold
        stale = [(node, record) for node, record in prediction.placed if _needs_tests(record)]

    new_nodes = prediction.edited.difference(node for node, _ in prediction.placed)
    new_files = set(prediction.unlisted)
    undiscovered = [
        node
        for node in _source_nodes(target_model)
        if node in new_nodes or target_model.program.nodes[node].file in new_files
    ]
    pace = Pace(previous.pace.start_up, previous.pace.mutant or _GUESSED_PACE.mutant)
    return _work(verdicts, pace, stale, undiscovered, recorded=True)


def _all_work(verdicts: TargetVerdicts) -> TargetWork:
    """The work as guessed from the sources alone, so that machines with different ledgers agree."""
    return _work(verdicts, _GUESSED_PACE, (), _source_nodes(verdicts.target_model), recorded=False)


def _nearest_snapshot(verdicts: TargetVerdicts) -> Snapshot | None:
    if verdicts.snapshot:
        return verdicts.snapshot
    closest = verdicts.ledger.closest(verdicts.target_model)
    return next(iter(closest), None) or verdicts.ledger.newest()


def _needs_tests(record: Record) -> bool:
    """False for a mutant that gets its verdict without a test, such as a compile error."""
    return not record.verdict or record.status in TESTED


def _work(
    verdicts: TargetVerdicts,
    pace: Pace,
    stale: Iterable[tuple[int, Record]],
    undiscovered: Iterable[int],
    *,
    recorded: bool,
) -> TargetWork:
    """The cost of `stale` mutants, each with its node, and of nodes with `undiscovered` ones."""
    target_model = verdicts.target_model
    costs: Counter[Key] = Counter()
    for node, record in stale:
        file = target_model.program.nodes[node].file
        seconds = record.verdict.seconds / verdicts.run.workers if record.verdict else 0
        costs[file, record.identity.id] += _milliseconds(seconds or pace.mutant)
    return TargetWork(
        target=target_model.target.name,
        start_up=_milliseconds(pace.start_up),
        mutants=tuple(MutantCost(*key, cost) for key, cost in sorted(costs.items())),
        undiscovered=sum(_guessed_cost(target_model, node, pace) for node in set(undiscovered)),
        recorded=recorded,
    )


def _source_nodes(target_model: TargetModel) -> Sequence[int]:
    sources, nodes = set(target_model.layout.sources), target_model.program.nodes
    return [number for number, node in enumerate(nodes) if node.file in sources]


def _guessed_cost(target_model: TargetModel, node: int, pace: Pace) -> int:
    """The cost of a declaration's mutants, from the number of its tokens."""
    program = target_model.program
    starts = program.files[program.nodes[node].file].starts
    spans = program.spans(node)
    tokens = sum(bisect_left(starts, span.end) - bisect_left(starts, span.start) for span in spans)
    return _milliseconds(tokens / _TOKENS_A_MUTANT * pace.mutant)


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))
