"""Source text, and the two ways in which engines point into it: by offset, and by line and column.

Both count UTF-16 units.
"""

import codecs
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

BOM = "\ufeff"


class Position(NamedTuple):
    """A line and a column. Both count from 1, as in a report."""

    line: int
    column: int


class Location(NamedTuple):
    """A stretch of text between two positions. The end is exclusive."""

    start: Position
    end: Position


class Span(NamedTuple):
    """A stretch of text between two offsets, which count from 0. The end is exclusive."""

    start: int
    end: int

    def holds(self, inner: "Span") -> bool:
        return self.start <= inner.start and inner.end <= self.end


class Text:
    """A file's text exactly as its engine counts it."""

    def __init__(self, value: str, breaks: str = "\n\r\u2028\u2029") -> None:
        self.value = value
        self._breaks = breaks

    @cached_property
    def _units(self) -> str:
        """The text with one Python character for each UTF-16 unit."""
        return re.sub("[\U00010000-\U0010ffff]", _surrogate_pair, self.value)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(f"\r\n|[{self._breaks}]", self._units))]

    def __len__(self) -> int:
        return len(self._units)

    @property
    def line_count(self) -> int:
        return len(self._line_starts)

    def offset(self, position: Position) -> int:
        return self._line_starts[position.line - 1] + position.column - 1

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(line, offset - self._line_starts[line - 1] + 1)

    def span(self, location: Location) -> Span:
        return Span(self.offset(location.start), self.offset(location.end))

    def location(self, span: Span) -> Location:
        return Location(self.position(span.start), self.position(span.end))

    def cut(self, span: Span) -> str:
        part = self._units[span.start : span.end]
        if part.isascii():
            return part
        return part.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    def split(self, edges: Sequence[int]) -> list[str]:
        """The pieces between each offset and the next."""
        if self.value.isascii():
            return [self.value[start:end] for start, end in pairwise(edges)]
        return [self.cut(Span(start, end)) for start, end in pairwise(edges)]

    def line(self, number: int) -> str:
        end = self._line_starts[number] if number < self.line_count else len(self)
        return self.cut(Span(self._line_starts[number - 1], end)).rstrip(self._breaks)

    def replace(self, span: Span, new: str) -> "Text":
        before, after = self.cut(Span(0, span.start)), self.cut(Span(span.end, len(self)))
        return Text(before + new + after, self._breaks)


class Line(NamedTuple):
    """A piece of a result, which a front end shows as it is."""

    text: str
    fields: Mapping[str, object] = {}
    """The same facts for a program. They appear in a JSON log only."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """The first names, and how many more there are: `a, b and 3 more`."""
    others = len(names[most:])
    return ", ".join(names[:most]) + (f" and {others} more" if others else "")


def fence_around(text: str, shortest: int = 3) -> str:
    """Markdown's fence for a text, which is more backticks than the text has in a row."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest + 1)


def roughly(seconds: float) -> str:
    """A predicted time, with no more precision than a prediction has."""
    if seconds < 90:
        return f"about {max(1, round(seconds))} s"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} min"
    return f"about {seconds / 3600:.1f} h"


def _surrogate_pair(match: re.Match[str]) -> str:
    high, low = divmod(ord(match[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def recoded(data: bytes, codec: str | None) -> bytes:
    """A file that is in this codec, as UTF-8 with a BOM. One that has a BOM already stays."""
    if not codec or data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data
    return data.decode(codec, "replace").encode("utf-8-sig")


def folded(files: Sequence[str], most: int) -> list[str]:
    """The files by name, or if they are more than `most`, by the deepest folders that are no more."""
    lines = list(files)
    for depth in range(max((file.count("/") for file in files), default=0), 0, -1):
        if len(lines) <= most:
            break
        groups: dict[str, list[str]] = {}
        for file in files:
            groups.setdefault("/".join(file.split("/")[:depth]), []).append(file)
        lines = [f"{folder}/ ({len(held)} files)" if held[1:] else held[0] for folder, held in groups.items()]
    return lines
