"""Extras for C#. This module is an `ExtrasLanguage`.

It finds what the user has switched off, and takes the rest from `heuristics` and `injection`.
Both ask Roslyn what the code means, through `binder`, and make every decision themselves.
"""

from collections.abc import Iterator, Sequence

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.disabling import call_pattern
from mutaflow.languages.dotnet.extras.heuristics import OPERATORS, find_heuristics
from mutaflow.languages.dotnet.extras.injection import inject
from mutaflow.languages.dotnet.syntax.calls import calls
from mutaflow.languages.dotnet.syntax.directives import directives
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import STRYKER_NET, DisableDirective
from mutaflow.syntax.program import parsed_like
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax

__all__ = ["OPERATORS", "disable_directives", "find_heuristics", "ignored_calls", "inject", "parse"]


def parse(model: TargetModel, texts: Sequence[tuple[str, Text]]) -> list[Syntax]:
    return [ABSENT if tree.error else tree.root for tree in parsed_like(model.program, texts)]


def disable_directives(parsed: Parsed) -> list[DisableDirective]:
    """A file's directives. One that stands in a block ends with that block."""
    blocks = [node.span for node in parsed.root.walk() if node.kind == "Block"]
    found = []
    for directive in STRYKER_NET.read(directives(parsed)):
        start, end = directive.scope
        ends_of_blocks = [block.end for block in blocks if block.start < start < block.end]
        found.append(directive._replace(scope=Span(start, min([end, *ends_of_blocks]))))
    return found


def ignored_calls(parsed: Parsed, names: Sequence[str]) -> Iterator[tuple[Span, str]]:
    """The calls that Stryker.NET's `ignore-methods` names, each with the name that matches it."""
    patterns = {name: call_pattern(name) for name in names if name.strip()}
    for span, callees in calls(parsed.root):
        matching = (name for name, pattern in patterns.items() if any(map(pattern.search, callees)))
        if name := next(matching, ""):
            yield span, name
