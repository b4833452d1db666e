"""A target's code as tokens and named declarations, in the same terms for every language."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from mutaflow.model.text import Span, Text

T = TypeVar("T")


DeclarationKey = tuple[str, str]
"""A file, and the name of a declaration in it."""


class ProgramNode(NamedTuple):
    """A declaration."""

    file: str
    name: str
    """Its qualified name, which is unique in its file: `Shop.Tax.Rate(decimal)` or `parseURL`."""
    hash: str
    """The hash of its own tokens, their tree and directives, without comments, layout or path."""


@dataclass(frozen=True)
class CodeFile:
    hash: str
    """A hash that two texts share only if they have the same mutants, and behave alike."""
    starts: Sequence[int]
    ends: Sequence[int]
    """The offsets of each token. Two texts of one hash have the same number of tokens."""
    error: str = ""
    """`line:column: message`, if it does not parse. Then all of its text is in `hash`."""
    signatures: str = ""
    """For C#, a hash of all outside its members' bodies, which is what other code can see of it."""


class Probe(NamedTuple):
    """How to make a statement the first thing that a function does, and change nothing else.

    Put `before`, the statement and `after` in the place of `span`. That adds no line.
    """

    node: int
    body: Span
    """The function's body, to tell which mutants lie in it."""
    span: Span
    before: str
    after: str


class Function(NamedTuple):
    """A function's body. If that is an expression that Stryker removes, it is the whole function."""

    start: int
    end: int
    label: str = ""
    """Its name within the function around it. It is empty if its declaration's name will do."""
    stands_alone: bool = False
    """Whether the label is a whole name, as a route's is."""


class Program(Protocol):
    def __hash__(self) -> int: ...

    @property
    def files(self) -> Mapping[str, CodeFile]: ...

    @property
    def nodes(self) -> Sequence[ProgramNode]: ...

    def node_at(self, file: str, span: Span) -> int:
        """The innermost declaration that holds the span; the file's own node if no other does."""

    def spans(self, node: int) -> Sequence[Span]:
        """The text that belongs to a declaration."""

    def probes(self, file: str) -> Sequence[Probe]:
        """A probe for each function that the engine would mutate."""

    def functions(self, file: str) -> Sequence[Function]:
        """The functions that a person would name, routes and callbacks among them."""

    def rewritten(self, texts: Mapping[str, Text]) -> "Program":
        """The program in which these texts stand in for their files."""


def closure(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    """Everything that a walk from the starts can come to, the starts included."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        fresh = set(following(waiting.pop())) - found
        found |= fresh
        waiting += fresh
    return found
