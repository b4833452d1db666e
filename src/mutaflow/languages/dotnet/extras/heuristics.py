"""A member as the heuristics see it."""

import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from mutaflow.extras.protocol import Extra
from mutaflow.languages.dotnet.extras.binder import Facts, Member, NodeFacts
from mutaflow.languages.dotnet.syntax.names import arguments, attributes, identifier, last_name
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


# Heuristics that put a wrong value in the place of a literal or a named constant.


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


# Heuristics that call the wrong method, or the right one wrongly.


_CALLS = ("InvocationExpression", "ObjectCreationExpression", "ImplicitObjectCreationExpression")
_SYMMETRIC = ("Equals", "ReferenceEquals", "SequenceEqual", "Min", "Max", "Combine", "WhenAll", "WhenAny")
_SYMMETRIC_BUT = ("System.IO.Path.Combine",)
_GENERIC = "System.Collections.Generic"
_LISTS = (f"{_GENERIC}.List", f"{_GENERIC}.IList", "System.Collections.ObjectModel.Collection")
_AT_THE_FRONT = {"Add": "Insert", "AddRange": "InsertRange"}
_AT_THE_BACK = {front: back for back, front in _AT_THE_FRONT.items()}
_OTHER_END = {
    f"{_GENERIC}.LinkedList.AddFirst": "AddLast",
    f"{_GENERIC}.LinkedList.AddLast": "AddFirst",
    f"{_GENERIC}.Stack.Pop": "Peek",
    f"{_GENERIC}.Queue.Dequeue": "Peek",
}
_TASK = "System.Threading.Tasks.Task"
_AWAITED = {f"{_TASK}.WhenAll": "WhenAny", f"{_TASK}.WhenAny": "WhenAll"}
_BLOCKING = {f"{_TASK}.WaitAll": "WaitAny", f"{_TASK}.WaitAny": "WaitAll"}
_SEARCHES = ("Contains", "StartsWith", "EndsWith")
_UNITS = {"Days": "Hours", "Hours": "Minutes", "Minutes": "Seconds", "Seconds": "Milliseconds"}
_OTHER_UNIT = {
    **{
        f"System.{holder}.{verb}{unit}": f"{verb}{other}"
        for holder, verb in (("DateTime", "Add"), ("DateTimeOffset", "Add"), ("TimeSpan", "From"))
        for unit, other in (_UNITS | {"Milliseconds": "Seconds"}).items()
    },
    **{f"System.TimeSpan.Total{unit}": unit for unit in (*_UNITS, "Milliseconds")},
}
_TOKEN = "global::System.Threading.CancellationToken"


def swapped_arguments(node: Syntax, code: TypedMember) -> Iterator[str]:
    """Each argument with the next one of its type."""
    name = code[node].name
    if node.kind not in _CALLS or (name.rpartition(".")[2] in _SYMMETRIC and name not in _SYMMETRIC_BUT):
        return
    values = [each for each in arguments(node) if code[each].converted]
    for index, first in enumerate(values):
        alike = (each for each in values[index + 1 :] if _passed_as(each, code) == _passed_as(first, code))
        if (second := next(alike, None)) and code.text(inner(first)) != code.text(inner(second)):
            yield code.edited(node, (first.span, code.text(second)), (second.span, code.text(first)))


def other_end(node: Syntax, code: TypedMember) -> Iterator[str]:
    name, values = method_name(node), arguments(node)
    if not name or any(each.parent.first("NameColon") for each in values):
        return
    yield from _renamed(node, code, _OTHER_END)
    receiver = code[name.parent.children[0]].type.removeprefix("global::").partition("<")[0]
    if receiver not in _LISTS and code[node].name.rpartition(".")[0] not in _LISTS:
        return
    if last_name(name) in _AT_THE_FRONT and len(values) == 1:
        at = Span(values[0].start, values[0].start)
        yield code.edited(node, (name.span, _AT_THE_FRONT[last_name(name)]), (at, "0, "))
    elif last_name(name) in _AT_THE_BACK and len(values) == 2 and code.text(values[0]) == "0":
        yield code.edited(
            node, (name.span, _AT_THE_BACK[last_name(name)]), (Span(values[0].start, values[1].start), "")
        )


