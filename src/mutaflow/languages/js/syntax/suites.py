"""Recognises the calls that declare suites and tests, and reads their titles."""

from collections.abc import Iterator

from mutaflow.languages.js.syntax import vocabulary
from mutaflow.languages.js.syntax.facts import Fact
from mutaflow.languages.js.syntax.names import CALLS, FUNCTION_VALUES, MEMBERS, bare, key_of
from mutaflow.model.program import closure
from mutaflow.syntax.tree import ABSENT, Syntax

_LOOPS = ("ForStatement", "ForInStatement", "ForOfStatement", "WhileStatement")


def call_of(statement: Syntax) -> Syntax:
    """The call that a statement, or an arrow function's body, consists of."""
    value = bare(statement["expression"] if statement.kind == "ExpressionStatement" else statement)
    value = value["argument"] if value.kind == "AwaitExpression" else value
    return value if value.kind in CALLS else ABSENT


def role_of(call: Syntax) -> Fact | None:
    """SUITE or TEST."""
    first, *modifiers = _callee(call)
    if not call["arguments"] or not vocabulary.MODIFIERS.issuperset(modifiers):
        return None
    return Fact.SUITE if first in vocabulary.SUITES else Fact.TEST if first in vocabulary.TESTS else None


def _callee(call: Syntax) -> list[str]:
    """`test`, `skip` and `each` for `test.skip.each(rows)(...)`."""
    names, node = [], call
    while (node := bare(node)).kind in (*CALLS, *MEMBERS, "TaggedTemplateExpression"):
        if node.kind in MEMBERS:
            names.append(key_of(node, "property") or "")
        node = node["callee"] or node["object"] or node["tag"]
    return [node.value if node.kind == "Identifier" else "", *reversed(names)]


def title(call: Syntax) -> list[str]:
    """The title's known pieces. Anything may stand between two of them."""
    pieces = [""]
    tabled = bool({"each", "for"}.intersection(_callee(call)))
    for part in _title_parts(call["arguments"]):
        if part is None:
            pieces.append("")
            continue
        pieces[-1] += part
        if tabled and ("%" in part or "$" in part):
            return [*pieces[:-1], pieces[-1].partition("%")[0].partition("$")[0], ""]
    return [*pieces, ""] if tabled else pieces


def _title_parts(title: Syntax) -> Iterator[str | None]:
    waiting = [title]
    while waiting:
        node = bare(waiting.pop())
        if node.kind == "TemplateLiteral" or (node.kind, node.value) == ("BinaryExpression", "+"):
            waiting += reversed(node.children)
        else:
            yield node.value if node.kind in ("StringLiteral", "TemplateElement") else None


def inner_statements(statement: Syntax) -> list[Syntax]:
    """What a suite, loop, branch, block or `forEach` runs."""
    call = call_of(statement)
    if role_of(call) is Fact.SUITE or key_of(call["callee"], "property") in ("forEach", "map"):
        bodies = [
            argument["body"] for argument in map(bare, call.each("arguments")) if argument.kind in FUNCTION_VALUES
        ]
    elif statement.kind in _LOOPS:
        bodies = [statement["body"]]
    elif statement.kind == "IfStatement":
        bodies = [*statement.each("consequent"), *statement.each("alternate")]
    else:
        bodies = [statement] if statement.kind == "BlockStatement" else []
    return [inner for body in bodies for inner in (body.each("body") if body.kind == "BlockStatement" else [body])]


def holds_tests(statement: Syntax) -> bool:
    return any(role_of(call_of(inner)) for inner in closure([statement], inner_statements))
