"""What reading either language's nodes has in common."""

from collections.abc import Collection, Sequence

from mutaflow.extras.llm_mutants.code import Form, Kind
from mutaflow.syntax.tree import Syntax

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
