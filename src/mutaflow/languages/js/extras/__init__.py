"""Extras for JavaScript and TypeScript. This module is an `ExtrasLanguage`.

It finds what the user has switched off, and takes the rest from `heuristics` and `injection`.
"""

import re
from collections.abc import Iterator, Sequence

from mutaflow.extras.disabling import call_pattern
from mutaflow.languages.js.extras.heuristics import OPERATORS, find_heuristics
from mutaflow.languages.js.extras.injection import inject, parse
from mutaflow.languages.js.frameworks import IN_SOURCE_TEST
from mutaflow.languages.js.syntax.directives import directives
from mutaflow.languages.js.syntax.names import CALLS, MEMBERS, key_of
from mutaflow.model.text import Span
from mutaflow.syntax.disable_comments import STRYKER_JS, DisableDirective
from mutaflow.syntax.tree import Parsed, Syntax

__all__ = ["OPERATORS", "disable_directives", "find_heuristics", "ignored_calls", "inject", "parse"]

_AROUND_A_CALL = ("AwaitExpression", "ExpressionStatement", "ParenthesizedExpression")
_ASKS_FOR_VITEST = re.compile(r"([^|]*&&\s*)?import\.meta\??\.vitest(\s*!==?\s*(null|undefined))?(\s*&&[^|]*)?")


def disable_directives(parsed: Parsed) -> list[DisableDirective]:
    return STRYKER_JS.read(directives(parsed))


def ignored_calls(parsed: Parsed, names: Sequence[str]) -> Iterator[tuple[Span, str]]:
    """The calls that a target's `ignore_calls` names, as helpers/ignore-calls.mjs matches them.

    A call's `await` and its semicolon belong to it. An in-source test counts as such a call.
    """
    patterns = {name: call_pattern(name) for name in names}
    for node in parsed.root.walk():
        if node.kind == "IfStatement" and _ASKS_FOR_VITEST.fullmatch(parsed.text.cut(node["test"].span)):
            yield node["consequent"].span, IN_SOURCE_TEST
        if node.kind not in CALLS:
            continue
        callee = _dotted_name(node["callee"])
        matching = (name for name, pattern in patterns.items() if pattern.search(callee))
        if name := next(matching, ""):
            whole = node
            while whole.parent.kind in _AROUND_A_CALL:
                whole = whole.parent
            yield whole.span, name


def _dotted_name(node: Syntax) -> str:
    """A callee like `a.b.c`. A part that has no name, such as `this` or a call, is empty."""
    parts = []
    while node.kind in MEMBERS:
        parts.append("" if node.has("[") else key_of(node, "property") or "")
        node = node["object"]
    parts.append(node.value if node.kind == "Identifier" else "")
    return ".".join(reversed(parts))
