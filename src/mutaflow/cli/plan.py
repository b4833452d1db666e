"""`mutaflow plan`: says how many parts the stale mutants are worth. It tests nothing."""

import json
from argparse import ArgumentParser, Namespace

from mutaflow.ci.parts.flags import MOST_PARTS
from mutaflow.ci.parts.plan import PartPlan
from mutaflow.ci.parts.split import split, times
from mutaflow.model.errors import Exit, UsageError
from mutaflow.model.text import counted
from mutaflow.pipeline.running import opened, prepared
from mutaflow.system import services
from mutaflow.system.console import show
from mutaflow.system.progress import clock


def configure(parser: ArgumentParser) -> None:
    parts = "the most parts to use; 4 by default"
    parser.add_argument("--parts", type=int, default=4, metavar="N", help=parts)
    saving = "what each further part must take off the run; 30 by default"
    parser.add_argument("--min-saving", type=int, default=30, metavar="SECONDS", help=saving)


def main(arguments: Namespace) -> Exit | None:
    if not 1 <= arguments.parts <= MOST_PARTS:
        remedy = f"Give the most machines to use, from 1 to {MOST_PARTS}."
        raise UsageError(f"--parts is {arguments.parts}", remedy)
    if arguments.min_saving < 0:
        remedy = "Give 0 to use every part that saves any time."
        raise UsageError(f"--min-saving is {arguments.min_saving}", remedy)

    pipeline = prepared(arguments.pipeline, "plan")
    if isinstance(pipeline, Exit):
        return pipeline
    with opened(pipeline, "plan") as project:
        plan = project.plan(arguments.parts, arguments.min_saving)
        _show(plan)
    if service := services.current():
        service.set_output("parts", str(plan.parts))
        service.set_output("matrix", json.dumps(service.matrix(plan.parts)))
    return None


def _show(plan: PartPlan) -> None:
    if not plan.parts:
        show("No part is needed: the ledger has every verdict.", parts=0)
        return
    for work in plan.works:
        costs = f"{_clock(work.start_up)} to start and {_clock(work.cost)} to test"
        guessed = "guessed from its size, as no run is on record"
        show(f"{work.target}: {costs}, {'from recorded costs' if work.recorded else guessed}")

    splits = split(plan.works, plan.parts)
    expected = times(splits, plan.parts)
    for number, time in enumerate(expected, 1):
        targets = ", ".join(shared.work.target for shared in splits if number in shared.portions)
        show(f"  part {number}/{plan.parts}: about {_clock(time)}  {targets}".rstrip())
    show(
        f"{counted(plan.parts, 'part')}: run `mutaflow mutate --part K/{plan.parts}` for each K, "
        "with a copy of .mutaflow/, and then `mutaflow merge`.",
        parts=plan.parts,
        seconds=[time / 1000 for time in expected],
    )


def _clock(milliseconds: int) -> str:
    return clock(milliseconds / 1000)
