"""Hashes of code: its tokens, their tree, and the directives that apply to them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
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
    def __init__(self, parsed: Parsed, spellings: Sequence[str], directives: Sequence[Directive]) -> None:
        self._tokens = parsed.tokens
        self._starts = [token.start for token in parsed.tokens]
        marks = self._marks(directives)
        self._words = [f"{word}\1{mark}" if mark else word for word, mark in zip(spellings, marks, strict=False)]
        self.trailing = str(marks[-1])
        """Stands for the directives after the last token."""

    def of(self, nodes: Sequence[Syntax], salt: Iterable[str] = ()) -> tuple[str, list[Span]]:
        """The hash of these nodes' own tokens and shape, and the stretches of text that the tokens fill."""
        held = sorted(bisect_left(self._starts, token.start) for node in nodes for token in node.tokens)
        ranks = {self._starts[index]: rank for rank, index in enumerate(held)}
        shape = [f"{node.kind}{[ranks[token.start] for token in node.tokens]}{_place(node)}" for node in nodes]
        return digest("\0".join([*salt, *shape, *(self._words[index] for index in held)])), self._runs(held)

    def _runs(self, held: Sequence[int]) -> list[Span]:
        runs: list[Span] = []
        for rank, index in enumerate(held):
            start = runs.pop().start if rank and held[rank - 1] == index - 1 else self._starts[index]
            runs.append(Span(start, self._tokens[index].end))
        return runs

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


def _place(node: Syntax) -> str:
    """Enough of a node's place to tell two trees of the same tokens apart, and nothing that its siblings change."""
    return f"{node.role}<{node.parent.kind}"


def is_disabled(directives: Sequence[Directive], offset: int) -> bool:
    """Whether the last word to Stryker about this place is `disable`."""
    said = [text.lower() for text, scope in directives if scope.start <= offset < scope.end]
    return next(("disable" in text for text in reversed(said) if "stryker" in text), False)
