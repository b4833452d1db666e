"""All that a dodo.py needs: `from mutaflow.pipeline.dodo import *`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from mutaflow.pipeline import boundary, entry
from mutaflow.pipeline.arguments import log_option
from mutaflow.system import console

__all__ = ["DOIT_CONFIG", "task_pipeline"]

DOIT_CONFIG = {"backend": "json", "dep_file": ".mutaflow/unused"}
"""doit opens a database before it asks for tasks. This kind creates no file until it is closed, and it never is."""


def task_pipeline() -> NoReturn:
    """Takes the command line over from doit's `main`, which has no place for a lock, signals or our exit codes."""
    _remove_bytecode_of_dodo()
    sys.exit(boundary.guarded(_perform))


def _perform() -> int:
    parser = log_option()
    # doit has acted on these three: we are in the folder that they name.
    parser.add_argument("-f", "--file")
    parser.add_argument("-d", "--dir")
    parser.add_argument("-k", "--seek-file", action="store_true")
    known, argv = parser.parse_known_args(sys.argv[1:])
    console.choose_format(known.log)
    return entry.perform(Path.cwd(), argv)


def _remove_bytecode_of_dodo() -> None:
    """Python wrote it into the user's tree before any line of ours ran."""
    for name, module in list(sys.modules.items()):
        names = getattr(module, "__dict__", {})
        if (
            name != __name__
            and names.get("task_pipeline") is task_pipeline
            and module.__spec__
            and module.__spec__.cached
        ):
            with suppress(OSError):
                Path(module.__spec__.cached).unlink()
                Path(module.__spec__.cached).parent.rmdir()
