"""The heuristic operators for C#.

An operator is a function that gives the replacements for one node. It sees the compiler's facts,
so that it can match `List.Add` and not any `Add`, and can avoid what would not compile. The table
of operators is at the end. A name and a replacement's text are part of a mutant's id in a baseline.
"""

import struct
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import Extra
from mutaflow.languages.dotnet.extras.binder import (
    FactsByNode,
    Member,
    NodeFacts,
    TextEdit,
    cached_by_member,
    files_of,
    started_binder,
)
from mutaflow.languages.dotnet.syntax.names import arguments, attributes, identifier, last_name
from mutaflow.model.text import Span
from mutaflow.syntax.tree import ABSENT, Syntax
from mutaflow.system.run import Run

_MEMBER_ACCESS = "SimpleMemberAccessExpression"
_TABLES = ("ArrayInitializerExpression", "CollectionInitializerExpression", "CollectionExpression")
_LONGEST_TABLE = 8
_LABELS = ("CaseSwitchLabel", "ConstantPattern", "RelationalPattern", "GotoCaseStatement")


@dataclass(frozen=True)
class TypedMember:
    """A member as the operators see it. `member[node]` gives the facts of a node."""

    member: Member
    facts: FactsByNode
    is_advanced: bool
    """Whether Stryker makes the mutants of its level Advanced, which we then need not."""

    def __getitem__(self, node: Syntax) -> NodeFacts:
        return self.facts.get(node, NodeFacts())

    def text(self, node: Syntax) -> str:
        return self.member.file.flat(node.span)

    def edited(self, node: Syntax, *edits: TextEdit) -> str:
        return self.member.file.edited(node, *edits)

    def without(self, node: Syntax, item: Syntax) -> str:
        """A node's text, less one item of a list in it and that item's comma."""
        items = item.parent.children
        index = items.index(item)
        if item is not items[-1]:
            cut = Span(item.start, items[index + 1].start)
        elif index > 0:
            cut = Span(items[index - 1].end, item.end)
        else:
            cut = Span(item.start, item.parent.tokens[-1].start)
        return self.edited(node, (cut, ""))


Operator = Callable[[Syntax, TypedMember], Iterator[str]]


def find_heuristics(
    run: Run,
    model: TargetModel,
    files: Sequence[str],
    operators: Collection[str],
) -> list[Extra]:
    chosen = {name: operator for name, operator in _OPERATORS.items() if name in operators}
    sources = files_of(run, model, files if chosen else ())
    members = [member for source in sources.values() for member in source.members]
    is_advanced = model.engine.level(run, model.target) in ("Advanced", "Complete")
    extras: list[Extra] = []
    for member, facts in _facts_of(run, model, members).items():
        extras += _extras_in(TypedMember(member, facts, is_advanced), chosen)
    return extras


def _facts_of(run: Run, model: TargetModel, members: Sequence[Member]) -> dict[Member, FactsByNode]:
    """The compiler's facts of each member. The cache holds them as a row for each node."""

    def find(missing: Sequence[Member]) -> dict[Member, object]:
        with started_binder(run, model) as binder:
            bound = binder.bind_members(missing)
        return {member: list(map(bound[member].facts.get, member.walk())) for member in bound}

    facts: dict[Member, FactsByNode] = {}
    for member, rows in cached_by_member(run, model, "facts", dict.fromkeys(members), find).items():
        pairs = zip(member.walk(), rows, strict=True)
        facts[member] = {node: NodeFacts(*row) for node, row in pairs if row}
    return facts


def _extras_in(code: TypedMember, operators: Mapping[str, Operator]) -> list[Extra]:
    """A member's extras. If two operators make the same one, it gets the first one's name."""
    member = code.member
    declaration = member.nodes[0]
    if any(map(_is_excluded_from_coverage, (declaration, *declaration.ancestors()))):
        return []
    if identifier(declaration) == "GetHashCode":
        return []  # a test can rightly ask no more than that equal values have equal hash codes

    skipped = _skipped_nodes(member)
    names: dict[TextEdit, str] = {}
    for node in (node for top in member.nodes for node in top.walk(skipped)):
        for name, operator in operators.items():
            for replacement in operator(node, code):
                names.setdefault((node.span, replacement), name)
    return [Extra(member.file.path, span, new, name) for (span, new), name in names.items()]


