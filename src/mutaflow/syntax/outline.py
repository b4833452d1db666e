"""An outline: the tokens and the declarations of one file.

It depends on the file's text alone, so it can be cached.
"""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, overload

from mutaflow.model.program import Function
from mutaflow.model.text import Span, Text
from mutaflow.syntax.hashing import Hasher
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.files import digest

FILE = "<file>"
"""The name of a file's own declaration, which holds whatever no other does."""


class Declaration(NamedTuple):
    name: str
    hash: str
    parent: int
    """An index into the file's declarations. The first is the file's own, and its own parent."""
    extent: Sequence[int]
    """Its start and end. It is empty if it has no text of its own, like an imported name."""
    spans: Sequence[Sequence[int]]
    """Its extent, less the declarations that are nested in it."""


class Body(NamedTuple):
    """A function's body, and how to put a statement first in it.

    The text from `start` to `end` gives way to `before`, the statement, `middle`, the text from
    `kept` to `end`, and `after`.
    """

    declaration: int
    extent: Sequence[int]
    start: int
    kept: int
    end: int
    before: str = ""
    middle: str = ""
    after: str = ""


class Outline(NamedTuple):
    """The stored form of all that a `Program` tells of one file."""

    hash: str
    starts: str
    ends: str
    """The offsets of its tokens, packed."""
    declarations: Sequence[Declaration]
    bodies: Sequence[Body] = ()
    functions: Sequence[Function] = ()
    error: str = ""
    signatures: str = ""


# Making one


@dataclass(eq=False)
class Draft:
    """A declaration while its file is being read."""

    name: str
    parts: Sequence[Syntax]
    parent: Draft | None
    salt: list[str] = field(default_factory=list)
    """What counts towards its hash besides its tokens."""
    own: list[Syntax] = field(default_factory=list)
    """The nodes of `parts` that belong to no nested declaration."""


def share_out(drafts: Sequence[Draft], unowned: Iterable[Syntax] = ()) -> None:
    """Gives each node to the innermost declaration that holds it."""
    taken = {*unowned, *(part for draft in drafts for part in draft.parts)}
    for draft in drafts:
        draft.own = [node for part in draft.parts for node in part.walk(taken)]


def finish(
    parsed: Parsed,
    hasher: Hasher,
    drafts: Sequence[Draft],
    bodies: Sequence[Body],
) -> Outline:
    """The outline of a file whose nodes have been shared out. The first draft is its own."""
    indexes = {draft: index for index, draft in enumerate(drafts)}
    holders = {drafts[0], *(draft.parent for draft in drafts)}
    declarations = []
    for draft, name in zip(drafts, _unique_names(drafts), strict=True):
        extent = Span(draft.parts[0].start, draft.parts[-1].end) if draft.parts else ()
        spans = [extent] if extent else []
        if draft in holders:
            spans = hasher.stretches(draft.own)
        own_hash, parent = hasher.of(draft.own, draft.salt), indexes[draft.parent or draft]
        declarations.append(Declaration(name, own_hash, parent, extent, spans))
    starts = _pack(token.start for token in parsed.tokens)
    ends = _pack(token.end for token in parsed.tokens)
    return Outline(hasher.of_file(), starts, ends, declarations, bodies)


def _unique_names(drafts: Iterable[Draft]) -> Iterator[str]:
    """The second declaration of a name ends in `#2`, and so on. Baseline ids rest on that."""
    seen: Counter[str] = Counter()
    for draft in drafts:
        seen[draft.name] += 1
        count = seen[draft.name]
        yield draft.name if count == 1 else f"{draft.name}#{count}"


def opaque(text: Text, error: str = "") -> Outline:
    """The outline of a file that is not parsed. It is one declaration, and words are its tokens."""
    in_utf16_units = re.sub("[\U00010000-\U0010ffff]", "__", text.value)
    words = list(re.finditer(r"\w+|\S", in_utf16_units))
    starts = _pack(word.start() for word in words)
    ends = _pack(word.end() for word in words)
    whole, text_hash = (0, len(text)), digest(text.value)
    declaration = Declaration(FILE, text_hash, 0, whole, [whole])
    return Outline(text_hash, starts, ends, [declaration], error=error)


# The offsets of tokens. They are packed as text, since most runs need those of a few files only.


def _pack(offsets: Iterable[int]) -> str:
    return " ".join([str(after - before) for before, after in pairwise([0, *offsets])])


class Offsets(Sequence[int]):
    """Packed offsets, which are unpacked on first use."""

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
