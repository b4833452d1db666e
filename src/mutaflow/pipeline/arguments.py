"""Argument parsing that `mutaflow` and `doit` share."""

import argparse
from typing import Any, NoReturn

from mutaflow.model.errors import UsageError
from mutaflow.system import console


class Parser(argparse.ArgumentParser):
    """Its errors are ours: argparse's exit code, 2, would mean that the run failed."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"allow_abbrev": False, **settings})

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"See `{self.prog} --help`.")


def log_option() -> Parser:
    parser = Parser(prog="mutaflow", add_help=False)
    parser.add_argument("--log", choices=console.FORMATS, help="json prints one object a line")
    return parser
