"""What StrykerJS's comments and a target's `ignore_calls` switch off."""

import re
from collections.abc import Iterator, Sequence

from mutaflow.extras.orders import DisableDirective, call_pattern, orders_in
from mutaflow.languages.js.syntax.directives import directives
from mutaflow.languages.js.syntax.names import CALLS, MEMBERS, key_of
from mutaflow.model.text import Span
from mutaflow.syntax.tree import Parsed, Syntax

_AROUND_A_CALL = ("AwaitExpression", "ExpressionStatement", "ParenthesizedExpression")
_COMMENT = re.compile(r"\s?Stryker (disable|restore)(?: next-line)? ([a-zA-Z, ]+)(?::(.*))?")
"""As StrykerJS (9.6.1, 10.1.1) reads it."""


def disable_directives(parsed: Parsed) -> Iterator[DisableDirective]:
    for text, scope in directives(parsed):
        yield from orders_in(text, scope, _COMMENT)


def ignored_calls(parsed: Parsed, names: Sequence[str]) -> Iterator[tuple[Span, str]]:
    """Matched as `languages/js/helpers/ignore-calls.mjs` does. A call's `await` and its semicolon belong to it."""
    patterns = {name: call_pattern(name) for name in names}
    for call in (each for each in parsed.root.walk() if each.kind in CALLS):
        callee = _dotted(call["callee"])
        if name := next((name for name, pattern in patterns.items() if pattern.search(callee)), ""):
            while call.parent.kind in _AROUND_A_CALL:
                call = call.parent
            yield call.span, name


def _dotted(node: Syntax) -> str:
    """A part that has no name, such as `this` or a call, is empty."""
    parts = []
    while node.kind in MEMBERS:
        parts.append("" if node.has("[") else key_of(node, "property") or "")
        node = node["object"]
    return ".".join([node.value if node.kind == "Identifier" else "", *reversed(parts)])
