"""Code of either language without its spelling: no comments, layout, quote style or redundant parentheses.

A function's shape is its fingerprint in mutation-proposals/. Kinds, labels and the hash are part of that format.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from mutaflow.syntax.tree import Syntax
from mutaflow.system.files import digest_of


class Kind(StrEnum):
    NUMBER = auto()
    STRING = auto()
    CONSTANT = auto()
    NAME = auto()
    PROPERTY = auto()
    """The name of a member, or a key."""
    BINDING = auto()
    """A name that is being declared."""
    TITLE = auto()
    """The same, for the scope around the function or type that it names."""
    MEMBER = auto()
    """A receiver and a property."""
    INDEX = auto()
    CALL = auto()
    """A callee and a list."""
    LIST = auto()
    """Arguments, parameters, or the elements of an array or object."""
    OPERATOR = auto()
    """Labelled `+` with two operands, and `-x` or `x++` with one."""
    TERNARY = auto()
    FUNCTION = auto()
    DECLARATION = auto()
    STATEMENT = auto()
    SCOPE = auto()
    """What keeps the names declared in it to itself, but for a function: a block, a loop, a type, a file."""
    OTHER = auto()


LINKS = (Kind.MEMBER, Kind.INDEX, Kind.CALL)
"""Each continues the chain that is its first part."""


class Form(NamedTuple):
    """How a language reads one of its nodes."""

    syntax: Syntax
    kind: Kind
    label: str = ""
    parts: Sequence[Syntax | Form] = ()


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Code:
    syntax: Syntax
    kind: Kind
    label: str
    parts: tuple[Code, ...]
    shape: str
    """A hash of its kind, label and parts."""

    def walk(self, *closed: Kind) -> Iterator[Code]:
        """Itself and all below it, but for what lies inside a part of a `closed` kind."""
        waiting = [self]
        while waiting:
            code = waiting.pop()
            yield code
            waiting += reversed(code.parts) if code is self or code.kind not in closed else ()

    def labels(self, *kinds: Kind) -> list[str]:
        return [each.label for each in self.walk() if each.kind in kinds]

    def with_part(self, old: Code, new: Code) -> Code:
        return _code(self.syntax, self.kind, self.label, [new if each is old else each for each in self.parts])

    @property
    def size(self) -> int:
        return sum(1 for _ in self.walk())

    @property
    def is_statement(self) -> bool:
        return self.kind is Kind.STATEMENT or self.syntax.kind.endswith(("Statement", "Block"))

    @property
    def is_expression(self) -> bool:
        """One that stands whole in the text, as the middle of C#'s `a?.b.c` does not."""
        is_one = self.kind in (Kind.NAME, Kind.CONSTANT) or self.syntax.kind.endswith(("Expression", "Literal"))
        return is_one and all(each.syntax.start >= self.syntax.start for each in self.walk())

    @property
    def last_name(self) -> str:
        """`c` of `c` or `a.b.c`; empty for anything else."""
        named = self.parts[-1] if self.kind is Kind.MEMBER else self
        return named.label if named.kind in (Kind.NAME, Kind.PROPERTY) else ""

    @property
    def chain(self) -> list[Code]:
        """Itself, its receiver or callee, and so on down to what it starts with."""
        links = [self]
        while links[-1].kind in LINKS:
            links.append(links[-1].parts[0])
        return links


def code_of(root: Syntax, read: Callable[[Syntax], Form]) -> Code:
    """Flat, so that no depth of nesting overflows the stack."""
    forms: list[Form] = []
    waiting: list[Syntax | Form] = [root]
    while waiting:
        item = waiting.pop()
        forms.append(item if isinstance(item, Form) else read(item))
        waiting += reversed(forms[-1].parts)
    made: list[Code] = []
    for form in reversed(forms):
        made.append(_code(form.syntax, form.kind, form.label, [made.pop() for _ in form.parts]))
    return made[0]


def descent(old: Code, new: Code) -> list[tuple[Code, Code]]:
    """The pair, and each smaller pair that still holds the whole difference."""
    pairs = [(old, new)]
    while (old.kind, old.label, len(old.parts)) == (new.kind, new.label, len(new.parts)):
        differing = [(one, other) for one, other in zip(old.parts, new.parts, strict=True) if one.shape != other.shape]
        if len(differing) != 1:
            break
        old, new = differing[0]
        pairs.append((old, new))
    return pairs


def shapes(parts: Sequence[Code]) -> list[str]:
    return [each.shape for each in parts]


def _code(syntax: Syntax, kind: Kind, label: str, parts: Sequence[Code]) -> Code:
    return Code(syntax, kind, label, tuple(parts), digest_of([kind.value, label, *shapes(parts)]))


# What reading either language's nodes has in common.


_CLOSERS = ("]", "}", ")", ">")


def outline(node: Syntax, holes: Collection[Syntax] = ()) -> str:
    """Its own tokens, with `_` for each child and hole, less the punctuation that a formatter adds or drops."""
    items = sorted([*node.tokens, *node.children], key=lambda each: each.start)
    own = set(node.tokens).difference(holes)
    words = [each.value if each in own else "_" for each in items]
    words = [word for word, after in zip(words, [*words[1:], ""], strict=False) if word != "," or after not in _CLOSERS]
    optional = ("(", ")") if node.kind == "ForStatement" else ("(", ")", ";")
    return " ".join(word for word in words if word not in optional)


def plain(node: Syntax, kind: Kind, parts: Sequence[Syntax | Form] | None = None) -> Form:
    return Form(node, kind, f"{node.kind} {outline(node)}", node.children if parts is None else parts)


def grouped(holder: Syntax, kind: Kind, parts: Sequence[Syntax]) -> Form:
    """For a group that has no node of its own, such as a call's arguments in JavaScript."""
    start, end = (parts[0].start, parts[-1].end) if parts else (holder.end - 1, holder.end)
    group = Syntax("Group", "", start, end)
    group.parent = holder
    return Form(group, kind, "", parts)


def unary(node: Syntax, sign: str) -> Form:
    """Labelled like `x++`, `-x` or `await x`."""
    if node.children[0].start == node.start:
        return Form(node, Kind.OPERATOR, f"x{sign}", node.children)
    return Form(node, Kind.OPERATOR, f"{sign} x" if sign.isalpha() else f"{sign}x", node.children)


def string(node: Syntax, value: str) -> Form:
    return Form(node, Kind.STRING, f'"{value}')
