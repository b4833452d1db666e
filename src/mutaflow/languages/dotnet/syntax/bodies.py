"""Where a statement can go first in each C# function."""

from collections.abc import Iterator, Sequence

from mutaflow.languages.dotnet.syntax.names import attributes, declared_type, last_name
from mutaflow.syntax.disable_comments import is_disabled
from mutaflow.syntax.hashing import Directive
from mutaflow.syntax.outline import Body, Draft
from mutaflow.syntax.tree import Syntax

_GETTERS = ("PropertyDeclaration", "IndexerDeclaration")
_WITH_RESULT = (*_GETTERS, "GetAccessorDeclaration", "ConversionOperatorDeclaration")
_WITH_RESULT_TYPE = ("MethodDeclaration", "OperatorDeclaration")


def bodies(drafts: Sequence[Draft], directives: Sequence[Directive]) -> list[Body]:
    found = []
    for index, draft in enumerate(drafts):
        for function in _members_and_accessors(draft):
            body = function.first("Block", "ArrowExpressionClause")
            if not body.children or not _is_mutated(function):
                continue
            if is_disabled(directives, body.start):
                continue
            if body.kind == "Block":
                found.append(_block(index, body))
            else:
                found.append(_arrow(index, function, body))
    return found


def _members_and_accessors(draft: Draft) -> Iterator[Syntax]:
    for part in draft.parts:
        yield part
        yield from part.first("AccessorList").children


def _is_mutated(function: Syntax) -> bool:
    holders = (function, *function.ancestors())
    is_excluded = any("ExcludeFromCodeCoverage" in attributes(holder) for holder in holders)
    return function.kind.endswith("Declaration") and not is_excluded


def _block(index: int, block: Syntax) -> Body:
    inside = block.start + 1
    return Body(index, block.span, inside, inside, inside)


def _arrow(index: int, function: Syntax, clause: Syntax) -> Body:
    """An expression body becomes a block."""
    value, arrow = clause.children[0], clause.tokens[0]
    opening, closing = ("{ get { ", " } }") if function.kind in _GETTERS else ("{ ", " }")
    middle = " return " if _has_result(function) and value.kind != "ThrowExpression" else " "
    return Body(index, value.span, clause.start, arrow.end, function.end, opening, middle, closing)


def _has_result(function: Syntax) -> bool:
    if function.kind not in _WITH_RESULT_TYPE:
        return function.kind in _WITH_RESULT
    result = declared_type(function)
    if function.has("async"):
        task = result.children[-1] if result.kind == "QualifiedName" else result
        return task.kind == "GenericName"
    return bool(last_name(result)) or not result.has("void")