def combinator(node: Syntax, code: TypedMember) -> Iterator[str]:
    """Only where the result goes unused, since the two have different ones."""
    values = arguments(node)
    if not method_name(node) or not values or (len(values) == 1 and _is_one_task(code[values[0]].type)):
        return
    waiter = outer(node).parent
    waiter = outer(waiter.parent).parent if last_name(waiter) == "ConfigureAwait" else waiter
    if is_discarded(node):
        yield from _renamed(node, code, _BLOCKING)
    elif waiter.kind == "AwaitExpression" and (is_discarded(waiter) or code[waiter].type == "void"):
        yield from _renamed(node, code, _AWAITED)


def string_search(node: Syntax, code: TypedMember) -> Iterator[str]:
    holder, _, name = code[node].name.rpartition(".")
    types = [code[each].converted for each in arguments(node)]
    is_shared = len(types) == 1 or types == ["string", "global::System.StringComparison"]
    if method_name(node) and holder == "System.String" and name in _SEARCHES and is_shared:
        others = [each for each in _SEARCHES if each != name and ("Contains" in (name, each) or not code.is_advanced)]
        yield from (code.edited(node, (method_name(node).span, each)) for each in others)


def time_unit(node: Syntax, code: TypedMember) -> Iterator[str]:
    fact = code[node]
    if len(arguments(node)) == 1:
        yield from _renamed(node, code, _OTHER_UNIT)
    elif node.kind == "SimpleMemberAccessExpression" and "property" in fact.traits and fact.name in _OTHER_UNIT:
        yield code.edited(node, (node.children[-1].span, _OTHER_UNIT[fact.name]))


def cancellation(node: Syntax, code: TypedMember) -> Iterator[str]:
    is_passed = node.parent.kind == "Argument" and not node.parent.has("ref", "out", "in")
    is_none = last_name(node) == "None" or node.kind.startswith("Default")
    if is_passed and code[node].type == _TOKEN and not is_none and not node.kind.startswith("Declaration"):
        yield f"{_TOKEN.removeprefix('global::')}.None"


def _passed_as(value: Syntax, code: TypedMember) -> tuple[str, list[str]]:
    return code[value].converted, [token.value for token in value.parent.tokens]


def _is_one_task(type_: str) -> bool:
    return type_.startswith(f"global::{_TASK}") and not type_.endswith("[]")


def _renamed(call: Syntax, code: TypedMember, others: Mapping[str, str]) -> Iterator[str]:
    if method_name(call) and code[call].name in others:
        yield code.edited(call, (method_name(call).tokens[0].span, others[code[call].name]))


# Heuristics that leave something out.


_CLEANING = ("Trim", "TrimStart", "TrimEnd", "ToLower", "ToUpper", "ToLowerInvariant", "ToUpperInvariant")
_ON_THE_RECEIVER = (
    *(f"System.String.{name}" for name in (*_CLEANING, "Normalize", "Replace")),
    *(
        f"System.Linq.{kind}.{name}"
        for kind in ("Enumerable", "Queryable")
        for name in ("Where", "Distinct", "DistinctBy")
    ),
    *(f"System.{holder}.ToUniversalTime" for holder in ("DateTime", "DateTimeOffset")),
)
_ON_THE_ARGUMENT = (
    *(
        f"System.{holder}.{name}"
        for holder in ("Math", "MathF", "Decimal")
        for name in ("Abs", "Round", "Truncate", "Clamp")
    ),
    *("System.Uri.EscapeDataString", "System.Net.WebUtility.HtmlEncode", "System.Text.RegularExpressions.Regex.Escape"),
)
_PRIMARY = ("IdentifierName", "SimpleMemberAccessExpression", "InvocationExpression", "ElementAccessExpression")
_WHOLE_NUMBERS = ("byte", "short", "int", "uint", "long", "ulong")
_LOOPS = ("ForStatement", "ForEachStatement", "ForEachVariableStatement", "WhileStatement", "DoStatement")


def await_(node: Syntax, code: TypedMember) -> Iterator[str]:
    """Only where the result goes unused: elsewhere the compiler notices."""
    if node.kind == "AwaitExpression" and (is_discarded(node) or code[node].type == "void"):
        task = inner(node.children[0])
        yield code.text(task) if task.kind == "InvocationExpression" else f"_ = {code.text(task)}"


