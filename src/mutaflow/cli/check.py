"""`mutaflow check ID...`: says whether the working tree kills these mutants."""

from argparse import ArgumentParser, Namespace

from mutaflow.model.errors import GateFailed
from mutaflow.model.mutants import Status
from mutaflow.model.text import counted
from mutaflow.pipeline.running import load_for, opened
from mutaflow.survivors import formatting
from mutaflow.survivors.by_id import CheckedMutant
from mutaflow.system.console import show


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="as `mutaflow survivors` lists them")


def main(arguments: Namespace) -> None:
    with opened(load_for(arguments.pipeline, "check"), "check") as project:
        mutants = project.check(arguments.ids)
        for mutant in mutants:
            show(_outcome(mutant), id=mutant.id, status=mutant.status or "Gone")

        left = [mutant.id for mutant in mutants if mutant.status is not Status.KILLED]
        tally = f"{len(mutants) - len(left)} of {counted(len(mutants), 'mutant')} killed"
        if left:
            raise GateFailed(tally, f"Not killed: {' '.join(left)}")
        show(f"{tally}.")


def _outcome(mutant: CheckedMutant) -> str:
    if mutant.item:
        return formatting.outcome(mutant.item)
    return f"{mutant.id}  Gone (its code in {mutant.file} changed, or is no longer mutated)"
