"""`mutaflow survivors [PATH...] [--json]`: today's survivors, in the order in which to work on them."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout

from mutaflow.cli.pools import pools_to_work_on
from mutaflow.core import canaries
from mutaflow.core.baseline import load_both_sides
from mutaflow.core.target_model import TargetModel, model_of
from mutaflow.improve import listing
from mutaflow.improve.paths import paths_named
from mutaflow.improve.worklist import Item, worklist
from mutaflow.model.results import survivors
from mutaflow.model.text import counted
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.running import load_for, opened
from mutaflow.system.console import show, show_json
from mutaflow.system.run import Run

Group = tuple[Sequence[Item], TargetModel]
_MOST_SHOWN = 200


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files, folders or globs")
    parser.add_argument("--json", action="store_true", help="print one JSON list, and all else to standard error")


def main(arguments: Namespace) -> None:
    with redirect_stdout(sys.stderr) if arguments.json else nullcontext():
        pipeline = load_for(arguments.pipeline, "survivors")
        with opened(pipeline, "survivors") as run:
            groups, equivalent = _groups(pipeline, run, arguments.paths)
            if not arguments.json:
                _show_the_first(groups)
            show(_summary(sum(len(group) for group, _ in groups), equivalent))
    if arguments.json:
        show_json(json.dumps([listing.as_json(item, own) for group, own in groups for item in group], indent=2))


def _show_the_first(groups: Sequence[Group]) -> None:
    room = _MOST_SHOWN
    for group, own in groups:
        if room > 0:
            show("\n".join(listing.as_text(group[:room], own)) + "\n")
        room -= len(group)
    if room < 0:
        show(f"... and {-room} more. Name a file or a folder to see its own, or add --json for all.\n", more=-room)


def _groups(pipeline: Pipeline, run: Run, paths: Sequence[str]) -> tuple[list[Group], int]:
    """With the number of survivors that are left out as equivalent."""
    baseline, pools = load_both_sides(run.root), pools_to_work_on(pipeline, run)
    surveys = {target.name: model_of(run, target) for target in pipeline.targets}
    sources = [file for each in surveys.values() for file in each.layout.sources]
    files = paths_named(run.tree, paths, sources)
    for each in surveys.values():
        if any(step.uses == "smoke" for step in pipeline.steps) and files.intersection(each.layout.sources):
            canaries.before_a_run(run, each.target)
    built_ins = [pool.result(files) for pool in pools if not pool.is_extra]
    extras = [pool.result(files) for pool in pools if pool.is_extra]
    groups = worklist(built_ins, extras, baseline and baseline.without(set(sources) - files))
    equivalent = len(survivors([*built_ins, *extras])) - sum(map(len, groups))
    return [(each, surveys[each[0].owner.target]) for each in groups], equivalent


def _summary(count: int, equivalent: int) -> str:
    others = f", apart from {equivalent} accepted as equivalent" if equivalent else ""
    if not count:
        return f"No survivors{others}."
    return (
        f"{counted(count, 'survivor')}{others}. Write tests, then run `mutaflow check ID...`. "
        'For one that no test can kill: `mutaflow accept ID --reason "..."`.'
    )
