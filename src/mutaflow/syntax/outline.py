"""An outline: what one file declares and mentions.

It depends on the file's text alone, so it can be cached.
"""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, overload

from mutaflow.model.program import Function
from mutaflow.model.text import Span, Text
from mutaflow.syntax.hashing import Hasher
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.files import digest

FILE = "<file>"
_LONGEST_PATH = 260


class Declaration(NamedTuple):
    name: str
    hash: str
    parent: int
    """An index into the file's declarations. The first is the file's own, and its own parent."""
    extent: Sequence[int]
    """Start and end, with what is nested in it. Empty if it has no text of its own, like an imported name."""
    spans: Sequence[Sequence[int]]
    facts: Mapping[str, Sequence[str]]
    """What the language's linker needs. A fact with no values is a flag."""

    def get(self, fact: StrEnum) -> Sequence[str]:
        return self.facts.get(fact, ())


class Body(NamedTuple):
    """A function's body. A probe replaces `start` to `end`, and keeps the text from `kept` on between its halves."""

    declaration: int
    extent: Sequence[int]
    start: int
    kept: int
    end: int
    before: str = ""
    middle: str = ""
    after: str = ""


class Outline(NamedTuple):
    hash: str
    starts: str
    ends: str
    """Of its tokens, packed."""
    strings: Sequence[str]
    error: str
    declarations: Sequence[Declaration]
    bodies: Sequence[Body]
    opaque: bool = False
    """Nothing is known of what it declares or uses."""
    functions: Sequence[Function] = ()
    signatures: str = ""


@dataclass(eq=False)
class Draft:
    """A declaration while its file is being read."""

    name: str
    parts: Sequence[Syntax]
    parent: Draft | None
    salt: list[str] = field(default_factory=list)
    """What counts towards its hash besides its tokens."""
    facts: dict[str, list[str]] = field(default_factory=dict)
    own: list[Syntax] = field(default_factory=list)
    """The nodes of `parts` that belong to no nested declaration."""

    def note(self, fact: StrEnum, *values: str) -> None:
        self.facts.setdefault(fact, []).extend(values)


def share_out(drafts: Sequence[Draft], unowned: Iterable[Syntax] = ()) -> None:
    """Gives each node to the innermost declaration that holds it."""
    taken = {*unowned, *(part for draft in drafts for part in draft.parts)}
    for draft in drafts:
        draft.own = [node for part in draft.parts for node in part.walk(taken)]


def finish(
    parsed: Parsed, hasher: Hasher, drafts: Sequence[Draft], strings: Iterable[str], bodies: Sequence[Body]
) -> Outline:
    indexes = {draft: index for index, draft in enumerate(drafts)}
    seen: Counter[str] = Counter()
    declarations, holders = [], {drafts[0], *(draft.parent for draft in drafts)}
    for draft in drafts:
        seen[draft.name] += 1
        name = draft.name if seen[draft.name] == 1 else f"{draft.name}#{seen[draft.name]}"
        extent = Span(draft.parts[0].start, draft.parts[-1].end) if draft.parts else ()
        spans = hasher.stretches(draft.own) if draft in holders else [extent] if extent else []
        hashed = hasher.of(draft.own, draft.salt)
        declarations.append(Declaration(name, hashed, indexes[draft.parent or draft], extent, spans, draft.facts))
    paths = sorted({text for text in strings if 0 < len(text) <= _LONGEST_PATH and "\n" not in text})
    starts, ends = pack(token.start for token in parsed.tokens), pack(token.end for token in parsed.tokens)
    return Outline(hasher.of_file(), starts, ends, paths, "", declarations, bodies)


def opaque(text: Text, error: str = "") -> Outline:
    """One declaration for a file that is not parsed. Its words stand in for tokens."""
    units = re.sub("[\U00010000-\U0010ffff]", "__", text.value)
    words = list(re.finditer(r"\w+|\S", units))
    starts, ends = pack(word.start() for word in words), pack(word.end() for word in words)
    whole, hashed = (0, len(text)), digest(text.value)
    return Outline(hashed, starts, ends, (), error, [Declaration(FILE, hashed, 0, whole, [whole], {})], (), opaque=True)


# Token offsets, packed as text: most runs need those of a few files only.


def pack(offsets: Iterable[int]) -> str:
    return " ".join([str(after - before) for before, after in pairwise([0, *offsets])])


class Offsets(Sequence[int]):
    def __init__(self, packed: str) -> None:
        self._packed = packed

    @cached_property
    def _values(self) -> Sequence[int]:
        return array("i", accumulate(map(int, self._packed.split())))

    @overload
    def __getitem__(self, index: int) -> int: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[int]: ...

    def __getitem__(self, index: int | slice) -> int | Sequence[int]:
        return self._values[index]

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    def __len__(self) -> int:
        return self._packed.count(" ") + 1 if self._packed else 0
