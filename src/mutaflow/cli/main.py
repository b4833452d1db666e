"""Arguments in, exit code out."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from mutaflow.cli import COMMANDS
from mutaflow.pipeline import boundary
from mutaflow.pipeline.arguments import Parser, log_option
from mutaflow.system import console

_HELP = """\
usage: mutaflow [-f FILE] [--log json] STAGE[:NAME]... [-n N] [-a] [-c]
       mutaflow [-f FILE] [--log json] COMMAND ...

Mutation testing over stock Stryker.NET and StrykerJS.

stages, which pipeline.yaml declares (`init` writes these, among others):
  baseline     test the mutants, and accept today's survivors
  verify       test the mutants, and fail on a survivor that the baseline lacks

commands:
  list         list the stages; with --all, their tasks too
  info         say whether a task would run, and why
  forget       make tasks run again
  clean        delete the files that tasks created, but never the baseline
{commands}

options:
  -f, --file FILE  the pipeline; by default, pipeline.yaml in this folder or above
  --log json       print one JSON object a line
  -n N             run N tasks at once
  -a               skip no task
  -c               go on after a failure
  --version        print the version

exit codes: 0 done, 1 the gate failed, 2 the run failed, 3 usage or configuration, 4 a result cannot be trusted
`mutaflow STAGE --help` and `mutaflow COMMAND --help` say more."""


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return boundary.guarded(lambda: _perform(sys.argv[1:] if argv is None else argv))
    except SystemExit as helped:  # how argparse ends after --help
        if helped.code:
            raise
        return 0


def _perform(argv: Sequence[str]) -> int | None:
    shared = log_option()
    shared.add_argument("-f", "--file", type=Path, default=Path())
    leading = Parser(prog="mutaflow", add_help=False, parents=[shared])
    leading.add_argument("rest", nargs=argparse.REMAINDER)
    known, unknown = leading.parse_known_args(argv)
    if not unknown and known.rest and _is_command(known.rest[0], known.file):  # what follows is its own, -f included
        console.choose_format(known.log)
        return _command(known.rest[0], known.rest[1:], known.file)
    known, rest = shared.parse_known_args(argv)
    console.choose_format(known.log)
    return _pipeline(known.file, rest)


def _is_command(word: str, pipeline: Path) -> bool:
    """A pipeline may be older than a command, so a user's own stage of the same name wins."""
    if word not in COMMANDS:
        return False
    from mutaflow.pipeline.load import has_own_stage

    return not has_own_stage(pipeline, word)


def _command(name: str, argv: Sequence[str], pipeline: Path) -> int | None:
    module_name, summary = COMMANDS[name]
    module = import_module(module_name)
    parser = Parser(prog=f"mutaflow {name}", description=summary)
    parser.set_defaults(pipeline=pipeline)
    module.configure(parser)
    if getattr(module, "FORWARDS", False):
        arguments, forwarded = parser.parse_known_args(argv)
        arguments.forwarded = forwarded
    else:
        arguments = parser.parse_args(argv)
    from mutaflow.pipeline.running import StartAgain

    while True:
        with suppress(StartAgain):
            code: int | None = module.main(arguments)
            return code


def _pipeline(start: Path, argv: list[str]) -> int | None:
    if argv in ([], ["-h"], ["--help"], ["help"]):
        console.show(_HELP.format(commands="\n".join(f"  {name:12} {line}" for name, (_, line) in COMMANDS.items())))
        return None
    if argv == ["--version"]:
        from importlib.metadata import version

        console.show(f"mutaflow {version('mutaflow')}")
        return None
    from mutaflow.pipeline import entry

    return entry.perform(start, argv)
