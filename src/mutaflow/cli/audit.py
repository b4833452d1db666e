"""`mutaflow audit`: checks the ledger's verdicts against the project's own test command."""

import random
from argparse import ArgumentParser, Namespace
from collections import Counter

from mutaflow.core.audit import Audit, Cause, Difference
from mutaflow.model.errors import Untrusted, UsageError
from mutaflow.model.text import counted
from mutaflow.pipeline.running import load_for, opened
from mutaflow.system.console import show

_MOST_EVIDENCE = 10


def configure(parser: ArgumentParser) -> None:
    sample = "test N mutants of each target, not all"
    parser.add_argument("--sample", type=int, metavar="N", help=sample)
    seed = "draw the same sample as the run that printed this seed"
    parser.add_argument("--seed", type=int, help=seed)


def main(arguments: Namespace) -> None:
    if arguments.sample is not None and arguments.sample < 1:
        remedy = "Give the number of mutants to test, or leave it out."
        raise UsageError(f"--sample is {arguments.sample}", remedy)
    seed = random.randrange(1_000_000) if arguments.seed is None else arguments.seed
    drawn = "" if arguments.sample is None else f", drawn with --seed {seed}"

    with opened(load_for(arguments.pipeline, "audit"), "audit") as project:
        if not project.has_a_ledger():
            remedy = "Run `mutaflow baseline` or `mutaflow verify` first."
            raise UsageError("there is no ledger to audit", remedy)
        stale = []
        for target in project.targets:
            audit = project.audit(target, arguments.sample, seed)
            for difference in audit.differences:
                show(_line(difference))
            show(f"{target.name}: audited {counted(audit.audited, 'verdict')}{drawn}: {_tally(audit)}")
            stale += audit.stale
        if stale:
            raise Untrusted(
                f"the ledger held {counted(len(stale), 'stale verdict')}, so it was deleted: "
                "the next run tests from scratch",
                "A test depends on something that reuse cannot see. "
                "If that is a file, name it under the target's `inputs:`.",
                map(_line, stale[:_MOST_EVIDENCE]),
            )


def _tally(audit: Audit) -> str:
    causes = Counter(difference.cause for difference in audit.differences)
    tally = f"{causes[Cause.STALE]} stale, {causes[Cause.FLAKY]} flaky"
    return f"{tally}, {causes[Cause.UNCHECKED]} unchecked" if causes[Cause.UNCHECKED] else tally


def _line(difference: Difference) -> str:
    record = difference.record
    change = f"{record.identity.original} -> {record.identity.replacement}"
    return (
        f"{difference.cause.value}: {record.mutant.place} {change}: "
        f"{record.status} in the ledger; from scratch {', then '.join(difference.observed)}"
    )
