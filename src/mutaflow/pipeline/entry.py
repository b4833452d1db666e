"""Where a command line arrives, from `mutaflow` and from `doit` alike."""

from collections.abc import Sequence
from pathlib import Path

from mutaflow.model.errors import Exit, UsageError
from mutaflow.pipeline.load import load
from mutaflow.pipeline.running import load_and_execute
from mutaflow.system import console

_UPKEEP = {
    "list": """[--all] [--status] [STAGE...]

Lists the stages.

  --all         and their tasks
  -s, --status  U is up to date, and R would run
  -q, --quiet   only the names""",
    "info": """[TASK...] [the flags of a run]

Says whether each task would run, and why.""",
    "forget": """[--follow-sub] [TASK...]

Makes these tasks, or all, run again. The ledger keeps its verdicts.

  -s, --follow-sub  and the tasks that they need""",
    "clean": """[--dry-run] [--clean-dep] [--forget] [TASK...]

Deletes the outputs that these tasks, or all, created. Never the baseline, an edited file, or anything behind a link.

  -n, --dry-run    only say what would be deleted
  -c, --clean-dep  and those of the tasks that they need
  --forget         forget the tasks too""",
}
"""Each with its help. doit's own speaks of files and options that mean nothing here."""
_UNSOUND = ("ignore", "reset-dep")


def perform(start: Path, argv: Sequence[str]) -> Exit:
    command, rest = (argv[0], argv[1:]) if argv else ("run", [])
    if command in _UNSOUND:
        raise UsageError(f"`{command}` would let a task pass without running, so it is not offered")
    if command in _UPKEEP and {"-h", "--help"} & set(rest):
        console.show(f"usage: mutaflow {command} {_UPKEEP[command]}")
        return Exit.OK
    if command in _UPKEEP:
        from mutaflow.pipeline import admin

        admin.perform(load(start), command, rest)
        return Exit.OK
    if command == "help":
        return perform(start, [*rest, "--help"])
    return load_and_execute(start, rest if command == "run" else argv)
