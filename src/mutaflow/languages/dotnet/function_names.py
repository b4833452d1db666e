"""The functions of a C# file, with the names that a person would give its routes and callbacks.

These names are for reports alone. No id rests on them.
"""

from collections.abc import Iterator, Sequence

from mutaflow.languages.dotnet.syntax.names import DOTTED, arguments, identifier, last_name, strings
from mutaflow.model.program import Function
from mutaflow.syntax.labels import callback, route
from mutaflow.syntax.tree import ABSENT, Syntax

_LAMBDAS = ("SimpleLambdaExpression", "ParenthesizedLambdaExpression", "AnonymousMethodExpression")
_VERBS = {f"Map{verb}": verb for verb in ("Get", "Post", "Put", "Patch", "Delete")}
_CALL = "InvocationExpression"


def functions(root: Syntax) -> Iterator[Function]:
    nodes = list(root.walk())
    variables = [node for node in nodes if node.kind == "VariableDeclarator"]
    for node in nodes:
        if node.kind in _LAMBDAS:
            if found := _lambda(node, variables):
                yield found
        elif node.kind == "LocalFunctionStatement":
            if body := node.first("Block", "ArrowExpressionClause"):
                yield Function(*body.span, identifier(node))
        elif node.kind.endswith("Declaration") and (body := node.first("Block")):
            yield Function(*body.span)


def _lambda(node: Syntax, variables: Sequence[Syntax]) -> Function | None:
    """It is None for a small one, as that of `Where`, which is part of the function around it."""
    body, holder = node.children[-1], node.parent
    call = holder.parent.parent if holder.kind == "Argument" else ABSENT
    if name := _route_of(call, variables):
        return Function(*body.span, name, stands_alone=True)
    subject = _first_string(call)
    if subject is None and body.kind != "Block":
        return None
    if call:
        return Function(*body.span, callback(_method_of(call) or "a constructor's", subject))
    if holder.kind == "AddAssignmentExpression":
        return Function(*body.span, f"{last_name(holder.children[0])} handler".lstrip())
    if holder.kind == "SimpleAssignmentExpression":
        return Function(*body.span, last_name(holder.children[0]) or "a lambda")
    return Function(*body.span, identifier(holder.parent) or "a lambda")


def _method_of(call: Syntax) -> str:
    if not call.children:
        return ""
    callee = call.children[0]
    return last_name(callee.children[0] if callee.kind == "MemberBindingExpression" else callee)


def _first_string(call: Syntax) -> str | None:
    """A call's first argument, if that is a string with no computed part."""
    first = next(iter(arguments(call)), ABSENT)
    return "".join(strings(first)) if first.kind == "StringLiteralExpression" else None


# Routes


def _route_of(call: Syntax, variables: Sequence[Syntax]) -> str:
    """The route of `group.MapPut("/{id}", ...)`, with the prefixes of its groups."""
    verb, path = _VERBS.get(_method_of(call)), _first_string(call)
    if verb is None or path is None:
        return ""
    return route(verb, [*_prefixes(_receiver_of(call), variables), path])


def _prefixes(receiver: Syntax, variables: Sequence[Syntax]) -> list[str]:
    """The paths of the `MapGroup` calls that an expression comes from, the outermost first."""
    prefixes: list[str] = []
    while receiver.kind in (_CALL, "IdentifierName"):
        if receiver.kind != _CALL:
            receiver = _value_of(receiver, variables)
            continue
        if _method_of(receiver) == "MapGroup":
            prefixes.insert(0, _first_string(receiver) or "")
        receiver = _receiver_of(receiver)
    return prefixes


def _receiver_of(call: Syntax) -> Syntax:
    callee = call.children[0]
    return callee.children[0] if callee.kind in DOTTED else ABSENT


def _value_of(name: Syntax, variables: Sequence[Syntax]) -> Syntax:
    """The initial value of the nearest earlier variable of that name that is in scope."""
    around = set(name.ancestors())
    for variable in reversed(variables):
        if variable.end <= name.start and identifier(variable) == identifier(name):
            blocks = (outer for outer in variable.ancestors() if outer.kind == "Block")
            block = next(blocks, ABSENT)
            if not block or block in around:
                return next(iter(variable.first("EqualsValueClause").children), ABSENT)
    return ABSENT
