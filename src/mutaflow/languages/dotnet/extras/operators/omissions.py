"""Heuristics that leave something out."""

from collections.abc import Iterator

from mutaflow.languages.dotnet.extras.operators.code import TypedMember, inner, is_discarded, method_name, outer
from mutaflow.languages.dotnet.syntax.names import arguments
from mutaflow.model.text import Span
from mutaflow.syntax.tree import Syntax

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
