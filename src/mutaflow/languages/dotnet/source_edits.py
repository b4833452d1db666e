"""Writes a mutant into C# source, so that the compiler reads it as the tree that Stryker made.

A report gives a replacement as the text of one node. Pasted in, `a || b` may bind otherwise than
the `a && b` that it replaces, and `{}` leaves a method without the `return` that Stryker adds.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mutaflow.languages.dotnet.syntax.names import declared_type, identifier, spelt
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax

_LAMBDAS = ("SimpleLambdaExpression", "ParenthesizedLambdaExpression", "AnonymousMethodExpression")
_METHODS = ("MethodDeclaration", "LocalFunctionStatement")
_ALWAYS_RETURN = ("GetAccessorDeclaration", "OperatorDeclaration", "ConversionOperatorDeclaration")
_YIELDS = ("YieldReturnStatement", "YieldBreakStatement")
_LOOPS = ("WhileStatement", "DoStatement", "ForStatement")
_REMOVALS = (";", "{}")


class Edit(NamedTuple):
    span: Span
    text: str


def edits_for(parsed: Parsed, span: Span, replacement: str) -> list[Edit]:
    """The edits that put the replacement at this span, in the order of the text."""
    node = node_at(parsed.root, span)
    if node.span != span:
        return [Edit(span, replacement)]
    if node.kind == "Block" or node.kind.endswith("Statement"):
        is_removal = "".join(replacement.split()) in _REMOVALS
        return _removal(parsed.text, node) if is_removal else [Edit(span, replacement)]
    if node.kind == "TrueLiteralExpression" and node.parent.kind in _LOOPS:  # the loop can now end
        return _with_defaults(_function_of(node), Edit(span, replacement))
    if _is_binary(node):
        return [Edit(span, f"({_with_the_same_operands(parsed.text, node, replacement)})")]
    follows_a_question_mark = parsed.text.cut(span).startswith((".", "["))
    if _is_operand(node) and not follows_a_question_mark:
        return [Edit(span, f"({replacement})")]
    return [Edit(span, f" {replacement} ")]


def applied(text: Text, edits: Sequence[Edit]) -> Text:
    for edit in reversed(edits):
        text = text.replace(edit.span, edit.text)
    return text


def node_at(root: Syntax, span: Span) -> Syntax:
    """The innermost node that holds the span."""
    node = root
    while inner := next((child for child in node.children if child.span.holds(span)), ABSENT):
        node = inner
    return node


# Expressions


def _is_binary(node: Syntax) -> bool:
    """Whether a node is two operands around an operator, and so can take parentheses."""
    has_the_parts = len(node.children) == 2 and len(node.tokens) == 1
    if not (has_the_parts and node.kind.endswith(("Expression", "Pattern"))):
        return False
    is_infix = node.children[0].end <= node.tokens[0].start < node.children[1].start
    is_other = node.kind.endswith(("AssignmentExpression", "AccessExpression", *_LAMBDAS))
    return is_infix and not is_other


def _is_operand(node: Syntax) -> bool:
    parent = node.parent
    is_receiver = parent.kind.endswith("AccessExpression") and node is parent.children[0]
    is_unary = parent.kind.endswith("Expression") and len(parent.children) == len(parent.tokens) == 1
    is_cast = parent.kind == "CastExpression"
    is_no_value = node.kind.endswith(("InitializerExpression", "ThrowExpression"))
    is_value = node.kind.endswith("Expression") and not is_no_value
    return is_value and (_is_binary(parent) or is_receiver or is_unary or is_cast)


def _with_the_same_operands(text: Text, node: Syntax, replacement: str) -> str:
    """The replacement, with parentheses around binary operands if only the operator changes."""
    left, right = (text.cut(operand.span) for operand in node.children)
    operator = replacement.removeprefix(left).removesuffix(right)
    if len(left) + len(operator) + len(right) != len(replacement) or not operator.strip():
        return replacement
    left = f"({left})" if _is_binary(node.children[0]) else left
    right = f"({right})" if _is_binary(node.children[1]) else right
    return f"{left} {operator} {right}"


# Statements


def _removal(text: Text, removed: Syntax) -> list[Edit]:
    function = _function_of(removed)
    # Without its `yield` a method is no iterator, and without its `return` a lambda has no type.
    yields = any(node.kind in _YIELDS for node in _own(removed))
    gives_the_type = function.kind in _LAMBDAS and any(map(_is_return_of_a_value, _own(removed)))
    left = f"if (false) {text.cut(removed.span)}" if yields or gives_the_type else ""
    if removed is function.first("Block"):
        return _with_defaults(function, Edit(Span(removed.start + 1, removed.end - 1), left))
    return _with_defaults(function, Edit(removed.span, f"{{{left}}}"))


def _with_defaults(function: Syntax, edit: Edit) -> list[Edit]:
    """The edit, with those that Stryker adds: to set `out` parameters, and to return a default."""
    if not (body := function.first("Block")):
        return [edit]
    parameters = function.first("ParameterList").children
    outs = [parameter for parameter in parameters if parameter.has("out")]
    opening = "".join(f" @{identifier(parameter)} = default;" for parameter in outs)
    closing = " return default; " if _returns_a_value(function) else ""
    before = [Edit(Span(body.start + 1, body.start + 1), opening)] if opening else []
    after = [Edit(Span(body.end - 1, body.end - 1), closing)] if closing else []
    return [*before, edit, *after]


def _returns_a_value(function: Syntax) -> bool:
    statements = [node for node in _own(function.first("Block")) if "Statement" in node.kind]
    if any(node.kind in _YIELDS or node.first("RefExpression") for node in statements):
        return False
    if function.kind in _METHODS:
        result = spelt(declared_type(function))
        return result.endswith(">") if function.has("async") else result != "void"
    return function.kind in _ALWAYS_RETURN or any(map(_is_return_of_a_value, statements))


def _is_return_of_a_value(node: Syntax) -> bool:
    return node.kind == "ReturnStatement" and bool(node.children)


def _function_of(node: Syntax) -> Syntax:
    members = ("AccessorDeclaration", "OperatorDeclaration", "ConstructorDeclaration")
    kinds = (*_LAMBDAS, *_METHODS, *members)
    return next((around for around in node.ancestors() if around.kind.endswith(kinds)), ABSENT)


def _own(code: Syntax) -> Iterator[Syntax]:
    """The nodes of some code, without those of the lambdas and local functions inside it."""
    return code.walk(without={node for node in code.walk() if node.kind in (*_LAMBDAS, *_METHODS)})
