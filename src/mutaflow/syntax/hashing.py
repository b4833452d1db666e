"""Hashes of code. They cover its tokens, their tree, and the directives that apply to them.

Layout and other comments are left out, so an edit to those starts no engine.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from mutaflow.model.text import Span
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.files import digest

TO_THE_END = 1 << 40


class Directive(NamedTuple):
    """A comment or a preprocessor line that means something to a tool."""

    text: str
    scope: Span
    """It applies to the tokens that start in this span."""


class Hasher:
    """Hashes one file, and parts of it."""

    def __init__(
        self,
        parsed: Parsed,
        spellings: Sequence[str],
        directives: Sequence[Directive],
        idle: Collection[int] = (),
    ) -> None:
        """`idle` are the indexes of tokens that mean nothing, such as trailing commas.

        They still count for the whole file, since a mutant's place is kept as a token's index.
        """
        self._parsed = parsed
        self._idle = idle
        self._starts = [token.start for token in parsed.tokens]
        self._indexes = {token: index for index, token in enumerate(parsed.tokens)}
        marked = zip([*spellings, ""], self._marks(directives), strict=True)
        self._words = [f"{word}\1{mark}" if mark else word for word, mark in marked]

    def of_file(self) -> str:
        nodes = self._parsed.root.walk()
        shape = [f"{node.kind} {len(node.children)} {len(node.tokens)}" for node in nodes]
        return digest("\0".join([*shape, *self._words]))

    def of(self, nodes: Iterable[Syntax], salt: Iterable[str] = ()) -> str:
        """The hash of these nodes' own tokens and shape. No other child of theirs changes it."""
        shape: list[str] = []
        held: list[int] = []
        for node in nodes:
            indexes = (self._indexes[token] for token in node.tokens)
            own = [index for index in indexes if index not in self._idle]
            shape.append(f"{node.kind} {node.role} {node.parent.kind} {len(own)}")
            held += own
        words = [self._words[index] for index in sorted(held)]
        return digest("\0".join([*salt, *shape, *words]))

    def stretches(self, nodes: Sequence[Syntax]) -> list[Span]:
        """The text that these nodes' own tokens fill."""
        found: list[Span] = []
        held = sorted(self._indexes[token] for node in nodes for token in node.tokens)
        for before, index in pairwise([-2, *held]):
            start = found.pop().start if index == before + 1 else self._starts[index]
            found.append(Span(start, self._parsed.tokens[index].end))
        return found

    def _marks(self, directives: Sequence[Directive]) -> list[int]:
        """A number for each token and for the end of the file, which tells the directives there.

        It is the sum of their weights. A later directive may undo an earlier one, so a weight also
        covers the last one that holds to the end, and any that starts at the same token.
        """
        steps = [0] * (len(self._starts) + 2)
        lasting = ""
        previous_first, previous_weight = -1, ""
        for text, scope in directives:
            first = bisect_left(self._starts, scope.start)
            at_the_same_token = previous_weight if first == previous_first else ""
            weight = digest(f"{lasting}\0{at_the_same_token}\0{text}")
            previous_first, previous_weight = first, weight
            steps[first] += int(weight, 16)
            if scope.end == TO_THE_END:
                lasting = weight
            else:
                after = max(first + 1, bisect_left(self._starts, scope.end))
                steps[after] -= int(weight, 16)
        return list(accumulate(steps[:-1]))
