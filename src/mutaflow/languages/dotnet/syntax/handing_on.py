"""What a use of a member lets go of, so that a change to it may come by another name."""

from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.names import last_name
from mutaflow.syntax.tree import Syntax

_LINKS = (
    "SimpleMemberAccessExpression",
    "ElementAccessExpression",
    "InvocationExpression",
    "ParenthesizedExpression",
    "SuppressNullableWarningExpression",
)


def handed_on(member: Syntax) -> str:
    """`a` for `a` or `a[0]`, and `a.C` for `a.B().C`. Nothing for an operand, whose value goes no further."""
    name = value = member
    calls = False
    while value.parent.kind in _LINKS and value.parent.children[0] is value:
        value = value.parent
        if value.kind == "InvocationExpression":
            calls = True
        else:
            name = value
    if value.parent.kind in vocabulary.CONSUMING and not calls:  # a call may have an `out` argument
        return ""
    first = last_name(member)
    return f"{first}.{last_name(name)}" if name is not member and last_name(name) else first
