"""The only two ways for a user's text into Markdown. Inside code, no dialect reads markup, HTML, links or mentions."""

import re

from mutaflow.reports.findings import clipped
from mutaflow.system.printable import printable

_LONGEST_BLOCK = 4000


def code(text: str) -> str:
    """Not for a table, whose bars count even in code, nor for the start of a line, where it could open a block."""
    line = clipped(text)
    ticks = _fence(line, 1)
    return f"{ticks} {line} {ticks}" if len(ticks) > 1 or not line.strip() else f"`{line}`"


def block(text: str, language: str = "text") -> str:
    text = printable(text)
    text = text if len(text) <= _LONGEST_BLOCK else f"{text[:_LONGEST_BLOCK]}\n..."
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
