"""What Stryker.NET's comments and its `ignore-methods` switch off. It cannot apply them to carriers itself."""

import re
from collections.abc import Iterator, Sequence

from mutaflow.extras.orders import Order, call_pattern, orders_in
from mutaflow.model.text import Span
from mutaflow.syntax.csharp.directives import directives
from mutaflow.syntax.csharp.names import last_name, spelt
from mutaflow.syntax.tree import Parsed, Syntax

_AROUND_A_CALL = ("AwaitExpression", "ConditionalAccessExpression", "ExpressionStatement")
_COMMENT = re.compile(r"\s*Stryker\s*(disable|restore)\s*(?:once)?\s*([^:]*)(?::(.*))?", re.IGNORECASE)
"""As Stryker.NET (5.1) reads it."""


def orders(parsed: Parsed) -> Iterator[Order]:
    """A comment inside a block says nothing of the code after that block."""
    blocks = [each.span for each in parsed.root.walk() if each.kind == "Block"]
    for text, (start, end) in directives(parsed):
        end = min([end, *(each.end for each in blocks if each.start < start < each.end)])
        yield from orders_in(text, Span(start, end), _COMMENT)


def ignored_calls(parsed: Parsed, names: Sequence[str]) -> Iterator[tuple[Span, str]]:
    """Each with the name that matches it. Its receiver belongs to it, as do its `await` and its semicolon."""
    patterns = {name: call_pattern(name) for name in names if name.strip()}
    for node in parsed.root.walk():
        if callees := _callees(node):
            matching = (name for name, pattern in patterns.items() if any(map(pattern.search, callees)))
            if name := next(matching, ""):
                yield _whole(node).span, name


def _callees(node: Syntax) -> list[str]:
    """With type arguments and without."""
    if node.kind not in ("InvocationExpression", "ObjectCreationExpression"):
        return []
    callee, suffix = node.children[0], ".ctor" if node.kind == "ObjectCreationExpression" else ""
    name = callee.children[-1] if callee.kind == "MemberBindingExpression" else callee
    written = spelt(callee)
    bare = written[: written.rfind(f"{last_name(name)}<")] + last_name(name) if written.endswith(">") else written
    return [written + suffix, bare + suffix]


def _whole(call: Syntax) -> Syntax:
    while call.parent.kind in _AROUND_A_CALL and call is call.parent.children[-1]:
        call = call.parent
    return call
