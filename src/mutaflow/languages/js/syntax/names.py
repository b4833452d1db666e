"""Reading names off Babel's syntax, versions 7 and 8."""

from collections.abc import Iterator

from mutaflow.syntax.tree import ABSENT, Syntax

MEMBERS = ("MemberExpression", "OptionalMemberExpression")
CALLS = ("CallExpression", "OptionalCallExpression")
FUNCTION_VALUES = ("FunctionExpression", "ArrowFunctionExpression")
FUNCTIONS = (
    *FUNCTION_VALUES,
    "FunctionDeclaration",
    "ObjectMethod",
    "ClassMethod",
    "ClassPrivateMethod",
)
CLASSES = ("ClassDeclaration", "ClassExpression")
WRAPPERS = (
    "ParenthesizedExpression",
    "TSAsExpression",
    "TSSatisfiesExpression",
    "TSNonNullExpression",
    "TSTypeAssertion",
    "TypeCastExpression",
)
_PATTERN_ROLES = {
    "ObjectPattern": "properties",
    "ArrayPattern": "elements",
    "ObjectProperty": "value",
    "AssignmentPattern": "left",
    "RestElement": "argument",
    "TSParameterProperty": "parameter",
}


def bare(node: Syntax) -> Syntax:
    """An expression without parentheses and casts."""
    while node.kind in WRAPPERS:
        node = node["expression"]
    return node


def literal(node: Syntax) -> str | None:
    """The value of a string that has no computed part."""
    if node.kind == "TemplateLiteral" and len(node.children) == 1:
        return node.children[0].value
    return node.value if node.kind == "StringLiteral" else None


def key_of(node: Syntax, role: str = "key") -> str | None:
    """A property's name. It is None if it is computed."""
    key = node[role]
    if node.has("["):
        return literal(key)
    return f"#{key['id'].value}" if key.kind == "PrivateName" else key.value or spelt(key)


def dotted(node: Syntax) -> str:
    """A chain of names, such as `a.b.c`. It is empty for anything else."""
    parts = []
    while (node := bare(node)).kind in MEMBERS:
        parts.append(key_of(node, "property") or "")
        node = node["object"]
    if node.kind not in ("Identifier", "MetaProperty"):
        return ""
    parts.append(node.value if node.kind == "Identifier" else spelt(node))
    return ".".join(reversed(parts)) if all(parts) else ""


def spelt(node: Syntax) -> str:
    """A node's tokens without their layout."""
    tokens = [token for inner in node.walk() for token in inner.tokens]
    tokens.sort(key=lambda token: token.start)
    return "".join(token.value for token in tokens)


def targets(pattern: Syntax) -> Iterator[Syntax]:
    """What a pattern binds or assigns to."""
    if role := _PATTERN_ROLES.get(pattern.kind):
        for child in pattern.each(role):
            yield from targets(child)
    elif pattern:
        yield pattern


def bound(node: Syntax) -> list[str]:
    """The names that a statement or a variable's declarator declares."""
    declarators = node.each("declarations") if node.kind == "VariableDeclaration" else [node]
    found = (target for declarator in declarators for target in targets(declarator["id"]))
    return [(dotted(target) or spelt(target)).partition(".")[0] for target in found]


def first_argument(call: Syntax) -> Syntax:
    return call["arguments"] or call["source"] if call else ABSENT
