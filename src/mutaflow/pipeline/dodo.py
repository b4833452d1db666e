"""The entry point under `doit`. A dodo.py needs only `from mutaflow.pipeline.dodo import *`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from mutaflow.cli import ADMIN_COMMANDS
from mutaflow.cli.main import perform
from mutaflow.pipeline import boundary
from mutaflow.pipeline.arguments import Parser

__all__ = ["DOIT_CONFIG", "task_pipeline"]

DOIT_CONFIG = {"backend": "json", "dep_file": ".mutaflow/unused"}
"""A database that is never used.

doit opens one before it asks for tasks. This kind creates no file until it is closed, and it never is.
"""


def task_pipeline() -> NoReturn:
    """Takes the command line over from doit's `main`, which has no place for a lock, signals or our exit codes.

    The tasks are then handed to doit as `mutaflow` hands them over: see `pipeline.tasks`.
    """
    _remove_bytecode_of_dodo()
    sys.exit(boundary.guarded(_perform))


def _perform() -> int | None:
    # doit has acted on these three options: we are in the folder that they name.
    parser = Parser(prog="mutaflow", add_help=False)
    parser.add_argument("-f", "--file")
    parser.add_argument("-d", "--dir")
    parser.add_argument("-k", "--seek-file", action="store_true")
    parser.add_argument("--log")
    known, words = parser.parse_known_args(sys.argv[1:])
    log = ["--log", known.log] if known.log else []
    return perform([*log, *(words or ["run"])], ADMIN_COMMANDS)


def _remove_bytecode_of_dodo() -> None:
    """Deletes the cached dodo.py, which Python wrote into the user's tree before any line of ours ran."""
    for name, module in list(sys.modules.items()):
        is_dodo = name != __name__ and getattr(module, "__dict__", {}).get("task_pipeline") is task_pipeline
        if is_dodo and module.__spec__ and module.__spec__.cached:
            bytecode = Path(module.__spec__.cached)
            with suppress(OSError):
                bytecode.unlink()
                bytecode.parent.rmdir()
