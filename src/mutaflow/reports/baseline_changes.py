"""What became of the baseline's entries, in words."""

from collections.abc import Iterator, Sequence

from mutaflow.core.baseline import BaselineEntry
from mutaflow.core.gate import Comparison
from mutaflow.model.text import counted

MAX_LISTED = 50


def added(comparison: Comparison) -> Iterator[str]:
    entries = sorted(BaselineEntry.of(result, {}) for result in comparison.new)
    return _listed(f"Added {counted(len(entries), 'survivor')}", [f"+ {_line(entry)}" for entry in entries])


def departed(comparison: Comparison, *, are_dropped: bool = False) -> Iterator[str]:
    """The accepted survivors that survive no longer. Only a kill is to the tests' credit, so each kind stands apart.

    Where they `are_dropped` from the file, every reason is shown, as this is the last that anyone sees of it.
    """
    kinds = {
        "Now killed": [(entry, "") for entry in comparison.killed],
        "No longer scored": [(entry, f"  (now {result.verdict.status})") for entry, result in comparison.unscored],
        "Gone, as the code changed or is no longer mutated": [(entry, "") for entry in comparison.gone],
    }
    for title, found in kinds.items():
        rows = sorted(found, key=lambda row: (not (are_dropped and row[0].reason), row))
        most = max(MAX_LISTED, sum(1 for entry, _ in rows if are_dropped and entry.reason))
        lines = [f"- {_line(entry)}{note}" for entry, note in rows]
        yield from _listed(f"{title}: {counted(len(lines), 'accepted survivor')}", lines, most)


def _listed(title: str, lines: Sequence[str], most: int = MAX_LISTED) -> Iterator[str]:
    if lines:
        more = [f"and {len(lines) - most} more"] if len(lines) > most else []
        yield "\n  ".join([title, *lines[:most], *more]) + "\n"


def _line(entry: BaselineEntry) -> str:
    inside = f", {entry.declaration}" if entry.declaration else ""
    reason = f"  (reason: {entry.reason})" if entry.reason else ""
    return f"{entry.file}{inside}:  {entry.original}  ->  {entry.replacement}{reason}"
