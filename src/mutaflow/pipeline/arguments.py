"""The parser class of every command line, and the options that several of them have."""

import argparse
from typing import Any, NoReturn

from mutaflow.model.errors import UsageError
from mutaflow.system import console


class Parser(argparse.ArgumentParser):
    """An argument parser that raises our errors and prints through our console.

    argparse's own exit code, 2, would mean that the run failed.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"allow_abbrev": False, **settings})

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"See `{self.prog} --help`.")

    def print_help(self, file: object = None) -> None:
        console.show(self.format_help().rstrip())


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that every run of stages takes. They are spelt as doit spells them."""
    group = parser.add_argument_group("options of a run")
    group.add_argument("-n", "--process", dest="threads", type=int, default=1, metavar="N", help="run N tasks at once")
    group.add_argument("-a", "--always-execute", dest="always", action="store_true", help="skip no task")
    group.add_argument("-c", "--continue", dest="keep_going", action="store_true", help="go on after a failure")
    # People type these out of habit from doit. They change nothing here.
    group.add_argument("-v", "--verbosity", help=argparse.SUPPRESS)
    group.add_argument("-P", "--parallel-type", help=argparse.SUPPRESS)


def as_help(text: str) -> str:
    """Text that argparse prints as it is."""
    return text.replace("%", "%%")
