"""A normalised syntax tree, which is the same for every language.

It leaves out spelling: comments, layout, quote style and redundant parentheses. A language reads
each of its parser's nodes as a `Form`, and `code_of` builds the tree of `Code` from those.

A function's shape is its fingerprint in mutation-proposals/. So the kinds, the labels and the
hash are part of that format, and must not change.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import pairwise
from typing import NamedTuple

from mutaflow.model.text import Text
from mutaflow.syntax.tree import Syntax
from mutaflow.system.files import digest_of


class Kind(StrEnum):
    """What a node is, in terms that hold for every language."""

    NUMBER = auto()
    STRING = auto()
    CONSTANT = auto()
    NAME = auto()
    PROPERTY = auto()
    """The name of a member, or a key."""
    BINDING = auto()
    """A name that is being declared."""
    TITLE = auto()
    """The name of a function or a type. It is declared in the scope around what it names."""
    MEMBER = auto()
    """A receiver and a property."""
    INDEX = auto()
    CALL = auto()
    """A callee and a list."""
    LIST = auto()
    """Arguments, parameters, or the elements of an array or object."""
    OPERATOR = auto()
    """An operation. Its label is like `+` with two operands, and like `-x` or `x++` with one."""
    TERNARY = auto()
    FUNCTION = auto()
    DECLARATION = auto()
    STATEMENT = auto()
    SCOPE = auto()
    """A block, a loop, a type or a file: what keeps its names to itself, and is no function."""
    OTHER = auto()


CHAIN_LINKS = (Kind.MEMBER, Kind.INDEX, Kind.CALL)
"""The kinds that continue a chain like `a.b[c](d)`. The chain so far is their first part."""
SCOPES = (Kind.FUNCTION, Kind.SCOPE)

_CLOSING_BRACKETS = ("]", "}", ")", ">")


class Form(NamedTuple):
    """How a language reads one of its parser's nodes."""

    syntax: Syntax
    kind: Kind
    label: str = ""
    """What tells it from other nodes of its kind, such as a name or an operator."""
    parts: Sequence[Syntax | Form] = ()
    """Its children. One that is still a `Syntax` is read in its turn."""


Reading = Callable[[Text, Syntax], Form]
"""Gives the form of a node in the tree of a text."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Code:
    """One node of the normalised tree. Two nodes mean the same if their shapes are equal."""

    syntax: Syntax
    kind: Kind
    label: str
    parts: tuple[Code, ...]
    shape: str
    """A hash of its kind, label and parts."""

    def walk(self, *closed: Kind) -> Iterator[Code]:
        """This node and all below it, but for what lies inside a part of a `closed` kind."""
        waiting = [self]
        while waiting:
            code = waiting.pop()
            yield code
            if code is self or code.kind not in closed:
                waiting += reversed(code.parts)

    def all(self, *kinds: Kind) -> list[Code]:
        """The nodes of these kinds, from this one down."""
        return [code for code in self.walk() if code.kind in kinds]

    def labels(self, *kinds: Kind) -> list[str]:
        return [code.label for code in self.all(*kinds)]

    def with_part(self, old: Code, new: Code) -> Code:
        parts = [new if part is old else part for part in self.parts]
        return _hashed(self.syntax, self.kind, self.label, parts)

    def is_condition_of(self, parent: Code, *syntax_kinds: str) -> bool:
        """Whether `parent` is one of these branches or loops, and tests this node."""
        return parent.syntax.kind in syntax_kinds and self is parent.parts[0]

    @property
    def size(self) -> int:
        """The number of nodes, from this one down."""
        return sum(1 for _ in self.walk())

    @property
    def is_statement(self) -> bool:
        return self.kind is Kind.STATEMENT or self.syntax.kind.endswith(("Statement", "Block"))

    @property
    def is_expression(self) -> bool:
        """Whether it is an expression that stands whole in the text.

        The middle of C#'s `a?.b.c` does not, because its receiver lies before it.
        """
        is_named_so = self.syntax.kind.endswith(("Expression", "Literal"))
        if not is_named_so and self.kind not in (Kind.NAME, Kind.CONSTANT):
            return False
        return all(code.syntax.start >= self.syntax.start for code in self.walk())

    @property
    def is_empty_statement(self) -> bool:
        """Whether it is `{}` or `;`."""
        return not self.parts and (self.kind is Kind.SCOPE or self.syntax.kind == "EmptyStatement")

    @property
    def is_boolean(self) -> bool:
        return self.kind is Kind.CONSTANT and self.label in ("true", "false")

    @property
    def last_name(self) -> str:
        """The `c` of `c` or of `a.b.c`. It is empty for anything else."""
        named = self.parts[-1] if self.kind is Kind.MEMBER else self
        return named.label if named.kind in (Kind.NAME, Kind.PROPERTY) else ""

    @property
    def chain(self) -> list[Code]:
        """This node, its receiver or callee, and so on down to what the chain starts with."""
        links = [self]
        while links[-1].kind in CHAIN_LINKS:
            links.append(links[-1].parts[0])
        return links


def code_of(root: Syntax, read: Callable[[Syntax], Form]) -> Code:
    """Normalises a parser's tree. It does not recurse, so no nesting can overflow the stack."""
    forms: list[Form] = []
    waiting: list[Syntax | Form] = [root]
    while waiting:
        item = waiting.pop()
        forms.append(item if isinstance(item, Form) else read(item))
        waiting += reversed(forms[-1].parts)

    built: list[Code] = []
    for form in reversed(forms):
        parts = [built.pop() for _ in form.parts]
        built.append(_hashed(form.syntax, form.kind, form.label, parts))
    return built[0]


