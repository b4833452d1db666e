"""`mutaflow accept ID... --reason TEXT`: records survivors in the baseline as equivalent."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from mutaflow.cli.pools import pools_to_work_on
from mutaflow.core import baseline
from mutaflow.core.baseline import Baseline
from mutaflow.core.gate import accepted, compare
from mutaflow.core.guards import place
from mutaflow.core.verdicts import slice_result
from mutaflow.improve import ids, listing
from mutaflow.improve.checking import Pool
from mutaflow.improve.worklist import Item
from mutaflow.model.errors import UsageError
from mutaflow.model.mutants import LIVING
from mutaflow.model.scores import count, raw_and_adjusted
from mutaflow.pipeline.running import load_for, opened
from mutaflow.system.console import show
from mutaflow.system.run import BASELINE


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="as `mutaflow survivors` lists them")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why no test can kill it; required")


def main(arguments: Namespace) -> None:
    if not (reason := arguments.reason.strip()):
        raise UsageError("a survivor is accepted only with a reason", 'Add --reason "why no test can kill it".')
    pipeline = load_for(arguments.pipeline, "accept")
    with opened(pipeline, "accept") as run:
        pools = pools_to_work_on(pipeline, run)
        mutants = ids.named(arguments.ids, pools, baseline.load(run.root))
        items = [_survivor(mutant, item) for mutant, item in ids.checked(mutants, pools)]
        old = baseline.load(run.root)  # again: it may have been edited while the mutants were tested
        new = old or Baseline()
        for item in items:
            new = accepted(new, item.result, reason, is_extra=item.is_extra)
        is_changed = baseline.save(run.root, new)
        for item in items:
            show(f"Accepted {item.id}  {place(item.result.mutant)}  {listing.change(item)}")
        reasons_now = {(entry.id, entry.reason) for entry in new.entries}
        for entry in old.entries if old else ():
            if entry.reason and (entry.id, entry.reason) not in reasons_now:
                show(f"That replaces the reason: {entry.reason}")
        show(f"Wrote {BASELINE}. Commit it." if is_changed else f"{BASELINE} had that reason already.")
        if not old:
            show("It is new, so `verify` fails on every other survivor until `mutaflow baseline` records them.")
        _show_scores([pool for pool in pools if not pool.is_extra], new)


def _survivor(mutant: ids.Named, item: Item | None) -> Item:
    if item and item.result.verdict.status in LIVING:
        return item
    now = f"its verdict is {item.result.verdict.status}" if item else "its code changed, or is no longer mutated"
    raise UsageError(f"{mutant.id} is no survivor: {now}", "Nothing was accepted. See `mutaflow survivors`.")


def _show_scores(pools: Sequence[Pool], new: Baseline) -> None:
    """Only where the ledger has every verdict of today's tree."""
    results = []
    for verdicts in (pool.verdicts for pool in pools):
        today = verdicts.snapshot
        if not today or not all(record.verdict for record in today.records):
            show("`mutaflow verify` gives the raw and the adjusted score.")
            return
        results.append(slice_result("", verdicts.target_model, today.records, today.tests))
    show(raw_and_adjusted(count(results), compare(new, results).equivalent))
