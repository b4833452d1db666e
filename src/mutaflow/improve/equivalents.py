"""Records survivors in the baseline as equivalent: no test can kill them, for a reason."""

from collections.abc import Sequence
from dataclasses import dataclass

from mutaflow.core import baseline, gate
from mutaflow.core.baseline import Baseline
from mutaflow.improve.checking import Pool
from mutaflow.improve.ids import Checked, checked
from mutaflow.improve.worklist import Item
from mutaflow.model.errors import UsageError
from mutaflow.model.mutants import LIVING
from mutaflow.model.scores import Counts, count
from mutaflow.system.run import Run


@dataclass(frozen=True)
class Acceptance:
    items: Sequence[Item]
    replaced_reasons: Sequence[str]
    is_changed: bool
    is_new_file: bool
    counts: Counts | None
    """The whole project's verdicts, if the ledger has them all."""
    equivalent: int


def accept(run: Run, pools: Sequence[Pool], ids: Sequence[str], reason: str) -> Acceptance:
    items = list(map(_survivor, checked(ids, pools, baseline.load(run.root))))

    old = baseline.load(run.root)  # it may have been edited while the mutants were tested
    new = old or Baseline()
    for item in items:
        new = gate.accepted(new, item.result, reason, is_extra=item.is_extra)
    is_changed = baseline.save(run.root, new)

    reasons = {(entry.id, entry.reason) for entry in new.entries}
    had_a_reason = [entry for entry in old.entries if entry.reason] if old else []
    replaced = [entry.reason for entry in had_a_reason if (entry.id, entry.reason) not in reasons]

    known = [pool.verdicts.known_result() for pool in pools if not pool.is_extra]
    results = [result for result in known if result]
    if len(results) < len(known):
        return Acceptance(items, replaced, is_changed, not old, None, 0)
    equivalent = gate.compare(new, results).equivalent_in(results)
    return Acceptance(items, replaced, is_changed, not old, count(results), equivalent)


def _survivor(mutant: Checked) -> Item:
    if mutant.item and mutant.status in LIVING:
        return mutant.item
    now = "its code changed, or is no longer mutated"
    if mutant.status:
        now = f"its verdict is {mutant.status}"
    remedy = "Nothing was accepted. See `mutaflow survivors`."
    raise UsageError(f"{mutant.id} is no survivor: {now}", remedy)
