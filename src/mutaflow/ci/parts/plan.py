"""The plan: today's stale work with its costs, and the number of parts that it is worth.

It names no owners. Each part works them out from the costs, so a plan serves any number of parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from mutaflow.ci.parts import part, stored
from mutaflow.ci.parts.split import best_count
from mutaflow.ci.parts.work import Work, all_work, stale_work
from mutaflow.core.verdicts import verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan, Warned
from mutaflow.system.files import write_atomically
from mutaflow.system.run import STATE, Run

FILE = f"{STATE}/plan.json"


@dataclass(frozen=True)
class Plan:
    parts: int
    states: dict[str, str]
    """The key of each target's state."""
    works: tuple[Work, ...]
    """Of the targets that have any."""


def make(run: Run, targets: Sequence[Target], most: int, saving: int) -> Plan:
    works = tuple(work for target in targets if (work := stale_work(verdicts_of(run, target))))
    plan = Plan(best_count(works, most, saving), _states(run, targets), works)
    write_atomically(run.root / FILE, stored.encode(plan))
    for of_an_older_plan in (run.root / part.FOLDER).glob(part.PATTERN):
        of_an_older_plan.unlink()
    return plan


def todays(run: Run, targets: Sequence[Target]) -> Plan | None:
    try:
        plan = stored.decode((run.root / FILE).read_bytes(), Plan)
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise UsageError(f"{FILE} cannot be read: {error}", "Run `mutaflow plan` again, or delete it.") from None
    if plan.states != _states(run, targets):
        run.emit(Warned(f"{FILE} was made for other sources, options or tools, so it is not used"))
        return None
    return plan


def works_to_share(run: Run, targets: Sequence[Target]) -> Sequence[Work]:
    if plan := todays(run, targets):
        return plan.works
    run.emit(PhaseBegan(Phase.SHARING_WITHOUT_A_PLAN))
    return [all_work(verdicts_of(run, target)) for target in targets]


def _states(run: Run, targets: Sequence[Target]) -> dict[str, str]:
    return {target.name: verdicts_of(run, target).target_model.state.key for target in targets}
