"""`mutaflow check ID...`: whether the working tree kills these mutants."""

from argparse import ArgumentParser, Namespace

from mutaflow.cli.pools import pools_to_work_on
from mutaflow.core.baseline import load_both_sides
from mutaflow.improve import ids, listing
from mutaflow.model.errors import GateFailed
from mutaflow.model.mutants import Status
from mutaflow.model.text import counted
from mutaflow.pipeline.running import load_for, opened
from mutaflow.system.console import show


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="as `mutaflow survivors` lists them")


def main(arguments: Namespace) -> None:
    pipeline = load_for(arguments.pipeline, "check")
    with opened(pipeline, "check") as run:
        pools, left = pools_to_work_on(pipeline, run), []
        mutants = ids.named(arguments.ids, pools, load_both_sides(run.root))
        for mutant, item in ids.checked(mutants, pools):
            status = item.result.verdict.status if item else None
            gone = f"{mutant.id}  Gone (its code in {mutant.key[0]} changed, or is no longer mutated)"
            show(listing.outcome(item) if item else gone, id=mutant.id, status=status or "Gone")
            if status is not Status.KILLED:
                left.append(mutant.id)
        tally = f"{len(mutants) - len(left)} of {counted(len(mutants), 'mutant')} killed"
        if left:
            raise GateFailed(tally, f"Not killed: {' '.join(left)}")
        show(f"{tally}.")
