"""`mutaflow check ID... [--json]`: says whether the working tree kills these mutants."""

import json
from argparse import ArgumentParser, Namespace

from mutaflow.model.errors import GateFailed
from mutaflow.model.mutants import Status
from mutaflow.model.text import counted
from mutaflow.pipeline.running import load_for, opened
from mutaflow.survivors import formatting
from mutaflow.survivors.by_id import CheckedMutant
from mutaflow.system.console import json_answer, show


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="as `mutaflow survivors` lists them")
    as_json = "print one JSON list, and all else to standard error"
    parser.add_argument("--json", action="store_true", help=as_json)


def main(arguments: Namespace) -> None:
    with (
        json_answer(arguments.json) as answer,
        opened(load_for(arguments.pipeline, "check"), "check") as project,
    ):
        mutants = project.check(arguments.ids)
        if arguments.json:
            answer(json.dumps([formatting.outcome_as_json(mutant) for mutant in mutants]))
        else:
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