def _skipped_nodes(member: Member) -> set[Syntax]:
    """The nodes in which no extra is made."""
    skipped = set()
    for node in member.walk():
        is_constant = node.kind in ("AttributeList", "Parameter") or _is_nameof(node)
        if is_constant or _is_excluded_from_coverage(node):
            skipped.add(node)
        if node.kind in _TABLES and len(node.children) > _LONGEST_TABLE:
            skipped.update(node.children[1:-1])  # the first entry and the last stand for all
    return skipped


def _is_excluded_from_coverage(node: Syntax) -> bool:
    return "ExcludeFromCodeCoverage" in attributes(node)


def _is_nameof(node: Syntax) -> bool:
    return node.kind == "InvocationExpression" and identifier(node.children[0]) == "nameof"


def _inner(node: Syntax) -> Syntax:
    """A node without the parentheses that it consists of."""
    while node.kind == "ParenthesizedExpression":
        node = node.children[0]
    return node


def _outer(node: Syntax) -> Syntax:
    """A node with the parentheses that are around it."""
    while node.parent.kind == "ParenthesizedExpression":
        node = node.parent
    return node


def _is_a_label(node: Syntax) -> bool:
    """Whether a node is the constant of a `case` or a pattern."""
    return _outer(node).parent.kind in _LABELS


def _is_discarded(node: Syntax) -> bool:
    """Whether an expression is a whole statement, so that its value goes unused."""
    while node.parent.kind == "ConditionalAccessExpression" and node is node.parent.children[-1]:
        node = node.parent
    return node.parent.kind == "ExpressionStatement"


def _method_name(call: Syntax) -> Syntax:
    """The `Name` of `receiver.Name(...)` or of `?.Name(...)`. It is ABSENT for any other node."""
    callee = call.first(_MEMBER_ACCESS, "MemberBindingExpression")
    return callee.children[-1] if call.kind == "InvocationExpression" and callee else ABSENT


def _declaring_type(facts: NodeFacts) -> str:
    return facts.name.rpartition(".")[0]


# Operators that put a wrong value in the place of a literal or a named constant

_RANGES = {
    "byte": range(2**8),
    "ushort": range(2**16),
    "char": range(2**16),
    "uint": range(2**32),
    "ulong": range(2**64),
    "nuint": range(2**64),
    "sbyte": range(-(2**7), 2**7),
    "short": range(-(2**15), 2**15),
    "int": range(-(2**31), 2**31),
    "long": range(-(2**63), 2**63),
}
_REALS = ("float", "double", "decimal")
_DIVISIONS = (
    *("DivideExpression", "DivideAssignmentExpression"),
    *("ModuloExpression", "ModuloAssignmentExpression"),
)
_TIGHT_PLACES = (_MEMBER_ACCESS, "CastExpression", "UnaryMinusExpression", "SubtractExpression")
"""The nodes in which a negative number needs parentheses."""
_LOOSE_PLACES = (
    *("Argument", "EqualsValueClause", "ReturnStatement"),
    *("ArrowExpressionClause", "ParenthesizedExpression"),
)
"""The nodes in which a sum needs none."""
_ARRAY_CREATIONS = ("ArrayCreationExpression", "StackAllocArrayCreationExpression")
_LIBRARIES = ("System.", "Microsoft.")
_LIBRARY_ENUMS = (
    *("System.DayOfWeek", "System.DateTimeKind"),
    *("System.MidpointRounding", "System.StringSplitOptions"),
)
_COMPARISONS = ("Ordinal", "InvariantCulture", "CurrentCulture")
_OTHER_CASE = {
    **{name: f"{name}IgnoreCase" for name in _COMPARISONS},
    **{f"{name}IgnoreCase": name for name in _COMPARISONS},
}


