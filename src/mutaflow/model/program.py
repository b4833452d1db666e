"""A target's code as a graph of declarations: all that reuse needs to know of a language."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from mutaflow.model.mutants import Test
from mutaflow.model.text import Span, Text


class Node(NamedTuple):
    """A declaration, or (with no file) a junction that stands for a name and keeps the edges few."""

    file: str | None
    name: str
    """Qualified, unique in its file, free of paths and positions: `Shop.Tax.Rate(decimal)`, `parseURL`."""
    hash: str
    """Of its own tokens and their tree. Comments, layout and the file's path are left out; directives are kept."""
    uses: tuple[int, ...]
    """Every node whose change can change what this one does, with or without a mutant, by index."""


@dataclass(frozen=True)
class CodeFile:
    hash: str
    """Equal for two texts only if the engine makes the same mutants of them, and they behave alike."""
    starts: Sequence[int]
    ends: Sequence[int]
    """Offsets of each token. Two texts of one hash have the same number of tokens."""
    strings: frozenset[str]
    """String literals that could be a file's or folder's name."""
    error: str = ""
    """`line:column: message`, if it does not parse. Then all of its text is in `hash`."""


class Probe(NamedTuple):
    """How to make a statement the first thing that a function does, and change nothing else.

    Put `before`, the statement and `after` in the place of `span`. The number of lines stays the same.
    """

    node: int
    body: Span
    """The function's body, to tell which mutants lie in it."""
    span: Span
    before: str
    after: str


class Program(Protocol):
    @property
    def files(self) -> Mapping[str, CodeFile]: ...

    @property
    def nodes(self) -> Sequence[Node]: ...

    def node_at(self, file: str, span: Span) -> int:
        """The innermost declaration that holds the span; the file's own node if no other does."""

    def spans(self, node: int) -> Sequence[Span]:
        """The text that belongs to a declaration."""

    def roots(self, test: Test) -> Sequence[int]:
        """The test's own code, set-up and fixtures. Where the test cannot be found, all that might be."""

    def ambient(self, tests: Iterable[Test], sources: Iterable[str]) -> Sequence[int]:
        """Code that may run for any test without being named by it: configuration, global set-up, initialisers."""

    def probes(self, file: str) -> Sequence[Probe]:
        """One for each function, with a block or an expression for its body, that the engine would mutate."""

    def rewritten(self, texts: Mapping[str, Text]) -> "Program":
        """The program in which these texts stand in for their files."""


# Everything that a walk from some starts can come to.


T = TypeVar("T")


def closure(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        fresh = set(following(waiting.pop())) - found
        found |= fresh
        waiting += fresh
    return found
