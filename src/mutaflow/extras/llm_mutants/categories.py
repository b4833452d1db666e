"""The category of an LLM mutant, such as `LlmNumber`, which is its mutator's name in reports.

It follows from what differs between the two trees, and the model has no say in it. It is part of
the mutant's id in a baseline.
"""

from collections.abc import Sequence
from itertools import pairwise

from mutaflow.extras.llm_mutants.code import CHAIN_LINKS, Code, Kind, path_to_difference, shapes
from mutaflow.model.mutants import LLM_PREFIX

_NAMES = (
    *("Comparison", "Arithmetic", "Logical", "Nullish", "Negate", "Await", "Ternary", "Method"),
    *("Argument", "Property", "Identifier", "Number", "String", "Constant", "Statement", "Other"),
)
CATEGORIES = tuple(LLM_PREFIX + name for name in _NAMES)

_COMPARISONS = ("==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "instanceof", "is")
_ARITHMETIC = ("+", "-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>", ">>>")
_BY_OPERATOR = {
    **dict.fromkeys(_COMPARISONS, "Comparison"),
    **dict.fromkeys((*_ARITHMETIC, *(f"{sign}=" for sign in _ARITHMETIC)), "Arithmetic"),
    **dict.fromkeys(("+x", "-x", "~x", "^x", "++x", "--x", "x++", "x--"), "Arithmetic"),
    **dict.fromkeys(("&&", "||", "&&=", "||="), "Logical"),
    **dict.fromkeys(("??", "??="), "Nullish"),
    "!x": "Negate",
    "await x": "Await",
    "=": "Statement",
}
_LITERALS = {Kind.NUMBER: "Number", Kind.STRING: "String", Kind.CONSTANT: "Constant"}
_BY_KIND = {
    **_LITERALS,
    **dict.fromkeys((Kind.MEMBER, Kind.INDEX, Kind.PROPERTY), "Property"),
    **dict.fromkeys((Kind.STATEMENT, Kind.SCOPE, Kind.DECLARATION), "Statement"),
    Kind.NAME: "Identifier",
    Kind.CALL: "Method",
    Kind.LIST: "Argument",
    Kind.TERNARY: "Ternary",
}
_BY_SYNTAX = {
    **dict.fromkeys(("TemplateLiteral", "InterpolatedStringExpression"), "String"),
    **dict.fromkeys(("ObjectProperty", "SpreadElement", "Argument"), "Argument"),
    **dict.fromkeys(("RelationalPattern", "NotPattern"), "Comparison"),
    **dict.fromkeys(("AndPattern", "OrPattern"), "Logical"),
}
_VAGUENESS = {"Identifier": 1, "Statement": 2, "Other": 3}
"""Where the old node and the new suggest different names, the less vague one wins."""


def category(old: Code, new: Code) -> str:
    name, path = _name_and_path(old, new)
    if name in ("Identifier", "Property") and _leads_to_a_callee(path):
        return "LlmMethod"
    is_a_key = len(path) > 1 and path[-1].kind is Kind.PROPERTY and path[-2].kind is not Kind.MEMBER
    return "LlmArgument" if is_a_key else LLM_PREFIX + name


def _name_and_path(old: Code, new: Code) -> tuple[str, list[Code]]:
    """The name of a difference, and the old nodes from the top down to it."""
    path = []
    pairs = path_to_difference(old, new)
    for before, after in pairs:
        path.append(before)
        if name := _name_of_wrapper(before, after) or _name_of_wrapper(after, before):
            return name, path
    return _name_of_difference(*pairs[-1]), path


def _name_of_wrapper(outer: Code, inner: Code) -> str:
    """The name of what `outer` puts around `inner`. It is empty if `inner` is no operand of it."""
    operands = list(outer.parts)
    if outer.kind is Kind.CALL:  # its receiver and its arguments count too
        operands += [operand for part in outer.parts for operand in part.parts]
    return _name_of(outer) if inner.shape in shapes(operands) else ""


def _name_of_difference(old: Code, new: Code) -> str:
    if old.is_statement or new.is_statement:
        return "Statement"
    if old.kind is new.kind is Kind.LIST:
        return "Argument"
    if new.kind in _LITERALS:
        return _LITERALS[new.kind]
    if _null_checks(old) != _null_checks(new):
        return "Nullish"
    if Kind.TERNARY in (old.kind, new.kind):
        return "Ternary"
    return min(_name_of(new), _name_of(old), key=lambda name: _VAGUENESS.get(name, 0))


def _name_of(code: Code) -> str:
    if code.kind is Kind.OPERATOR:
        return _BY_OPERATOR.get(code.label, "Other")
    return _BY_KIND.get(code.kind) or _BY_SYNTAX.get(code.syntax.kind, "Other")


def _null_checks(code: Code) -> tuple[int, int]:
    """How many `??` and how many `?.` a node holds."""
    labels = code.labels(Kind.OPERATOR, *CHAIN_LINKS)
    return labels.count("??") + labels.count("??="), labels.count("?.")


def _leads_to_a_callee(path: Sequence[Code]) -> bool:
    """Whether a path ends in what is called, or in its receiver."""
    for parent, part in reversed(list(pairwise(path))):
        if parent.kind is not Kind.MEMBER:
            return parent.kind is Kind.CALL and part is parent.parts[0]
    return False