def _number_literal_value(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`5` becomes `6`, `4` and `0`, as far as those differ and compile."""
    facts = code[node]
    if node.kind != "NumericLiteralExpression" or not facts.value:
        return
    if "as-enum" in facts.traits or _counts_array_items(node):
        return
    value = Decimal(facts.value)
    others = [value + 1, value - 1]
    # In a pattern, the compiler refuses a range that is empty or that an earlier one holds.
    if _outer(node).parent.kind != "RelationalPattern":
        others.append(Decimal(0))

    taken = {_as_stored(value, facts.type), *_labels_of_its_switch(node, code)}
    for other in others:
        stored = _as_stored(other, facts.type)
        if stored not in taken and _fits(node, code, other):
            taken.add(stored)
            literal = _spelt_like(other, code.text(node), facts.type)
            yield f"({literal})" if other < 0 and node.parent.kind in _TIGHT_PLACES else literal


def _char_literal_value(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`'a'` becomes `'b'`."""
    if node.kind != "CharacterLiteralExpression" or not code[node].value:
        return
    other = (int(code[node].value) + 1) % 2**16
    if other not in _labels_of_its_switch(node, code):
        needs_no_escape = 32 <= other < 127 and chr(other) not in "'\\"
        yield f"'{chr(other)}'" if needs_no_escape else f"'\\u{other:04x}'"


def _named_constant_value(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`Limit` becomes `Limit + 1` at each use. Nothing can be injected into its declaration."""
    facts = code[node]
    is_own_constant = "const" in facts.traits and not facts.name.startswith(_LIBRARIES)
    is_a_number = facts.type in (*_RANGES, *_REALS) and facts.type != "char"
    if not is_own_constant or not is_a_number or not _is_a_whole_name(node):
        return
    if not _is_a_label(node) and not _counts_array_items(node):
        plus_one = f"{code.text(node)} + 1"
        yield plus_one if node.parent.kind in _LOOSE_PLACES else f"({plus_one})"


def _enum_member_swap(node: Syntax, code: TypedMember) -> Iterator[str]:
    """A member of an enum becomes the next one. Most of the libraries' enums are left alone."""
    facts = code[node]
    if node.kind != _MEMBER_ACCESS or not facts.next_in_enum or _is_a_label(node):
        return
    if not facts.name.startswith(_LIBRARIES) or _declaring_type(facts) in _LIBRARY_ENUMS:
        yield code.edited(node, (node.children[-1].span, facts.next_in_enum))


def _string_comparison_swap(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`Ordinal` becomes `OrdinalIgnoreCase`, and the other way round."""
    if node.kind != _MEMBER_ACCESS or last_name(node) not in _OTHER_CASE or _is_a_label(node):
        return
    if _declaring_type(code[node]) in ("System.StringComparison", "System.StringComparer"):
        yield code.edited(node, (node.children[-1].span, _OTHER_CASE[last_name(node)]))


def _is_a_whole_name(node: Syntax) -> bool:
    """Whether a node is `a` or `a.b`, and not just the `b` of that."""
    is_last_part = node.parent.kind == _MEMBER_ACCESS and node is node.parent.children[-1]
    return node.kind in ("IdentifierName", _MEMBER_ACCESS) and not is_last_part


def _counts_array_items(node: Syntax) -> bool:
    """Whether a node is the size of an array whose items are given too."""
    rank = _outer(node).parent
    creation = rank.parent.parent
    is_a_size = rank.kind == "ArrayRankSpecifier" and creation.kind in _ARRAY_CREATIONS
    return is_a_size and bool(creation.first("ArrayInitializerExpression"))


def _labels_of_its_switch(node: Syntax, code: TypedMember) -> set[Decimal]:
    """If a node labels a case, the values of all labels in that switch. None may occur twice."""
    if _outer(node).parent.kind not in ("CaseSwitchLabel", "ConstantPattern"):
        return set()
    for ancestor in node.ancestors():
        if ancestor.kind in ("SwitchStatement", "SwitchExpression"):
            kinds = ("NumericLiteralExpression", "CharacterLiteralExpression")
            labels = [inner for inner in ancestor.walk() if inner.kind in kinds and _is_a_label(inner)]
            return {Decimal(code[label].value) for label in labels if code[label].value}
    return set()


def _fits(node: Syntax, code: TypedMember, value: Decimal) -> bool:
    """Whether the compiler takes this constant in the place of a node."""
    whole = _outer(node)
    parent = whole.parent
    types = [code[node].type, code[whole].converted]
    if parent.kind == "CastExpression":
        types.append(code[parent].type)
    for name in (type_.removesuffix("?") for type_ in types):
        if name in _RANGES and int(value) not in _RANGES[name]:
            return False
    if value == 0 and parent.kind in _DIVISIONS and whole is parent.children[-1]:
        return code[whole].converted in ("float", "double")
    return value >= 0 or parent.kind != "ArrayRankSpecifier"


def _as_stored(value: Decimal, type_: str) -> Decimal:
    """A value as its type rounds it. Adding one to a large `float` changes nothing."""
    if type_ == "float":
        return Decimal(struct.unpack("f", struct.pack("f", value))[0])
    return Decimal(float(value)) if type_ == "double" else value


def _spelt_like(value: Decimal, literal: str, type_: str) -> str:
    """A value, spelt in the base of another literal and with its suffix."""
    prefix = literal[:2].lower()
    if prefix in ("0x", "0b"):
        suffix = literal[len(literal.rstrip("uUlL")) :]
        sign = "-" if value < 0 else ""
        digits = format(abs(int(value)), "X" if prefix == "0x" else "b")
        return sign + prefix + digits + suffix
    suffix = literal[len(literal.rstrip("uUlLfFdDmM")) :]
    digits = f"{value:f}"
    would_be_whole = type_ == "double" and not suffix and "." not in digits
    return digits + (".0" if would_be_whole else suffix)


# Operators that call the wrong method, or the right one wrongly

_CALLS = ("InvocationExpression", "ObjectCreationExpression", "ImplicitObjectCreationExpression")
_SYMMETRIC_METHODS = (
    *("Equals", "ReferenceEquals", "SequenceEqual", "Min", "Max"),
    *("Combine", "WhenAll", "WhenAny"),
)
_NOT_SYMMETRIC = ("System.IO.Path.Combine",)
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
_OTHER_AWAITED = {f"{_TASK}.WhenAll": "WhenAny", f"{_TASK}.WhenAny": "WhenAll"}
_OTHER_BLOCKING = {f"{_TASK}.WaitAll": "WaitAny", f"{_TASK}.WaitAny": "WaitAll"}
_STRING_SEARCHES = ("Contains", "StartsWith", "EndsWith")
_NEXT_UNIT = {
    "Days": "Hours",
    "Hours": "Minutes",
    "Minutes": "Seconds",
    "Seconds": "Milliseconds",
    "Milliseconds": "Seconds",
}
_OTHER_UNIT = {
    **{
        f"System.{type_}.{verb}{unit}": f"{verb}{other}"
        for type_, verb in (("DateTime", "Add"), ("DateTimeOffset", "Add"), ("TimeSpan", "From"))
        for unit, other in _NEXT_UNIT.items()
    },
    **{f"System.TimeSpan.Total{unit}": unit for unit in _NEXT_UNIT},
}
_CANCELLATION_TOKEN = "System.Threading.CancellationToken"


def _call_argument_tweak(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`F(a, b)` becomes `F(b, a)`. Each argument is swapped with the next one of its type."""
    name = code[node].name
    is_symmetric = name.rpartition(".")[2] in _SYMMETRIC_METHODS and name not in _NOT_SYMMETRIC
    if node.kind not in _CALLS or is_symmetric:
        return
    values = [value for value in arguments(node) if code[value].converted]
    for index, first in enumerate(values):
        passed_as = _passed_as(first, code)
        alike = (value for value in values[index + 1 :] if _passed_as(value, code) == passed_as)
        second = next(alike, None)
        if second and code.text(_inner(first)) != code.text(_inner(second)):
            edits = (first.span, code.text(second)), (second.span, code.text(first))
            yield code.edited(node, *edits)


def _array_method_swap(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`list.Add(a)` becomes `list.Insert(0, a)` and back. Other collections get a like slip."""
    method, values = _method_name(node), arguments(node)
    if not method or any(value.parent.first("NameColon") for value in values):
        return
    yield from _renamed(node, code, _OTHER_END)

    receiver_type = code[method.parent.children[0]].type.removeprefix("global::").partition("<")[0]
    if receiver_type not in _LISTS and _declaring_type(code[node]) not in _LISTS:
        return
    name = last_name(method)
    if name in _AT_THE_FRONT and len(values) == 1:
        before_the_item = Span(values[0].start, values[0].start)
        yield code.edited(node, (method.span, _AT_THE_FRONT[name]), (before_the_item, "0, "))
    elif name in _AT_THE_BACK and len(values) == 2 and code.text(values[0]) == "0":
        index = Span(values[0].start, values[1].start)
        yield code.edited(node, (method.span, _AT_THE_BACK[name]), (index, ""))


def _promise_combinator_swap(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`WhenAll` becomes `WhenAny` and back, as `WaitAll` does. Their results must go unused."""
    values = arguments(node)
    if not _method_name(node) or not values:
        return
    if len(values) == 1 and _is_one_task(code[values[0]].type):
        return
    waiter = _outer(node).parent
    if last_name(waiter) == "ConfigureAwait":
        waiter = _outer(waiter.parent).parent
    if _is_discarded(node):
        yield from _renamed(node, code, _OTHER_BLOCKING)
    elif _is_await_without_result(waiter, code):
        yield from _renamed(node, code, _OTHER_AWAITED)


def _string_method_arg_swap(node: Syntax, code: TypedMember) -> Iterator[str]:
    """Each of `Contains`, `StartsWith` and `EndsWith` becomes the other two."""
    type_, _, name = code[node].name.rpartition(".")
    method = _method_name(node)
    if not method or type_ != "System.String" or name not in _STRING_SEARCHES:
        return
    parameters = [code[value].converted for value in arguments(node)]
    if len(parameters) != 1 and parameters != ["string", "global::System.StringComparison"]:
        return  # the other two lack this overload
    for other in _STRING_SEARCHES:
        is_built_in = code.is_advanced and "Contains" not in (name, other)
        if other != name and not is_built_in:
            yield code.edited(node, (method.span, other))


def _time_unit_swap(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`AddDays` becomes `AddHours`, and `TotalDays` becomes `Days`."""
    facts = code[node]
    if len(arguments(node)) == 1:
        yield from _renamed(node, code, _OTHER_UNIT)
    elif node.kind == _MEMBER_ACCESS and "property" in facts.traits and facts.name in _OTHER_UNIT:
        yield code.edited(node, (node.children[-1].span, _OTHER_UNIT[facts.name]))


def _cancellation_token_drop(node: Syntax, code: TypedMember) -> Iterator[str]:
    """A token that is passed on becomes `CancellationToken.None`."""
    is_passed = node.parent.kind == "Argument" and not node.parent.has("ref", "out", "in")
    if not is_passed or code[node].type != f"global::{_CANCELLATION_TOKEN}":
        return
    if last_name(node) != "None" and not node.kind.startswith(("Default", "Declaration")):
        yield f"{_CANCELLATION_TOKEN}.None"


def _passed_as(value: Syntax, code: TypedMember) -> tuple[str, list[str]]:
    """An argument's type, and its `ref`, `out` or `in`."""
    return code[value].converted, [token.value for token in value.parent.tokens]


def _is_one_task(type_: str) -> bool:
    return type_.startswith(f"global::{_TASK}") and not type_.endswith("[]")


def _is_await_without_result(node: Syntax, code: TypedMember) -> bool:
    return node.kind == "AwaitExpression" and (_is_discarded(node) or code[node].type == "void")


def _renamed(call: Syntax, code: TypedMember, new_names: Mapping[str, str]) -> Iterator[str]:
    """A call with another method's name, if the table has one for its full name."""
    method, full_name = _method_name(call), code[call].name
    if method and full_name in new_names:
        yield code.edited(call, (method.tokens[0].span, new_names[full_name]))


# Operators that leave something out

_STRING_CLEANERS = (
    *("Trim", "TrimStart", "TrimEnd", "Normalize", "Replace"),
    *("ToLower", "ToUpper", "ToLowerInvariant", "ToUpperInvariant"),
)
_REFINING_THE_RECEIVER = (
    *(f"System.String.{name}" for name in _STRING_CLEANERS),
    *(f"System.Linq.Enumerable.{name}" for name in ("Where", "Distinct", "DistinctBy")),
    *(f"System.Linq.Queryable.{name}" for name in ("Where", "Distinct", "DistinctBy")),
    "System.DateTime.ToUniversalTime",
    "System.DateTimeOffset.ToUniversalTime",
)
_REFINING_THE_ARGUMENT = (
    *(
        f"System.{type_}.{name}"
        for type_ in ("Math", "MathF", "Decimal")
        for name in ("Abs", "Round", "Truncate", "Clamp")
    ),
    "System.Uri.EscapeDataString",
    "System.Net.WebUtility.HtmlEncode",
    "System.Text.RegularExpressions.Regex.Escape",
)
_PRIMARY = ("IdentifierName", _MEMBER_ACCESS, "InvocationExpression", "ElementAccessExpression")
_WHOLE_NUMBERS = ("byte", "short", "int", "uint", "long", "ulong")
_WIDER_TYPES = {"DivideExpression": _REALS, "MultiplyExpression": ("long", "ulong")}
_LOOPS = (
    *("ForStatement", "ForEachStatement", "ForEachVariableStatement"),
    *("WhileStatement", "DoStatement"),
)


def _await_drop(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`await Save()` becomes `Save()`. Where the result is used, the compiler would notice."""
    if _is_await_without_result(node, code):
        task = _inner(node.children[0])
        yield code.text(task) if task.kind == "InvocationExpression" else f"_ = {code.text(task)}"


def _spread_operand_drop(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`[..a, b]` becomes `[b]`. Stryker's level Advanced empties a collection itself."""
    if node.kind == "CollectionExpression" and not (code.is_advanced and len(node.children) == 1):
        yield from (code.without(node, spread) for spread in node.all("SpreadElement"))


def _initializer_member_drop(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`new A { X = 1, Y = 2 }` loses one member.

    Stryker empties an object's initialiser as a whole, and leaves a `with` alone.
    """
    initializer = node.first("ObjectInitializerExpression", "WithInitializerExpression")
    assignments = initializer.all("SimpleAssignmentExpression")
    sets_several = node.kind.endswith("ObjectCreationExpression") and len(assignments) > 1
    if sets_several or node.kind == "WithExpression":
        for assignment in assignments:
            if "required" not in code[assignment.children[0]].traits:
                yield code.without(node, assignment)


def _assignment_drop(node: Syntax, code: TypedMember) -> Iterator[str]:
    """An assignment to a field, a property or an element is removed.

    Stryker removes other statements itself, and empties a block that holds only this one.
    """
    assignment = node.first("SimpleAssignmentExpression")
    if node.kind != "ExpressionStatement" or not assignment or node.parent.children == [node]:
        return
    target = assignment.children[0]
    is_a_member = "field" in code[target].traits or "property" in code[target].traits
    if not is_a_member and target.kind != "ElementAccessExpression":
        return
    if not any(map(_sets_a_variable, node.walk())):
        yield ";"


def _null_conditional_drop(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`a?.B` becomes `a.B`, where that changes no type that matters."""
    if node.kind != "ConditionalAccessExpression":
        return
    if "reference" not in code[node.children[0]].traits:
        return
    keeps_its_type = "reference" in code[node].traits or _is_discarded(node)
    is_compared = _outer(node).parent.kind in ("EqualsExpression", "NotEqualsExpression")
    if keeps_its_type or is_compared:
        yield code.edited(node, (node.tokens[0].span, ""))


def _method_call_drop(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`text.Trim()` becomes `text`, and `Math.Abs(a)` becomes `a`."""
    method = _method_name(node)
    if not method or _is_discarded(node):
        return
    name, receiver, values = code[node].name, method.parent.children[0], arguments(node)
    is_on_a_value = receiver is not method and "namedtype" not in code[receiver].traits
    if name in _REFINING_THE_RECEIVER and is_on_a_value:
        yield code.text(receiver)
    elif name in _REFINING_THE_ARGUMENT and values and not values[0].parent.first("NameColon"):
        argument = code.text(values[0])
        yield argument if values[0].kind in _PRIMARY else f"({argument})"


def _widening_cast_drop(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`(double)a / b` becomes `a / b`, which loses its fraction. A product then overflows."""
    operation = _outer(node).parent
    if node.kind != "CastExpression" or operation.kind not in _WIDER_TYPES:
        return
    wider = _WIDER_TYPES[operation.kind]
    value = node.children[-1]
    other = next(operand for operand in operation.children if operand is not _outer(node))
    operand_types = code[value].type, code[other].type
    are_narrow = all(type_ in _WHOLE_NUMBERS and type_ not in wider for type_ in operand_types)
    if are_narrow and code[node].type in wider:
        yield code.edited(node, (Span(node.start, value.start), ""))


def _continue_to_break(node: Syntax, code: TypedMember) -> Iterator[str]:
    """`continue` becomes `break`, unless that would only leave a `switch`."""
    if node.kind != "ContinueStatement":
        return
    kinds = (ancestor.kind for ancestor in node.ancestors())
    left_by_break = next((kind for kind in kinds if kind in (*_LOOPS, "SwitchStatement")), "")
    if left_by_break in _LOOPS:
        yield "break;"


def _sets_a_variable(node: Syntax) -> bool:
    return node.kind == "SingleVariableDesignation" or node.has("out")


_OPERATORS: Mapping[str, Operator] = {
    # These seven have the names of JavaScript's.
    "NumberLiteralValue": _number_literal_value,
    "CallArgumentTweak": _call_argument_tweak,
    "AwaitDrop": _await_drop,
    "SpreadOperandDrop": _spread_operand_drop,
    "ArrayMethodSwap": _array_method_swap,
    "PromiseCombinatorSwap": _promise_combinator_swap,
    "StringMethodArgSwap": _string_method_arg_swap,
    # These are C#'s own.
    "CharLiteralValue": _char_literal_value,
    "NamedConstantValue": _named_constant_value,
    "EnumMemberSwap": _enum_member_swap,
    "StringComparisonSwap": _string_comparison_swap,
    "TimeUnitSwap": _time_unit_swap,
    "CancellationTokenDrop": _cancellation_token_drop,
    "AssignmentDrop": _assignment_drop,
    "InitializerMemberDrop": _initializer_member_drop,
    "NullConditionalDrop": _null_conditional_drop,
    "MethodCallDrop": _method_call_drop,
    "WideningCastDrop": _widening_cast_drop,
    "ContinueToBreak": _continue_to_break,
}
OPERATORS = tuple(_OPERATORS)
