"""`mutaflow survivors [PATH...] [--json | --brief]`: lists the survivors in the order to work on them."""

import json
from argparse import ArgumentParser, Namespace

from mutaflow.model.text import counted
from mutaflow.pipeline.running import load_for, opened
from mutaflow.survivors import formatting
from mutaflow.survivors.work_list import WorkList
from mutaflow.system.console import json_answer, show

_MOST_SHOWN = 200


def configure(parser: ArgumentParser) -> None:
    paths = "only these files, folders or globs"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=paths)
    as_json = "print one JSON list, and all else to standard error"
    parser.add_argument("--json", action="store_true", help=as_json)
    in_brief = "as --json, but folded, and in under 500 bytes a survivor: for a coding agent"
    parser.add_argument("--brief", action="store_true", help=in_brief)


def main(arguments: Namespace) -> None:
    as_json = arguments.json or arguments.brief
    with (
        json_answer(as_json) as answer,
        opened(load_for(arguments.pipeline, "survivors"), "survivors") as project,
    ):
        survivors = project.survivors(arguments.paths)
        if not as_json:
            _show_the_first(survivors)
        show(_summary(survivors))
    if arguments.brief:
        answer(json.dumps(formatting.in_brief(survivors.items)))
    elif arguments.json:
        rows = []
        for items, model in survivors.groups:
            rows += [formatting.as_json(item, model) for item in items]
        answer(json.dumps(rows, indent=2))


def _show_the_first(survivors: WorkList) -> None:
    room, more = _MOST_SHOWN, 0
    items = {id(item.result): item for item in survivors.items}
    for folds, model in survivors.to_read():
        if room:
            show("\n".join(formatting.as_text(folds[:room], items, model)) + "\n")
        more += sum(len(fold.survivors) for fold in folds[room:])
        room = max(0, room - len(folds))
    if more:
        how = "Name a file or a folder to see its own, or add --json for all."
        show(f"... and {more} more. {how}\n", more=more)


def _summary(survivors: WorkList) -> str:
    count, equivalent = len(survivors.items), survivors.equivalent
    others = f", apart from {equivalent} accepted with a reason" if equivalent else ""
    if not count:
        return f"No survivors{others}."
    return (
        f"{counted(count, 'survivor')}{others}. Write tests, then run `mutaflow check ID...`. "
        'For one that no test can kill: `mutaflow accept ID --reason "..."`.'
    )
