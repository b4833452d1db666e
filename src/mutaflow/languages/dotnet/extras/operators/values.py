"""Heuristics that put a wrong value in the place of a literal or a named constant."""

import struct
from collections.abc import Iterator
from decimal import Decimal

from mutaflow.languages.dotnet.extras.operators.code import TypedMember, is_a_label, outer
from mutaflow.languages.dotnet.syntax.names import last_name
from mutaflow.syntax.tree import Syntax

_RANGES = {
    **{name: range(2**bits) for name, bits in (("byte", 8), ("ushort", 16), ("char", 16), ("uint", 32))},
    **{name: range(-(2**bits), 2**bits) for name, bits in (("sbyte", 7), ("short", 15), ("int", 31), ("long", 63))},
    **dict.fromkeys(("ulong", "nuint"), range(2**64)),
}
_REALS = ("float", "double", "decimal")
_DIVISIONS = ("DivideExpression", "ModuloExpression", "DivideAssignmentExpression", "ModuloAssignmentExpression")
_TIGHT = ("SimpleMemberAccessExpression", "CastExpression", "UnaryMinusExpression", "SubtractExpression")
_LOOSE = ("Argument", "EqualsValueClause", "ReturnStatement", "ArrowExpressionClause", "ParenthesizedExpression")
_SIZED = ("ArrayCreationExpression", "StackAllocArrayCreationExpression")
_LIBRARIES = ("System.", "Microsoft.")
_LIBRARY_ENUMS = ("System.DayOfWeek", "System.DateTimeKind", "System.MidpointRounding", "System.StringSplitOptions")
_CASES = {each: f"{each}IgnoreCase" for each in ("Ordinal", "InvariantCulture", "CurrentCulture")}
_OTHER_CASE = _CASES | {ignoring: plain for plain, ignoring in _CASES.items()}


def number(node: Syntax, code: TypedMember) -> Iterator[str]:
    fact = code[node]
    if node.kind != "NumericLiteralExpression" or not fact.value or "as-enum" in fact.traits or _counts_items(node):
        return
    value = Decimal(fact.value)
    taken = {_as_stored(value, fact.type), *_other_labels(node, code)}
    # The compiler refuses a range that is empty, or that an earlier one holds.
    zero = [] if outer(node).parent.kind == "RelationalPattern" else [Decimal(0)]
    for other in (value + 1, value - 1, *zero):
        if _as_stored(other, fact.type) not in taken and _fits(node, code, other):
            taken.add(_as_stored(other, fact.type))
            spelt = _spelt(other, code.text(node), fact.type)
            yield f"({spelt})" if other < 0 and node.parent.kind in _TIGHT else spelt


def character(node: Syntax, code: TypedMember) -> Iterator[str]:
    if node.kind == "CharacterLiteralExpression" and code[node].value:
        other = (int(code[node].value) + 1) % 2**16
        if other not in _other_labels(node, code):
            yield f"'{chr(other)}'" if 32 <= other < 127 and chr(other) not in "'\\" else f"'\\u{other:04x}'"


def named_constant(node: Syntax, code: TypedMember) -> Iterator[str]:
    """At each use, because no carrier can stand in its declaration."""
    fact = code[node]
    is_ours = "const" in fact.traits and not fact.name.startswith(_LIBRARIES)
    is_a_number = fact.type in (*_RANGES, *_REALS) and fact.type != "char"
    if is_ours and is_a_number and _is_a_whole_name(node) and not is_a_label(node) and not _counts_items(node):
        yield f"{code.text(node)} + 1" if node.parent.kind in _LOOSE else f"({code.text(node)} + 1)"


def enum_member(node: Syntax, code: TypedMember) -> Iterator[str]:
    fact = code[node]
    is_chosen = not fact.name.startswith(_LIBRARIES) or fact.name.rpartition(".")[0] in _LIBRARY_ENUMS
    if node.kind == "SimpleMemberAccessExpression" and fact.next_in_enum and is_chosen and not is_a_label(node):
        yield code.edited(node, (node.children[-1].span, fact.next_in_enum))


def string_comparison(node: Syntax, code: TypedMember) -> Iterator[str]:
    holder = code[node].name.rpartition(".")[0]
    is_one = node.kind == "SimpleMemberAccessExpression" and last_name(node) in _OTHER_CASE
    if is_one and holder in ("System.StringComparison", "System.StringComparer") and not is_a_label(node):
        yield code.edited(node, (node.children[-1].span, _OTHER_CASE[last_name(node)]))


def _is_a_whole_name(node: Syntax) -> bool:
    is_a_part = node.parent.kind == "SimpleMemberAccessExpression" and node is node.parent.children[-1]
    return node.kind in ("IdentifierName", "SimpleMemberAccessExpression") and not is_a_part


def _counts_items(node: Syntax) -> bool:
    """Whether it is the size of an array whose items are given too."""
    creation = outer(node).parent.parent.parent
    is_a_size = outer(node).parent.kind == "ArrayRankSpecifier" and creation.kind in _SIZED
    return is_a_size and bool(creation.first("ArrayInitializerExpression"))


def _other_labels(node: Syntax, code: TypedMember) -> set[Decimal]:
    switches = (each for each in node.ancestors() if each.kind in ("SwitchStatement", "SwitchExpression"))
    switch = next(switches, None) if outer(node).parent.kind in ("CaseSwitchLabel", "ConstantPattern") else None
    labels = [each for each in switch.walk() if is_a_label(each)] if switch else []
    literals = (each for each in labels if each.kind in ("NumericLiteralExpression", "CharacterLiteralExpression"))
    return {Decimal(code[each].value) for each in literals if code[each].value}


def _fits(node: Syntax, code: TypedMember, value: Decimal) -> bool:
    """Whether the compiler takes that constant here."""
    whole = outer(node)
    holder = whole.parent
    types = [code[node].type, code[whole].converted, code[holder].type if holder.kind == "CastExpression" else ""]
    if any(int(value) not in _RANGES[name] for each in types if (name := each.removesuffix("?")) in _RANGES):
        return False
    if holder.kind in _DIVISIONS and whole is holder.children[-1] and value == 0:
        return code[whole].converted in ("float", "double")
    return value >= 0 or holder.kind != "ArrayRankSpecifier"


def _as_stored(value: Decimal, type_: str) -> Decimal:
    """Adding one to a large `float` changes nothing."""
    if type_ == "float":
        return Decimal(struct.unpack("f", struct.pack("f", value))[0])
    return Decimal(float(value)) if type_ == "double" else value


def _spelt(value: Decimal, literal: str, type_: str) -> str:
    """In the literal's base, with its suffix."""
    base = literal[:2].lower() if literal[:2].lower() in ("0x", "0b") else ""
    suffix = literal[len(literal.rstrip("uUlL" if base else "uUlLfFdDmM")) :]
    if base:
        return f"{'-' * (value < 0)}{base}{abs(int(value)):{'X' if base == '0x' else 'b'}}{suffix}"
    digits = f"{value:f}"
    return digits + (".0" if type_ == "double" and not suffix and "." not in digits else suffix)
