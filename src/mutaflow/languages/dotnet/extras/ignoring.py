"""What Stryker.NET's comments and its `ignore-methods` switch off. It cannot apply them to carriers itself."""

import re
from collections.abc import Iterator, Sequence

from mutaflow.extras.orders import DisableDirective, call_pattern, orders_in
from mutaflow.languages.dotnet.syntax.calls import calls
from mutaflow.languages.dotnet.syntax.directives import directives
from mutaflow.model.text import Span
from mutaflow.syntax.tree import Parsed

_COMMENT = re.compile(r"\s*Stryker\s*(disable|restore)\s*(?:once)?\s*([^:]*)(?::(.*))?", re.IGNORECASE)
"""As Stryker.NET (5.1) reads it."""


def disable_directives(parsed: Parsed) -> Iterator[DisableDirective]:
    """A comment inside a block says nothing of the code after that block."""
    blocks = [each.span for each in parsed.root.walk() if each.kind == "Block"]
    for text, (start, end) in directives(parsed):
        end = min([end, *(each.end for each in blocks if each.start < start < each.end)])
        yield from orders_in(text, Span(start, end), _COMMENT)


def ignored_calls(parsed: Parsed, names: Sequence[str]) -> Iterator[tuple[Span, str]]:
    """Each with the name that matches it."""
    patterns = {name: call_pattern(name) for name in names if name.strip()}
    for span, callees in calls(parsed.root):
        matching = (name for name, pattern in patterns.items() if any(map(pattern.search, callees)))
        if name := next(matching, ""):
            yield span, name
