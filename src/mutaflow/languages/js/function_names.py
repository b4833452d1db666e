"""The functions of a script, with the names that a person would give its routes and callbacks.

These names are for reports alone. No id rests on them.
"""

from collections.abc import Iterator, Mapping

from mutaflow.languages.js.syntax.names import (
    CALLS,
    FUNCTIONS,
    MEMBERS,
    WRAPPERS,
    bare,
    dotted,
    key_of,
    literal,
)
from mutaflow.model.program import Function
from mutaflow.syntax.labels import callback, route
from mutaflow.syntax.tree import ABSENT, Syntax

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "all")
_CALLS = (*CALLS, "NewExpression")
_PROPERTIES = ("ObjectProperty", "ClassProperty", "ClassPrivateProperty")

_Mounts = Mapping[str, str]
"""The path at which this file mounts a router, by the router's name."""


def functions(root: Syntax) -> Iterator[Function]:
    nodes = list(root.walk())
    mounts = dict(mount for node in nodes if node.kind in CALLS for mount in _mounts_in(node))
    for node in nodes:
        if node.kind in FUNCTIONS and node["body"] and (found := _function(node, mounts)):
            yield found


def _function(node: Syntax, mounts: _Mounts) -> Function | None:
    """It is None for a small callback, as that of `map`, which is part of the function around it."""
    value, body = _with_wrappers(node), node["body"]
    has_a_block = body.kind == "BlockStatement"
    extent = body.span if has_a_block else node.span
    if name := _route_of(value, mounts):
        return Function(*extent, name, stands_alone=True)

    is_nested = any(outer.kind in FUNCTIONS for outer in node.ancestors())
    if value.role != "arguments":
        is_an_option = _holder(value).role == "arguments"
        return Function(*extent, _own_name(value) if is_nested or is_an_option else "")
    call = value.parent
    subject = literal(bare(call["arguments"]))
    if subject is None and not is_nested and _with_wrappers(call).role == "init":
        return Function(*extent)  # as in `const Page = memo(() => ...)`, which names it
    if subject is None and not has_a_block:
        return None
    return Function(*extent, callback(_callee_of(call), subject))


def _with_wrappers(node: Syntax) -> Syntax:
    """An expression with the parentheses and casts around it."""
    while node.parent.kind in WRAPPERS:
        node = node.parent
    return node


def _holder(value: Syntax) -> Syntax:
    """The object literal whose method or property a function is, if there is one."""
    member = value if value.kind == "ObjectMethod" else value.parent
    return member.parent if member.kind in ("ObjectMethod", "ObjectProperty") else ABSENT


def _own_name(value: Syntax) -> str:
    """The name of the variable, property or attribute that holds a function, or else its own."""
    parent = value.parent
    if value["key"] or parent.kind in _PROPERTIES:
        name = key_of(value if value["key"] else parent) or ""
    elif parent.kind == "JSXExpressionContainer":
        name = parent.parent["name"].value
    else:
        name = dotted(parent["id"] if value.role == "init" else parent["left"])
    return name or bare(value)["id"].value or "a function"


def _callee_of(call: Syntax) -> str:
    callee = bare(call["callee"])
    return dotted(callee) or _method_of(call) or "a call's"


def _method_of(call: Syntax) -> str:
    callee = bare(call["callee"])
    return (key_of(callee, "property") or "") if callee.kind in MEMBERS else ""


# Routes


def _route_of(value: Syntax, mounts: _Mounts) -> str:
    """The route that a function serves, also from inside a wrapper such as `asyncHandler(...)`."""
    if options := _holder(value):
        return _route_in(options) if _own_name(value) == "handler" else ""
    while value.role == "arguments" and value.parent.kind in _CALLS:
        call = value.parent
        if _method_of(call) in _VERBS and (path := _path_of(call)) is not None:
            return route(_method_of(call), [mounts.get(_router_of(call), ""), path])
        value = _with_wrappers(call)
    return ""


def _route_in(options: Syntax) -> str:
    """The route of an object such as `{method: "PUT", url: "/todos/:id", handler}`."""
    texts = {key_of(entry): literal(entry["value"]) for entry in options.all("ObjectProperty")}
    verb, path = texts.get("method"), texts.get("url") or texts.get("path")
    return route(verb, [path]) if verb and path else ""


def _path_of(call: Syntax) -> str | None:
    """The path of `router.get(path, ...)`, or of `router.route(path).get(...)`."""
    path = literal(bare(call["arguments"]))
    if path is not None:
        return path if path.startswith(("/", "*")) else None
    while (call := bare(bare(call["callee"])["object"])).kind in CALLS:
        if _method_of(call) == "route":
            return literal(bare(call["arguments"]))
    return None


def _router_of(call: Syntax) -> str:
    while call.kind in CALLS:
        call = bare(bare(call["callee"])["object"])
    return dotted(call)


def _mounts_in(call: Syntax) -> Iterator[tuple[str, str]]:
    """The router and the path of `app.use("/api", router)`."""
    arguments = call.each("arguments")
    if len(arguments) > 1 and _method_of(call) == "use":
        path, router = literal(arguments[0]), dotted(arguments[-1])
        if path and router:
            yield router, path
