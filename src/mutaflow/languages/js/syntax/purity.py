"""Whether evaluating an expression only makes a value: it changes nothing, and no mutant can make it throw."""

from collections.abc import Iterator

from mutaflow.languages.js.syntax import vocabulary
from mutaflow.languages.js.syntax.names import CALLS, CLASSES, FUNCTIONS, MEMBERS, WRAPPERS, bare, dotted
from mutaflow.syntax.tree import Syntax

_PLAIN = (
    *WRAPPERS,
    *FUNCTIONS,
    *CLASSES,
    "Identifier",
    "TemplateElement",
    "ArrayExpression",
    "ObjectExpression",
    "ObjectProperty",
    "BinaryExpression",
    "LogicalExpression",
    "ConditionalExpression",
    "UnaryExpression",
    "ClassBody",
    "ClassProperty",
    "ClassPrivateProperty",
    "ClassAccessorProperty",
    "PrivateName",
    "MetaProperty",
    "TSDeclareMethod",
    "TSIndexSignature",
    "TSEnumDeclaration",
    "TSEnumBody",
    "TSEnumMember",
)
_TYPE_ROLES = ("typeAnnotation", "typeParameters", "typeArguments", "superTypeParameters", "superTypeArguments")
_CHOOSY = ("RegExp", "Map", "Set", "WeakMap", "WeakSet", "Object.create")
"""They throw on some values, so their arguments must not come from elsewhere."""


def evaluated(node: Syntax) -> Iterator[Syntax]:
    """The parts that run at once: not types, functions' bodies, or the initialisers of instance fields."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        later = node.kind in FUNCTIONS or (node.parent.kind == "ClassBody" and not node.has("static"))
        if later and node.kind != "StaticBlock":
            waiting += [*node.each("decorators"), *node.each("key")]
            waiting += [decorator for parameter in node.each("params") for decorator in parameter.each("decorators")]
        else:
            waiting += [child for child in node.children if child.role not in (*_TYPE_ROLES, "implements")]


def is_pure(node: Syntax) -> bool:
    return all(map(_is_plain, evaluated(node)))


def _is_plain(node: Syntax) -> bool:
    if node.kind in (*CALLS, "NewExpression"):
        callee = dotted(node["callee"])
        foreign = any(map(_may_be_anything, _arguments(node)))
        changes = callee.startswith("Object.") and bare(node["arguments"]).kind == "Identifier"
        return callee in vocabulary.PURE_CALLS and not (callee in _CHOOSY and foreign) and not changes
    if node.kind in MEMBERS:
        owner = dotted(node).partition(".")[0]
        return node.role == "callee" or owner in vocabulary.PURE_OWNERS or owner == "import"
    if node.kind in ("UnaryExpression", "BinaryExpression") and node.value in ("delete", "in", "instanceof"):
        return False
    return node.kind in _PLAIN or node.kind.endswith("Literal")


def _may_be_anything(value: Syntax) -> bool:
    """A mutant fills an empty string or array."""
    empty = value.kind in ("StringLiteral", "ArrayExpression") and not (value.value or value.children)
    return empty or (value.kind == "Identifier" and value.role != "key")


def _arguments(call: Syntax) -> Iterator[Syntax]:
    return (part for argument in call.each("arguments") for part in evaluated(argument))


def is_mutable(value: Syntax) -> bool:
    """Whether a method call may change it. A regular expression with `g` or `y` keeps its place."""
    value = bare(value)
    if value.kind == "RegExpLiteral":
        return "g" in value.value or "y" in value.value
    return not (value.kind.endswith("Literal") or value.kind in (*FUNCTIONS, *CLASSES))
