"""Recognises the calls that declare suites and tests, and reads their titles.

A declaration in a suite is named after it. Those names are part of baseline ids, so the words
that make a suite or a test must never change.
"""

from enum import Enum, auto

from mutaflow.languages.js.syntax.names import CALLS, FUNCTION_VALUES, MEMBERS, bare, key_of
from mutaflow.model.program import closure
from mutaflow.syntax.tree import ABSENT, Syntax

_SUITES = ("describe", "suite", "context", "xdescribe", "fdescribe", "xcontext")
_TESTS = ("it", "test", "specify", "xit", "fit", "xtest", "xspecify", "bench")
_TABLES = frozenset({"each", "for"})
_MODIFIERS = frozenset(
    {
        *("only", "skip", "todo", "skipIf", "runIf", "fails", "failing"),
        *("concurrent", "sequential", "shuffle", *_TABLES),
    }
)
_LOOPS = ("ForStatement", "ForInStatement", "ForOfStatement", "WhileStatement")


class Role(Enum):
    """What a call declares."""

    SUITE = auto()
    TEST = auto()


def call_of(statement: Syntax) -> Syntax:
    """The call that a statement, or an arrow function's body, consists of."""
    value = bare(statement["expression"] if statement.kind == "ExpressionStatement" else statement)
    if value.kind == "AwaitExpression":
        value = value["argument"]
    return value if value.kind in CALLS else ABSENT


def role_of(call: Syntax) -> Role | None:
    function, *modifiers = _callee(call)
    if not call["arguments"] or not _MODIFIERS.issuperset(modifiers):
        return None
    if function in _SUITES:
        return Role.SUITE
    return Role.TEST if function in _TESTS else None


def _callee(call: Syntax) -> list[str]:
    """The words of a callee, such as `test`, `skip` and `each` for `test.skip.each(rows)(...)`."""
    names, node = [], call
    while (node := bare(node)).kind in (*CALLS, *MEMBERS, "TaggedTemplateExpression"):
        if node.kind in MEMBERS:
            names.append(key_of(node, "property") or "")
        node = node["callee"] or node["object"] or node["tag"]
    return [node.value if node.kind == "Identifier" else "", *reversed(names)]


def title(call: Syntax) -> str | None:
    """The title of a suite or a test. It is None if it is computed, or comes from a table."""
    if not _TABLES.isdisjoint(_callee(call)):
        return None
    pieces, waiting = [], [call["arguments"]]
    while waiting:
        node = bare(waiting.pop())
        if node.kind == "TemplateLiteral" or (node.kind, node.value) == ("BinaryExpression", "+"):
            waiting += reversed(node.children)
        elif node.kind in ("StringLiteral", "TemplateElement"):
            pieces.append(node.value)
        else:
            return None
    return "".join(pieces)


def holds_tests(statement: Syntax) -> bool:
    """Whether a statement is a suite or a test, or a loop or branch around one."""
    return any(role_of(call_of(inner)) for inner in closure([statement], inner_statements))


def inner_statements(statement: Syntax) -> list[Syntax]:
    """The statements that a suite, loop, branch, block or `forEach` runs."""
    found = []
    for body in _bodies(statement):
        found += body.each("body") if body.kind == "BlockStatement" else [body]
    return found


def _bodies(statement: Syntax) -> list[Syntax]:
    call = call_of(statement)
    if role_of(call) is Role.SUITE or key_of(call["callee"], "property") in ("forEach", "map"):
        arguments = map(bare, call.each("arguments"))
        return [argument["body"] for argument in arguments if argument.kind in FUNCTION_VALUES]
    if statement.kind in _LOOPS:
        return [statement["body"]]
    if statement.kind == "IfStatement":
        return [*statement.each("consequent"), *statement.each("alternate")]
    return [statement] if statement.kind == "BlockStatement" else []
