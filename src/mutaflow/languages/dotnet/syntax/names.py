"""Reading names off C# syntax."""

from mutaflow.syntax.tree import ABSENT, Syntax

SIMPLE_NAMES = ("IdentifierName", "GenericName")
DOTTED = (
    "SimpleMemberAccessExpression",
    "PointerMemberAccessExpression",
    "QualifiedName",
    "AliasQualifiedName",
)
_STRING_TOKENS = ("StringLiteralToken", "RawStringLiteralToken", "InterpolatedStringTextToken")


def identifier(node: Syntax) -> str:
    """The name that a node declares, or is."""
    return next((token.value for token in node.tokens if token.kind == "IdentifierToken"), "")


def last_name(node: Syntax) -> str:
    """The `C` of `A.B.C<D>`. It is empty for what is not a name."""
    node = node.children[-1] if node.kind in DOTTED else node
    return identifier(node) if node.kind in SIMPLE_NAMES else ""


def spelt(node: Syntax) -> str:
    """A name or a type without its layout."""
    tokens = [token for inner in node.walk() for token in inner.tokens]
    tokens.sort(key=lambda token: token.start)
    return "".join(token.value for token in tokens)


def arguments(call: Syntax) -> list[Syntax]:
    return [argument.children[-1] for argument in call.first("ArgumentList").children]


def declared_type(declaration: Syntax) -> Syntax:
    """The type of a variable, a parameter or a property, or that of a method's result."""
    return next((child for child in declaration.children if child.kind != "AttributeList"), ABSENT)


def attributes(node: Syntax) -> list[str]:
    groups = node.all("AttributeList")
    found = (attribute for group in groups for attribute in group.all("Attribute"))
    return [last_name(attribute.children[0]).removesuffix("Attribute") for attribute in found]


def strings(node: Syntax) -> list[str]:
    """The values of its own string tokens."""
    return [token.value for token in node.tokens if token.kind.endswith(_STRING_TOKENS)]
