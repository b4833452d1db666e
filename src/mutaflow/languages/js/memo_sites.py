"""The places in a module where a value may be kept from one test to the next."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto

from mutaflow.syntax.javascript.names import CALLS, FUNCTIONS, MEMBERS, bare, bound, dotted, key_of, targets
from mutaflow.syntax.javascript.purity import evaluated
from mutaflow.syntax.tree import ABSENT, Syntax

_STORING_OPERATORS = ("=", "??=", "||=")
_STORING_METHODS = ("set", "add", "push")
_MEMOIZERS = re.compile("memo|once|cache|lazy|moize|^mem$", re.IGNORECASE)


class Kind(StrEnum):
    MEMO = auto()
    """A function stores into a variable of the module, or a well-known wrapper does so for it."""
    STORE = auto()
    """A function stores into its object or closure. That is a memo if the module holds on to one."""
    HOLDER = auto()
    """A variable of the module that is made by a call."""


def sites_in(module: Syntax) -> Iterator[tuple[Kind, int]]:
    """Each with its offset."""
    for statement in module.each("body"):
        if statement.kind != "ExpressionStatement" or statement["expression"].kind == "AssignmentExpression":
            for call in (each for each in evaluated(statement) if each.kind in (*CALLS, "NewExpression")):
                wraps = call["arguments"] and _MEMOIZERS.search(dotted(call["callee"]))
                yield Kind.MEMO if wraps else Kind.HOLDER, call.start
    for node in module.walk():
        if (target := _stored_into(node)) and (kind := _kind_of_store(target)):
            yield kind, node.start


def _stored_into(node: Syntax) -> Syntax:
    """The `a` or `this` that `a.b[c] = d` or `a.b.set(c, d)` changes."""
    if node.kind == "AssignmentExpression" and node.value in _STORING_OPERATORS:
        target = node["left"]
    elif node.kind in CALLS and node["callee"].kind in MEMBERS:
        target = node["callee"] if key_of(node["callee"], "property") in _STORING_METHODS else ABSENT
    else:
        return ABSENT
    while (target := bare(target)).kind in MEMBERS:
        target = target["object"]
    return target


def _kind_of_store(target: Syntax) -> Kind | None:
    functions = [each for each in target.ancestors() if each.kind in FUNCTIONS]
    if not functions:
        return None
    if target.kind == "ThisExpression":
        method = next((each for each in functions if each.kind != "ArrowFunctionExpression"), functions[-1])
        if method.has("static") or (
            method is functions[-1] and method.parent.kind != "ClassBody" and _in_object(method)
        ):
            return Kind.MEMO
        return None if key_of(method) == "constructor" else Kind.STORE
    if target.kind != "Identifier":
        return None
    for depth, function in enumerate(functions):
        if target.value in _locals(function):
            return Kind.STORE if depth and not _is_a_callback(functions[depth - 1]) else None
    return Kind.MEMO


def _in_object(method: Syntax) -> bool:
    return method.kind == "ObjectMethod" or method.parent.kind == "ObjectProperty"


def _is_a_callback(function: Syntax) -> bool:
    return function.role == "arguments"


def _locals(function: Syntax) -> set[str]:
    nested = {each for each in function.walk() if each.kind in FUNCTIONS and each is not function}
    declarators = [each for each in function.walk(nested) if each.kind == "VariableDeclarator"]
    parameters = [each.value for parameter in function.each("params") for each in targets(parameter)]
    return {*parameters, *(name for each in declarators for name in bound(each))}