def _hashed(syntax: Syntax, kind: Kind, label: str, parts: Sequence[Code]) -> Code:
    return Code(syntax, kind, label, tuple(parts), digest_of([kind.value, label, *shapes(parts)]))


def shapes(nodes: Sequence[Code]) -> list[str]:
    return [code.shape for code in nodes]


def path_to_difference(old: Code, new: Code) -> list[tuple[Code, Code]]:
    """This pair of nodes, and then each smaller pair that still holds their whole difference."""
    path = [(old, new)]
    while (old.kind, old.label, len(old.parts)) == (new.kind, new.label, len(new.parts)):
        pairs = zip(old.parts, new.parts, strict=True)
        differing = [(before, after) for before, after in pairs if before.shape != after.shape]
        if len(differing) != 1:
            break
        old, new = differing[0]
        path.append((old, new))
    return path


# The forms that every language builds


def outline(node: Syntax, holes: Collection[Syntax] = ()) -> str:
    """A node's own tokens, with `_` for each child and for each token in `holes`.

    It leaves out the punctuation that a formatter adds or drops.
    """
    own_tokens = set(node.tokens).difference(holes)
    items = sorted([*node.tokens, *node.children], key=lambda item: item.start)
    words = [item.value if item in own_tokens else "_" for item in items]
    optional = ("(", ")") if node.kind == "ForStatement" else ("(", ")", ";")

    kept = []
    for word, following in pairwise([*words, ""]):
        is_trailing_comma = word == "," and following in _CLOSING_BRACKETS
        if not is_trailing_comma and word not in optional:
            kept.append(word)
    return " ".join(kept)


def plain_form(node: Syntax, kind: Kind, parts: Sequence[Syntax | Form] | None = None) -> Form:
    """The form of a node that needs no normalising. It is labelled with its outline."""
    label = f"{node.kind} {outline(node)}"
    return Form(node, kind, label, node.children if parts is None else parts)


def group_form(parent: Syntax, kind: Kind, parts: Sequence[Syntax]) -> Form:
    """The form of a group that has no node of its own, such as a JavaScript call's arguments."""
    start, end = (parts[0].start, parts[-1].end) if parts else (parent.end - 1, parent.end)
    group = Syntax("Group", "", start, end)
    group.parent = parent
    return Form(group, kind, "", parts)


def unary_form(node: Syntax, sign: str) -> Form:
    """The form of an operator with one operand. It is labelled like `x++`, `await x` or `-x`."""
    if node.children[0].start == node.start:
        label = f"x{sign}"
    elif sign.isalpha():
        label = f"{sign} x"
    else:
        label = f"{sign}x"
    return Form(node, Kind.OPERATOR, label, node.children)


def string_form(node: Syntax, value: str) -> Form:
    """The form of a string. Its label is a double quote and then its value."""
    return Form(node, Kind.STRING, f'"{value}')
