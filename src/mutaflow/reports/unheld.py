"""The warning that names the source files that no target holds."""

from collections.abc import Sequence

from mutaflow.model.text import counted, folded
from mutaflow.system.printable import one_line

_MOST_LINES = 20


def warning(files: Sequence[str]) -> str:
    them = "it" if len(files) == 1 else "them"
    what = f"no target holds {counted(len(files), 'source file')}, so the gate says nothing of {them}:"
    remedy = f"Give {them} a target, or add {them} to a target's `mutate`, or to an `exclude` with the reason."
    return "\n  ".join([what, *folded(files, _MOST_LINES), remedy])


def warnings(files: Sequence[str]) -> tuple[str, ...]:
    """The same for a gate's findings, which a CI summary and a coding agent get."""
    return (warning(list(map(one_line, files))),) if files else ()
