"""The heuristic operators for JavaScript and TypeScript.

An operator is a function that gives the replacements for one node. They have the names that
@hughescr/stryker-llm-mutator gave them. A name and a replacement's text are part of a mutant's
id in a baseline.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from math import isfinite

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import Extra
from mutaflow.languages.js.extras.injection import is_never_mutated, trees_of
from mutaflow.languages.js.syntax.names import CLASSES, FUNCTIONS, bound, targets
from mutaflow.model.events import Warned
from mutaflow.model.text import Span, Text, counted
from mutaflow.syntax.tree import Syntax
from mutaflow.system.run import Run

_OTHER_ARRAY_METHOD = {"push": "unshift", "unshift": "push"}
_OTHER_COMBINATORS = {
    "all": ("allSettled", "race"),
    "allSettled": ("all",),
    "race": ("all",),
    "any": ("all",),
}
_STRING_SEARCHES = ("includes", "startsWith", "endsWith")


def find_heuristics(
    run: Run,
    model: TargetModel,
    files: Sequence[str],
    operators: Collection[str],
) -> list[Extra]:
    roots = trees_of(run, model, files)
    if unread := [file for file in files if not roots[file]]:
        sources = f"{counted(len(unread), 'source')} with markup or a syntax error"
        run.emit(Warned(f"no extras are made in {sources}, such as {unread[0]}", model.target.name))
    extras: list[Extra] = []
    for file in files:
        extras += dict.fromkeys(_extras_in(file, model.text(file), roots[file], operators))
    return extras


def _extras_in(file: str, text: Text, root: Syntax, operators: Collection[str]) -> Iterator[Extra]:
    chosen = {name: operator for name, operator in _OPERATORS.items() if name in operators}
    never_mutated = set(filter(is_never_mutated, root.walk()))
    for node in root.walk(never_mutated):
        for name, operator in chosen.items():
            for replacement in operator(node, text):
                yield Extra(file, node.span, replacement, name)


# The operators


def _number_literal_value(node: Syntax, text: Text) -> Iterator[str]:
    """`5` becomes `6`, `4` and `0`."""
    if node.kind != "NumericLiteral":
        return
    value = _value_of(text.cut(node.span))
    for other in (value + 1, value - 1, 0.0):
        if other != value and isfinite(other):
            yield str(int(other)) if other.is_integer() else repr(other)


def _call_argument_tweak(node: Syntax, text: Text) -> Iterator[str]:
    """`s.slice(a, b)` becomes `s.slice(b, a)`."""
    arguments = node.each("arguments")
    if _method_name(node) != "slice" or len(arguments) != 2:
        return
    if node.first("SpreadElement") or _is_empty_literal(_receiver(node)):
        return
    first, second = arguments
    if _spelling(_inner(first)) != _spelling(_inner(second)):
        edges = [node.start, *first.span, *second.span, node.end]
        before, first_text, between, second_text, after = text.split(edges)
        yield before + second_text + between + first_text + after


def _await_drop(node: Syntax, text: Text) -> Iterator[str]:
    """`await save()` becomes `save()`."""
    if node.kind == "AwaitExpression":
        yield text.cut(node["argument"].span)


def _spread_operand_drop(node: Syntax, text: Text) -> Iterator[str]:
    """`{...a, b}` becomes `{b}`."""
    if node.kind != "ObjectExpression":
        return
    members = node.children
    for index, member in enumerate(members):
        if member.kind != "SpreadElement":
            continue
        if index + 1 < len(members):
            yield _edited(text, node, Span(member.start, members[index + 1].start), "")
        elif index > 0:
            yield _edited(text, node, Span(members[index - 1].end, member.end), "")
        else:
            yield "{}"


def _array_method_swap(node: Syntax, text: Text) -> Iterator[str]:
    """`push` becomes `unshift`, and the other way round."""
    other = _OTHER_ARRAY_METHOD.get(_method_name(node))
    if other and node["arguments"] and not _is_empty_literal(_receiver(node)):
        yield _renamed(text, node, other)


def _promise_combinator_swap(node: Syntax, text: Text) -> Iterator[str]:
    """`await Promise.all(a);` becomes `await Promise.race(a);`, where the result goes unused."""
    name = _method_name(node)
    if name not in _OTHER_COMBINATORS or not _is_the_global_promise(_receiver(node)):
        return
    awaited = _outer(node).parent
    if awaited.kind != "AwaitExpression" or _outer(awaited).parent.kind != "ExpressionStatement":
        return
    if len(node.each("arguments")) != 1 or node.first("SpreadElement"):
        return
    count = _known_length(_inner(node["arguments"]))
    if name == "all" and count == 0:
        return
    for other in _OTHER_COMBINATORS[name]:
        is_equivalent = count == 1 and {name, other} == {"all", "race"}
        if not is_equivalent:
            yield _renamed(text, node, other)


def _string_method_arg_swap(node: Syntax, text: Text) -> Iterator[str]:
    """Each of `includes`, `startsWith` and `endsWith` becomes the other two."""
    name = _method_name(node)
    if name in _STRING_SEARCHES:
        yield from (_renamed(text, node, other) for other in _STRING_SEARCHES if other != name)


_OPERATORS: Mapping[str, Callable[[Syntax, Text], Iterator[str]]] = {
    "NumberLiteralValue": _number_literal_value,
    "CallArgumentTweak": _call_argument_tweak,
    "AwaitDrop": _await_drop,
    "SpreadOperandDrop": _spread_operand_drop,
    "ArrayMethodSwap": _array_method_swap,
    "PromiseCombinatorSwap": _promise_combinator_swap,
    "StringMethodArgSwap": _string_method_arg_swap,
}
OPERATORS = tuple(_OPERATORS)


# Reading and editing nodes


def _value_of(literal: str) -> float:
    digits = literal.replace("_", "").lower()
    if digits.startswith(("0x", "0o", "0b")):
        return float(Decimal(int(digits, 0)))  # a huge one becomes infinity, and raises nothing
    is_legacy_octal = digits.startswith("0") and set(digits) <= set("01234567")
    return float(int(digits, 8) if is_legacy_octal else digits)


def _method_name(call: Syntax) -> str:
    """The `name` of a plain `receiver.name(...)`. It is empty for any other node."""
    if call.kind != "CallExpression":
        return ""
    callee = _inner(call["callee"])
    is_plain = callee.kind == "MemberExpression" and not callee.has("[")
    return callee["property"].value if is_plain else ""


def _receiver(call: Syntax) -> Syntax:
    return _inner(_inner(call["callee"])["object"])


def _is_empty_literal(node: Syntax) -> bool:
    """Whether a node is `[]` or `""`."""
    is_literal = node.kind in ("ArrayExpression", "StringLiteral")
    return is_literal and not node.children and not node.value


def _known_length(node: Syntax) -> int | None:
    """The number of items in an array literal that spreads nothing, or else None."""
    if node.kind != "ArrayExpression" or node.first("SpreadElement"):
        return None
    return len(node.children)


def _is_the_global_promise(node: Syntax) -> bool:
    if node.kind != "Identifier" or node.value != "Promise":
        return False
    return not any("Promise" in _names_declared_in(scope) for scope in node.ancestors())


def _names_declared_in(scope: Syntax) -> Iterator[str]:
    for parameter in (*scope.each("params"), scope["param"]):
        yield from (name.value for name in targets(parameter))
    for child in scope.children:
        statement = child["declaration"] or child  # it may be exported
        if statement.kind == "ImportDeclaration":
            yield from (specifier["local"].value for specifier in statement.each("specifiers"))
        elif statement.kind in ("VariableDeclaration", *FUNCTIONS, *CLASSES):
            yield from bound(statement)


def _spelling(root: Syntax) -> list[tuple[str, list[str]]]:
    """A node's kinds and tokens, which are equal for two nodes that differ only in layout."""
    return [(node.kind, [token.value for token in node.tokens]) for node in root.walk()]


def _inner(node: Syntax) -> Syntax:
    """A node without the parentheses that it consists of."""
    while node.kind == "ParenthesizedExpression":
        node = node["expression"]
    return node


def _outer(node: Syntax) -> Syntax:
    """A node with the parentheses that are around it."""
    while node.parent.kind == "ParenthesizedExpression":
        node = node.parent
    return node


def _renamed(text: Text, call: Syntax, name: str) -> str:
    """A call's text with another method's name."""
    return _edited(text, call, _inner(call["callee"])["property"].span, name)


def _edited(text: Text, node: Syntax, part: Span, new: str) -> str:
    """A node's text with one part replaced."""
    return text.cut(Span(node.start, part.start)) + new + text.cut(Span(part.end, node.end))
