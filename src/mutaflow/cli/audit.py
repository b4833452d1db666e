"""`mutaflow audit`: asks the project's own test command about each mutant, and lists the verdicts that differ."""

import random
from argparse import ArgumentParser, Namespace
from collections import Counter

from mutaflow.core.audit import Difference, Kind, audit, sample
from mutaflow.core.guards import place
from mutaflow.core.scope import Scope
from mutaflow.core.verdicts import verdicts_of
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted, UsageError
from mutaflow.model.text import counted
from mutaflow.pipeline.running import load_for, opened
from mutaflow.system.console import show
from mutaflow.system.run import Run


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--sample", type=int, metavar="N", help="test N mutants of each target, not all")
    parser.add_argument("--seed", type=int, help="draw the same sample as the run that printed this seed")


def main(arguments: Namespace) -> None:
    if arguments.sample is not None and arguments.sample < 1:
        raise UsageError(f"--sample is {arguments.sample}", "Give the number of mutants to test, or leave it out.")
    seed = random.randrange(1_000_000) if arguments.seed is None else arguments.seed
    pipeline = load_for(arguments.pipeline, "audit")
    with opened(pipeline, "audit") as run:
        if not any(verdicts_of(run, target).ledger.holds_anything() for target in pipeline.targets):
            raise UsageError("there is no ledger to audit", "Run `mutaflow baseline` or `mutaflow verify` first.")
        stale = [line for target in pipeline.targets for line in _audit(run, target, arguments.sample, seed)]
        if stale:
            raise Untrusted(
                f"the ledger held {counted(len(stale), 'stale verdict')}, so it was deleted: "
                "the next run tests from scratch",
                "A test depends on something that reuse cannot see. If that is a file, name it under the target's "
                "`inputs:`.",
                stale[:10],
            )


def _audit(run: Run, target: Target, size: int | None, seed: int) -> list[str]:
    """Gives a line for each stale verdict."""
    verdicts = verdicts_of(run, target)
    # After an edit, what is worth checking is what the next run would report.
    verdicts.result(target.name, Scope(frozenset(verdicts.target_model.layout.sources)))
    assert verdicts.snapshot
    chosen = sample(verdicts.snapshot, size, seed)
    differences = audit(run, verdicts.target_model, chosen)
    for difference in differences:
        show(_line(difference))
    stale = [_line(each) for each in differences if each.kind is Kind.STALE]
    drawn = "" if size is None else f", drawn with --seed {seed}"
    kinds = Counter(difference.kind for difference in differences)
    tally = f"{len(stale)} stale, {kinds[Kind.FLAKY]} flaky"
    if kinds[Kind.UNCHECKED]:
        tally += f", {kinds[Kind.UNCHECKED]} unchecked"
    show(f"{target.name}: audited {len(chosen)} verdicts{drawn}: {tally}")
    if stale:
        verdicts.ledger.forget()
    return stale


def _line(difference: Difference) -> str:
    mutant, identity = difference.record.mutant, difference.record.identity
    return (
        f"{difference.kind.value}: {place(mutant)} {identity.original} -> {identity.replacement}: "
        f"{difference.record.status} in the ledger; from scratch {', then '.join(difference.witnessed)}"
    )
