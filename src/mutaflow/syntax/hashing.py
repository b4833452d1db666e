"""Hashes of code: its tokens, their tree, and the directives that apply to them."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from mutaflow.model.text import Span
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.files import digest

TO_THE_END = 1 << 40


class Directive(NamedTuple):
    """A comment or preprocessor line that means something to a tool. It applies to the tokens that start in `scope`."""

    text: str
    scope: Span


class Hasher:
    def __init__(
        self, parsed: Parsed, spellings: Sequence[str], directives: Sequence[Directive], idle: Collection[int] = ()
    ) -> None:
        """`idle` are the indexes of tokens that mean nothing. They count for the file, as places are told by tokens."""
        self._parsed = parsed
        self._idle = idle
        self._starts = [token.start for token in parsed.tokens]
        self._indexes = {token: index for index, token in enumerate(parsed.tokens)}
        marked = zip([*spellings, ""], self._marks(directives), strict=True)
        self._words = [f"{word}\1{mark}" if mark else word for word, mark in marked]

    def of_file(self) -> str:
        shape = [f"{node.kind} {len(node.children)} {len(node.tokens)}" for node in self._parsed.root.walk()]
        return digest("\0".join([*shape, *self._words]))

    def of(self, nodes: Sequence[Syntax], salt: Iterable[str]) -> str:
        """The hash of these nodes' own tokens and shape. Nothing in it changes with a nested declaration."""
        shape: list[str] = []
        held: list[int] = []
        for node in nodes:
            own = [index for token in node.tokens if (index := self._indexes[token]) not in self._idle]
            shape.append(f"{node.kind} {node.role} {node.parent.kind} {len(own)}")
            held += own
        return digest("\0".join([*salt, *shape, *(self._words[index] for index in sorted(held))]))

    def stretches(self, nodes: Sequence[Syntax]) -> list[Span]:
        """The text that these nodes' own tokens fill."""
        found: list[Span] = []
        held = sorted(self._indexes[token] for node in nodes for token in node.tokens)
        for before, index in pairwise([-2, *held]):
            start = found.pop().start if index == before + 1 else self._starts[index]
            found.append(Span(start, self._parsed.tokens[index].end))
        return found

    def _marks(self, directives: Sequence[Directive]) -> list[int]:
        """For each token, and for the end of the file, a number that tells which directives apply, in which order."""
        steps = [0] * (len(self._starts) + 2)
        lasting, previous = "", (-1, "")
        for text, scope in directives:
            first = bisect_left(self._starts, scope.start)
            weight = digest(f"{lasting}\0{previous[1] if previous[0] == first else ''}\0{text}")
            previous = first, weight
            steps[first] += int(weight, 16)
            if scope.end == TO_THE_END:
                lasting = weight
            else:
                steps[max(first + 1, bisect_left(self._starts, scope.end))] -= int(weight, 16)
        return list(accumulate(steps[:-1]))
