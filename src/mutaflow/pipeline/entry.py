"""Where a command line arrives, from `mutaflow` and from `doit` alike."""

from collections.abc import Sequence
from pathlib import Path

from mutaflow.model.errors import Exit, UsageError
from mutaflow.pipeline.load import load
from mutaflow.pipeline.running import load_and_execute

_UPKEEP = ("list", "info", "forget", "clean")
_UNSOUND = ("ignore", "reset-dep")


def perform(start: Path, argv: Sequence[str]) -> Exit:
    command, rest = (argv[0], argv[1:]) if argv else ("run", [])
    if command in _UNSOUND:
        raise UsageError(f"`{command}` would let a task pass without running, so it is not offered")
    if command in _UPKEEP:
        from mutaflow.pipeline import upkeep

        upkeep.perform(load(start), command, rest)
        return Exit.OK
    if command == "help":
        return perform(start, [*rest, "--help"])
    return load_and_execute(start, rest if command == "run" else argv)
