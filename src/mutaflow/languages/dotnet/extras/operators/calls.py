"""Heuristics that call the wrong method, or the right one wrongly."""

from collections.abc import Iterator, Mapping

from mutaflow.languages.dotnet.extras.operators.code import TypedMember, inner, is_discarded, method_name, outer
from mutaflow.languages.dotnet.syntax.names import arguments, last_name
from mutaflow.model.text import Span
from mutaflow.syntax.tree import Syntax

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
