"""The calls in C# code, as Stryker.NET's `ignore-methods` sees them."""

from collections.abc import Iterator

from mutaflow.languages.dotnet.syntax.names import last_name, spelt
from mutaflow.model.text import Span
from mutaflow.syntax.tree import Syntax

_AROUND_A_CALL = ("AwaitExpression", "ConditionalAccessExpression", "ExpressionStatement")


def calls(root: Syntax) -> Iterator[tuple[Span, list[str]]]:
    """Each call with the names of its callee.

    Its receiver belongs to it, as do its `await` and its semicolon.
    """
    for node in root.walk():
        if callees := _callees(node):
            yield _whole(node).span, callees


def _callees(node: Syntax) -> list[str]:
    """The names of a call's callee, with type arguments and without."""
    if node.kind not in ("InvocationExpression", "ObjectCreationExpression"):
        return []
    callee = node.children[0]
    suffix = ".ctor" if node.kind == "ObjectCreationExpression" else ""
    name = callee.children[-1] if callee.kind == "MemberBindingExpression" else callee
    written = bare = spelt(callee)
    if written.endswith(">"):
        bare = written[: written.rfind(f"{last_name(name)}<")] + last_name(name)
    return [written + suffix, bare + suffix]


def _whole(call: Syntax) -> Syntax:
    while call.parent.kind in _AROUND_A_CALL and call is call.parent.children[-1]:
        call = call.parent
    return call
