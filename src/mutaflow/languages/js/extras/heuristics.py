"""The seven heuristics. Each gives the replacements for one node."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from math import isfinite

from mutaflow.languages.js.syntax.names import CLASSES, FUNCTIONS, bound, targets
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax

_ARRAY_METHODS = {"push": ("unshift",), "unshift": ("push",)}
_COMBINATORS = {"all": ("allSettled", "race"), "allSettled": ("all",), "race": ("all",), "any": ("all",)}
_STRING_METHODS = ("includes", "startsWith", "endsWith")


def _number(node: Syntax, text: Text) -> Iterator[str]:
    if node.kind == "NumericLiteral":
        value = _value_of(text.cut(node.span))
        yield from (_spelt(each) for each in (value + 1, value - 1, 0.0) if each != value and isfinite(each))


def _slice_arguments(node: Syntax, text: Text) -> Iterator[str]:
    arguments = node.each("arguments")
    if _method(node) != "slice" or len(arguments) != 2 or node.first("SpreadElement") or _is_empty(_receiver(node)):
        return
    first, second = arguments
    if _shape(_inner(first)) != _shape(_inner(second)):
        before, one, between, other, after = text.split([node.start, *first.span, *second.span, node.end])
        yield before + other + between + one + after


def _await(node: Syntax, text: Text) -> Iterator[str]:
    if node.kind == "AwaitExpression":
        yield text.cut(node["argument"].span)


def _spread(node: Syntax, text: Text) -> Iterator[str]:
    members = node.children if node.kind == "ObjectExpression" else []
    for index, member in enumerate(members):
        if member.kind != "SpreadElement":
            continue
        if index + 1 < len(members):
            yield _with(text, node, Span(member.start, members[index + 1].start), "")
        else:
            yield _with(text, node, Span(members[index - 1].end, member.end), "") if index else "{}"


def _array_method(node: Syntax, text: Text) -> Iterator[str]:
    if _method(node) in _ARRAY_METHODS and node["arguments"] and not _is_empty(_receiver(node)):
        yield from (_renamed(text, node, other) for other in _ARRAY_METHODS[_method(node)])


def _combinator(node: Syntax, text: Text) -> Iterator[str]:
    name = _method(node)
    if name not in _COMBINATORS or (_receiver(node).kind, _receiver(node).value) != ("Identifier", "Promise"):
        return
    awaited = _outer(node).parent
    is_a_statement = awaited.kind == "AwaitExpression" and _outer(awaited).parent.kind == "ExpressionStatement"
    if not is_a_statement or len(node.each("arguments")) != 1 or node.first("SpreadElement"):
        return
    argument = _inner(node["arguments"])
    size = len(argument.children) if argument.kind == "ArrayExpression" and not argument.first("SpreadElement") else -1
    if (name, size) != ("all", 0) and not any("Promise" in _declared_in(scope) for scope in node.ancestors()):
        others = (other for other in _COMBINATORS[name] if size != 1 or {name, other} != {"all", "race"})
        yield from (_renamed(text, node, other) for other in others)


def _string_method(node: Syntax, text: Text) -> Iterator[str]:
    if _method(node) in _STRING_METHODS:
        yield from (_renamed(text, node, other) for other in _STRING_METHODS if other != _method(node))


OPERATORS: Mapping[str, Callable[[Syntax, Text], Iterator[str]]] = {
    "NumberLiteralValue": _number,
    "CallArgumentTweak": _slice_arguments,
    "AwaitDrop": _await,
    "SpreadOperandDrop": _spread,
    "ArrayMethodSwap": _array_method,
    "PromiseCombinatorSwap": _combinator,
    "StringMethodArgSwap": _string_method,
}


def _value_of(literal: str) -> float:
    digits = literal.replace("_", "").lower()
    if digits.startswith(("0x", "0o", "0b")):
        return float(Decimal(int(digits, 0)))
    is_old_octal = digits.startswith("0") and set(digits) <= set("01234567")
    return float(int(digits, 8) if is_old_octal else digits)


def _spelt(value: float) -> str:
    return str(int(value)) if value.is_integer() else repr(value)


def _method(call: Syntax) -> str:
    """The `name` of a plain `receiver.name(...)`."""
    if call.kind != "CallExpression":
        return ""
    callee = _inner(call["callee"])
    return callee["property"].value if callee.kind == "MemberExpression" and not callee.has("[") else ""


def _receiver(call: Syntax) -> Syntax:
    return _inner(_inner(call["callee"])["object"])


def _is_empty(node: Syntax) -> bool:
    return node.kind in ("ArrayExpression", "StringLiteral") and not node.children and not node.value


def _renamed(text: Text, call: Syntax, name: str) -> str:
    return _with(text, call, _inner(call["callee"])["property"].span, name)


def _with(text: Text, node: Syntax, part: Span, new: str) -> str:
    return text.cut(Span(node.start, part.start)) + new + text.cut(Span(part.end, node.end))


def _inner(node: Syntax) -> Syntax:
    while node.kind == "ParenthesizedExpression":
        node = node["expression"]
    return node


def _outer(node: Syntax) -> Syntax:
    while node.parent.kind == "ParenthesizedExpression":
        node = node.parent
    return node


def _shape(node: Syntax) -> list[tuple[str, list[str]]]:
    return [(each.kind, [token.value for token in each.tokens]) for each in node.walk()]


def _declared_in(scope: Syntax) -> Iterator[str]:
    yield from (name.value for each in (*scope.each("params"), scope["param"]) for name in targets(each))
    for statement in (each["declaration"] or each for each in scope.children):
        if statement.kind == "ImportDeclaration":
            yield from (each["local"].value for each in statement.each("specifiers"))
        elif statement.kind in ("VariableDeclaration", *FUNCTIONS, *CLASSES):
            yield from bound(statement)
