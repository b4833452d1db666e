"""`mutaflow plan`: how many parts today's stale mutants are worth. It tests nothing."""

import json
from argparse import ArgumentParser, Namespace

from mutaflow.ci.parts import plan
from mutaflow.ci.parts.flags import MOST_PARTS
from mutaflow.ci.parts.split import split, times
from mutaflow.model.errors import Exit, UsageError
from mutaflow.model.text import counted
from mutaflow.pipeline.prepared import prepared
from mutaflow.pipeline.running import opened
from mutaflow.system import services
from mutaflow.system.console import show
from mutaflow.system.progress import clock


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--parts", type=int, default=4, metavar="N", help="the most parts to use; 4 by default")
    saving = "what each further part must take off the run; 30 by default"
    parser.add_argument("--min-saving", type=int, default=30, metavar="SECONDS", help=saving)


def main(arguments: Namespace) -> Exit | None:
    if not 1 <= arguments.parts <= MOST_PARTS:
        raise UsageError(f"--parts is {arguments.parts}", f"Give the most machines to use, from 1 to {MOST_PARTS}.")
    if arguments.min_saving < 0:
        raise UsageError(f"--min-saving is {arguments.min_saving}", "Give 0 to use every part that saves any time.")
    pipeline = prepared(arguments.pipeline, "plan")
    if isinstance(pipeline, Exit):
        return pipeline
    with opened(pipeline, "plan") as run:
        made = plan.make(run, pipeline.targets, arguments.parts, arguments.min_saving * 1000)
        _show(made)
    if service := services.current():
        service.set_output("parts", str(made.parts))
        service.set_output("matrix", json.dumps(service.matrix(made.parts)))
    return None


def _show(made: plan.Plan) -> None:
    if not made.parts:
        show("No part is needed: the ledger has every verdict.", parts=0)
        return
    for work in made.works:
        source = "from recorded costs" if work.recorded else "guessed from its size, as no run is on record"
        show(f"{work.target}: {_clock(work.start_up)} to start and {_clock(work.cost)} to test, {source}")
    splits = split(made.works, made.parts)
    expected = times(splits, made.parts)
    for number, time in enumerate(expected, 1):
        targets = ", ".join(each.work.target for each in splits if number in each.portions)
        show(f"  part {number}/{made.parts}: about {_clock(time)}  {targets}".rstrip())
    show(
        f"{counted(made.parts, 'part')}: run `mutaflow mutate --part K/{made.parts}` for each K, "
        "with a copy of .mutaflow/, and then `mutaflow merge`.",
        parts=made.parts,
        seconds=[time / 1000 for time in expected],
    )


def _clock(milliseconds: int) -> str:
    return clock(milliseconds / 1000)