def spread(node: Syntax, code: TypedMember) -> Iterator[str]:
    """Stryker's level Advanced empties every collection."""
    if node.kind == "CollectionExpression" and not (code.is_advanced and len(node.children) == 1):
        yield from (code.without(node, each) for each in node.all("SpreadElement"))


def initialised_member(node: Syntax, code: TypedMember) -> Iterator[str]:
    """Stryker empties an object's initialiser as a whole, and leaves a `with` alone."""
    members = node.first("ObjectInitializerExpression", "WithInitializerExpression").all("SimpleAssignmentExpression")
    if node.kind == "WithExpression" or (node.kind.endswith("ObjectCreationExpression") and len(members) > 1):
        yield from (code.without(node, each) for each in members if "required" not in code[each.children[0]].traits)


def assignment(node: Syntax, code: TypedMember) -> Iterator[str]:
    """Stryker removes any other statement, and empties a block that holds only this one."""
    assigned = node.first("SimpleAssignmentExpression")
    if node.kind != "ExpressionStatement" or not assigned or node.parent.children == [node]:
        return
    target = assigned.children[0]
    is_state = target.kind == "ElementAccessExpression" or {"field", "property"} & set(code[target].traits)
    if is_state and not any(each.kind == "SingleVariableDesignation" or each.has("out") for each in node.walk()):
        yield ";"


def null_check(node: Syntax, code: TypedMember) -> Iterator[str]:
    if node.kind == "ConditionalAccessExpression" and "reference" in code[node.children[0]].traits:
        keeps_its_type = "reference" in code[node].traits or is_discarded(node)
        is_compared = outer(node).parent.kind in ("EqualsExpression", "NotEqualsExpression")
        if keeps_its_type or is_compared:
            yield code.edited(node, (node.tokens[0].span, ""))


def cleaning_call(node: Syntax, code: TypedMember) -> Iterator[str]:
    name = method_name(node)
    if not name or is_discarded(node):
        return
    receiver, values = name.parent.children[0], arguments(node)
    if code[node].name in _ON_THE_RECEIVER and receiver is not name and "namedtype" not in code[receiver].traits:
        yield code.text(receiver)
    elif code[node].name in _ON_THE_ARGUMENT and values and not values[0].parent.first("NameColon"):
        yield code.text(values[0]) if values[0].kind in _PRIMARY else f"({code.text(values[0])})"


def widening_cast(node: Syntax, code: TypedMember) -> Iterator[str]:
    """Without it, a division drops its fraction, and a product overflows."""
    operation = outer(node).parent
    if node.kind != "CastExpression" or operation.kind not in ("DivideExpression", "MultiplyExpression"):
        return
    other = next(each for each in operation.children if each is not outer(node))
    own, others = code[node.children[-1]].type, code[other].type
    widened = ("float", "double", "decimal") if operation.kind == "DivideExpression" else ("long", "ulong")
    if code[node].type in widened and all(each in _WHOLE_NUMBERS and each not in widened for each in (own, others)):
        yield code.edited(node, (Span(node.start, node.children[-1].start), ""))


def rest_of_the_loop(node: Syntax, code: TypedMember) -> Iterator[str]:
    breakable = (each.kind for each in node.ancestors() if each.kind in (*_LOOPS, "SwitchStatement"))
    if node.kind == "ContinueStatement" and next(breakable, "") in _LOOPS:
        yield "break;"


# The heuristics for C#. The first seven have the names of JavaScript's.


__all__ = ["OPERATORS", "Operator"]

OPERATORS: Mapping[str, Operator] = {
    "NumberLiteralValue": number,
    "CallArgumentTweak": swapped_arguments,
    "AwaitDrop": await_,
    "SpreadOperandDrop": spread,
    "ArrayMethodSwap": other_end,
    "PromiseCombinatorSwap": combinator,
    "StringMethodArgSwap": string_search,
    "CharLiteralValue": character,
    "NamedConstantValue": named_constant,
    "EnumMemberSwap": enum_member,
    "StringComparisonSwap": string_comparison,
    "TimeUnitSwap": time_unit,
    "CancellationTokenDrop": cancellation,
    "AssignmentDrop": assignment,
    "InitializerMemberDrop": initialised_member,
    "NullConditionalDrop": null_check,
    "MethodCallDrop": cleaning_call,
    "WideningCastDrop": widening_cast,
    "ContinueToBreak": rest_of_the_loop,
}
