"""The command line: one parser for every command, whose help lists them all and the stages too.

A first word that is no command names a stage, so `mutaflow verify` is `mutaflow run verify`. The
flags of stages are known only once pipeline.yaml is loaded, so `run` passes its words on to
`pipeline.selection`.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from mutaflow.cli import ADMIN_COMMANDS, COMMANDS, HANDED_TO_WATCH
from mutaflow.model.errors import UsageError
from mutaflow.pipeline import boundary
from mutaflow.pipeline.arguments import Parser, add_run_options, as_help
from mutaflow.pipeline.load import own_stages
from mutaflow.pipeline.running import StartAgain, load_and_execute
from mutaflow.pipeline.stage_code import built_in_summaries
from mutaflow.servers import forwarding
from mutaflow.system import console

Commands = Mapping[str, tuple[str, str]]

_REFUSED = ("ignore", "reset-dep")
"""doit's commands that mark a task as done."""
_EXIT_CODES = (
    "Exit codes: 0 done, 1 the gate failed, 2 the run failed, 3 usage or configuration, 4 a result cannot be trusted."
)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return boundary.guarded(lambda: perform(sys.argv[1:] if argv is None else argv, COMMANDS))
    except SystemExit as ending:  # how argparse ends after --help
        if ending.code:
            raise
        return 0


def perform(argv: Sequence[str], commands: Commands, *, is_resident: bool = False) -> int | None:
    """Carries out a command line, and returns its exit code. `is_resident` is true inside `watch`."""
    shared, others, words = _split_at_first_word(argv)
    console.choose_format(shared.log)
    if not words and others in ([], ["-h"], ["--help"]):
        _parser(commands, None, shared.pipeline).print_help()
        return None
    if not words and others == ["--version"]:
        from importlib.metadata import version

        console.show(f"mutaflow {version('mutaflow')}")
        return None

    command = "" if others else words[0]
    if command == "help":
        return perform([*argv[: -len(words)], *words[1:], "--help"], commands)
    if command in _REFUSED:
        raise UsageError(f"`{command}` would let a task pass without running, so it is not offered")
    # A pipeline may be older than a command, so a user's own stage of the same name wins.
    is_command = command in commands and command not in own_stages(shared.pipeline)
    if not is_command and command != "run":
        command, argv = "run", ["run", *argv]
    if command in HANDED_TO_WATCH and not is_resident and {"-h", "--help"}.isdisjoint(argv):
        forwarded = forwarding.command(shared.pipeline, argv, words)
        if forwarded is not None:
            return forwarded

    arguments, unknown = _parser(commands, command, shared.pipeline).parse_known_args(argv)
    console.choose_format(arguments.log)
    if command == "run":
        return load_and_execute(arguments.pipeline, unknown)
    if unknown and not arguments.forwards:
        raise UsageError(f"unrecognized arguments: {' '.join(unknown)}", f"See `mutaflow {command} --help`.")
    arguments.forwarded = unknown
    while True:
        with suppress(StartAgain):
            code: int | None = import_module(commands[command][0]).main(arguments)
            return code


def _split_at_first_word(argv: Sequence[str]) -> tuple[argparse.Namespace, list[str], list[str]]:
    """The shared options before the first word, any other options there, and the words from it on."""
    parser = Parser(prog="mutaflow", add_help=False)
    _add_shared_options(parser)
    parser.add_argument("words", nargs=argparse.REMAINDER)
    shared, others = parser.parse_known_args(argv, argparse.Namespace(pipeline=Path(), log=None))
    return shared, others, shared.words


def _parser(commands: Commands, chosen: str | None, pipeline: Path) -> Parser:
    """The parser for the chosen command, or with none, for the help.

    Only the chosen command is in it, as importing every command would slow each start.
    """
    parser = Parser(
        prog="mutaflow",
        usage="%(prog)s [options] STAGE[:NAME]... [options of a run]\n       %(prog)s [options] COMMAND ...",
        description="Mutation testing over stock Stryker.NET and StrykerJS.",
        epilog=f"{_EXIT_CODES} `mutaflow STAGE --help` and `mutaflow COMMAND --help` say more.",
    )
    _add_shared_options(parser)
    parser.set_defaults(pipeline=Path(), log=None)
    if chosen is None:
        parser.add_argument("--version", action="store_true", help="print the version")
        add_run_options(parser)
        _list_stages(parser, "built-in stages, which pipeline.yaml declares", built_in_summaries())
        _list_stages(parser, "this pipeline's own stages", own_stages(pipeline))

    subparsers = parser.add_subparsers(title="commands", prog="mutaflow", metavar="COMMAND")
    run = subparsers.add_parser("run", help="run stages; with none named, the gate", add_help=False)
    _add_shared_options(run)
    for name, (module_name, summary) in commands.items():
        if chosen not in (None, name):
            continue
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(module_name)
            subparser.set_defaults(command=name, forwards=getattr(module, "FORWARDS", False))
            module.configure(subparser)
            if name in ADMIN_COMMANDS:
                _add_shared_options(subparser)
    subparsers.add_parser("help", help="print the help of a stage or a command")
    return parser


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    """Adds -f and --log. They have no default, which would hide a value given before the command."""
    parser.add_argument(
        "-f",
        "--file",
        dest="pipeline",
        type=Path,
        default=argparse.SUPPRESS,
        metavar="FILE",
        help="the pipeline; by default, pipeline.yaml in this folder or above",
    )
    parser.add_argument(
        "--log",
        choices=console.FORMATS,
        default=argparse.SUPPRESS,
        help="json prints one object a line",
    )


def _list_stages(parser: Parser, title: str, summaries: Mapping[str, str]) -> None:
    group = parser.add_argument_group(title)
    for name, summary in summaries.items():
        group.add_argument(f"stage {name}", metavar=name, help=as_help(summary))
