"""Chains of names, off C# syntax."""

from mutaflow.languages.dotnet.syntax.names import DOTTED, last_name
from mutaflow.syntax.tree import Syntax


def chain(node: Syntax) -> list[str]:
    """The names of `a.b.c`. One that is no plain name is empty."""
    names = []
    while node.kind in DOTTED:
        names.append(last_name(node))
        node = node.children[0]
    names.append(last_name(node.children[0] if node.kind == "MemberBindingExpression" else node))
    return names[::-1]
