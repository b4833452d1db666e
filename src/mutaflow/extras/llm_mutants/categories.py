"""The name of a model's mutant, from what differs between the two trees. The model has no say in it."""

from itertools import pairwise

from mutaflow.extras.llm_mutants.code import Code, Kind, descent, shapes
from mutaflow.model.mutants import LLM_PREFIX

CATEGORIES = tuple(
    LLM_PREFIX + name
    for name in (
        *("Comparison", "Arithmetic", "Logical", "Nullish", "Negate", "Await", "Ternary", "Method"),
        *("Argument", "Property", "Identifier", "Number", "String", "Constant", "Statement", "Other"),
    )
)
_ARITHMETIC = ("+", "-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>", ">>>")
_BY_OPERATOR = {
    **dict.fromkeys(("==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "instanceof", "is"), "Comparison"),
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
_VAGUE = ("Identifier", "Statement", "Other")
"""They give way to what the other side has to say, the last soonest."""


def category(old: Code, new: Code) -> str:
    pairs = descent(old, new)
    depth, name = next(
        ((depth, name) for depth, pair in enumerate(pairs) if (name := _wrapping(*pair) or _wrapping(*pair[::-1]))),
        (len(pairs) - 1, _difference(*pairs[-1])),
    )
    path = [each for each, _ in pairs[: depth + 1]]
    if name in ("Identifier", "Property") and _leads_to_a_callee(path):
        return "LlmMethod"
    is_a_key = len(path) > 1 and path[-1].kind is Kind.PROPERTY and path[-2].kind is not Kind.MEMBER
    return "LlmArgument" if is_a_key else LLM_PREFIX + name


def _wrapping(outer: Code, inner: Code) -> str:
    """The name for what `outer` puts around `inner`, if that is all that it does."""
    operands = list(outer.parts)
    if outer.kind is Kind.CALL:
        operands += [each for part in outer.parts for each in part.parts]
    return _of(outer) if inner.shape in shapes(operands) else ""


def _difference(old: Code, new: Code) -> str:
    if old.is_statement or new.is_statement:
        return "Statement"
    if old.kind is new.kind is Kind.LIST:
        return "Argument"
    if new.kind in _LITERALS:
        return _LITERALS[new.kind]
    if _nullish(old) != _nullish(new):
        return "Nullish"
    if Kind.TERNARY in (old.kind, new.kind):
        return "Ternary"
    return min(_of(new), _of(old), key=lambda name: _VAGUE.index(name) if name in _VAGUE else -1)


def _of(code: Code) -> str:
    if code.kind is Kind.OPERATOR:
        return _BY_OPERATOR.get(code.label, "Other")
    return _BY_KIND.get(code.kind) or _BY_SYNTAX.get(code.syntax.kind, "Other")


def _nullish(code: Code) -> tuple[int, int]:
    labels = code.labels(Kind.OPERATOR, Kind.MEMBER, Kind.INDEX, Kind.CALL)
    return labels.count("??") + labels.count("??="), labels.count("?.")


def _leads_to_a_callee(path: list[Code]) -> bool:
    """Or to its receiver."""
    holder, part = next(
        (pair for pair in reversed(list(pairwise(path))) if pair[0].kind is not Kind.MEMBER), (None, None)
    )
    return holder is not None and holder.kind is Kind.CALL and part is holder.parts[0]
