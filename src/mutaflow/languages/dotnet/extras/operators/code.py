"""A member as the heuristics see it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from mutaflow.extras.protocol import Extra
from mutaflow.languages.dotnet.extras.facts import Facts, NodeFacts
from mutaflow.languages.dotnet.extras.source import Member
from mutaflow.languages.dotnet.syntax.names import attributes, identifier
from mutaflow.model.text import Span
from mutaflow.syntax.tree import ABSENT, Syntax

Operator = Callable[[Syntax, "TypedMember"], Iterator[str]]
"""Gives the replacements for one node."""

_TABLES = ("ArrayInitializerExpression", "CollectionInitializerExpression", "CollectionExpression")
_LONGEST_TABLE = 8
_LABELS = ("CaseSwitchLabel", "ConstantPattern", "RelationalPattern", "GotoCaseStatement")


@dataclass(frozen=True)
class TypedMember:
    member: Member
    facts: Facts
    is_advanced: bool
    """Whether Stryker makes the mutants of its level Advanced."""

    def __getitem__(self, node: Syntax) -> NodeFacts:
        return self.facts.get(node, NodeFacts())

    def text(self, node: Syntax) -> str:
        return self.member.source.flat(node.span)

    def edited(self, node: Syntax, *edits: tuple[Span, str]) -> str:
        return self.member.source.edited(node, *edits)

    def without(self, holder: Syntax, item: Syntax) -> str:
        """A list's text, less one item and its comma."""
        items, index = item.parent.children, item.parent.children.index(item)
        if item is not items[-1]:
            cut = Span(item.start, items[index + 1].start)
        else:
            cut = Span(items[index - 1].end, item.end) if index else Span(item.start, item.parent.tokens[-1].start)
        return self.edited(holder, (cut, ""))

    def extras(self, operators: Mapping[str, Operator]) -> list[Extra]:
        top = self.member.nodes[0]
        # A test can rightly ask no more of a hash code than that equal values have the same.
        if identifier(top) == "GetHashCode" or any(map(_is_excluded, (top, *top.ancestors()))):
            return []
        found: dict[tuple[Span, str], str] = {}
        for node in (each for part in self.member.nodes for each in part.walk(self._passed_over)):
            for name, operator in operators.items():
                for replacement in operator(node, self):
                    found.setdefault((node.span, replacement), name)
        return [Extra(self.member.source.file, span, replacement, name) for (span, replacement), name in found.items()]

    @cached_property
    def _passed_over(self) -> set[Syntax]:
        """Of a long table, the first and the last entry stand for all."""
        nodes = list(self.member.walk())
        tables = [each.children for each in nodes if each.kind in _TABLES and len(each.children) > _LONGEST_TABLE]
        fixed = (each for each in nodes if each.kind in ("AttributeList", "Parameter") or _is_nameof(each))
        return {*fixed, *filter(_is_excluded, nodes), *(entry for table in tables for entry in table[1:-1])}


def inner(node: Syntax) -> Syntax:
    while node.kind == "ParenthesizedExpression":
        node = node.children[0]
    return node


def outer(node: Syntax) -> Syntax:
    while node.parent.kind == "ParenthesizedExpression":
        node = node.parent
    return node


def is_a_label(node: Syntax) -> bool:
    return outer(node).parent.kind in _LABELS


def method_name(call: Syntax) -> Syntax:
    """The `Name` of `receiver.Name(...)` or `?.Name(...)`."""
    callee = call.first("SimpleMemberAccessExpression", "MemberBindingExpression")
    return callee.children[-1] if call.kind == "InvocationExpression" and callee else ABSENT


def is_discarded(node: Syntax) -> bool:
    """Whether it is a whole statement."""
    while node.parent.kind == "ConditionalAccessExpression" and node is node.parent.children[-1]:
        node = node.parent
    return node.parent.kind == "ExpressionStatement"


def _is_excluded(node: Syntax) -> bool:
    return "ExcludeFromCodeCoverage" in attributes(node)


def _is_nameof(node: Syntax) -> bool:
    return node.kind == "InvocationExpression" and identifier(node.children[0]) == "nameof"
