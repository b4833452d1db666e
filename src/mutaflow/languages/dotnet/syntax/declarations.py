"""Splits a C# file into types and members, and names them.

The names are part of every baseline id, so they must never change.
"""

from collections.abc import Iterator

from mutaflow.languages.dotnet.syntax.bodies import bodies
from mutaflow.languages.dotnet.syntax.directives import directives
from mutaflow.languages.dotnet.syntax.names import identifier, last_name, spelt
from mutaflow.syntax.hashing import Hasher
from mutaflow.syntax.outline import FILE, Draft, Outline, finish, opaque, share_out
from mutaflow.syntax.tree import Parsed, Syntax

_NAMESPACES = ("NamespaceDeclaration", "FileScopedNamespaceDeclaration")
_TYPES_WITH_MEMBERS = (
    "ClassDeclaration",
    "StructDeclaration",
    "InterfaceDeclaration",
    "RecordDeclaration",
    "RecordStructDeclaration",
    "UnionDeclaration",
)
_TYPES = (*_TYPES_WITH_MEMBERS, "EnumDeclaration", "DelegateDeclaration")
_BODIES = ("Block", "ArrowExpressionClause")
_PASSING = ("ref", "out", "in")


def outline(parsed: Parsed) -> Outline:
    if parsed.error:
        return opaque(parsed.text, parsed.error)
    file = Draft(FILE, [parsed.root], None)
    drafts = [file, *_top_level(parsed.root, file), *_in_namespace(parsed.root, file, "")]
    share_out(drafts)
    found = directives(parsed)
    spellings = [parsed.text.cut(token.span) for token in parsed.tokens]
    hasher = Hasher(parsed, spellings, found)
    signatures = hasher.of(_outside_bodies(parsed.root))
    return finish(parsed, hasher, drafts, bodies(drafts, found))._replace(signatures=signatures)


def _outside_bodies(root: Syntax) -> Iterator[Syntax]:
    blocks = (node for node in root.walk() if node.kind in _BODIES)
    return root.walk(without={node for node in blocks if node.parent.kind.endswith("Declaration")})


# The declarations


def _top_level(root: Syntax, file: Draft) -> Iterator[Draft]:
    """The top-level statements, and the attributes of the assembly."""
    if statements := root.all("GlobalStatement"):
        yield Draft("<top-level>", statements, file)
    for group in root.all("AttributeList"):
        names = (last_name(attribute.children[0]) for attribute in group.all("Attribute"))
        yield Draft(f"[{','.join(names)}]", [group], file)


def _in_namespace(scope: Syntax, file: Draft, prefix: str) -> Iterator[Draft]:
    for node in scope.children:
        if node.kind in _NAMESPACES:
            yield from _in_namespace(node, file, f"{prefix}{spelt(node.children[0])}.")
        elif node.kind == "UsingDirective" and node.has("global"):
            yield Draft(f"global using {spelt(node.children[-1])}", [node], file)
        elif node.kind in _TYPES:
            yield from _type(node, file, prefix)


def _type(node: Syntax, parent: Draft, prefix: str) -> Iterator[Draft]:
    """A type, and then its members. An enum is one declaration."""
    owner = Draft(prefix + identifier(node) + _arity(node), [node], parent)
    yield owner
    if node.kind not in _TYPES_WITH_MEMBERS:
        return
    for child in node.children:
        if child.kind in _TYPES:
            yield from _type(child, owner, f"{owner.name}.")
        elif child.kind == "ExtensionBlockDeclaration":
            yield from _extensions(child, owner)
        elif child.kind.endswith("Declaration"):
            yield Draft(f"{owner.name}.{_signature(child)}", [child], owner)


def _extensions(block: Syntax, owner: Draft) -> Iterator[Draft]:
    receiver = block.first("ParameterList")
    prefix = f"extension{_parameters(receiver)}." if receiver else ""
    for member in block.children:
        if member.kind.endswith("Declaration"):
            yield Draft(f"{owner.name}.{prefix}{_signature(member)}", [member], owner)


# The name of a member


def _signature(member: Syntax) -> str:
    """A member's name within its type. Each overload has its own, such as `Rate(decimal)`."""
    interface = spelt(member.first("ExplicitInterfaceSpecifier"))
    parameters = member.first("ParameterList", "BracketedParameterList")
    return interface + _simple_name(member) + _arity(member) + _parameters(parameters)


def _simple_name(member: Syntax) -> str:
    if member.kind == "ConstructorDeclaration":
        return ".cctor" if member.has("static") else ".ctor"
    if member.kind == "DestructorDeclaration":
        return "Finalize"
    if member.kind == "IndexerDeclaration":
        return "this"
    if member.kind.endswith("OperatorDeclaration"):
        return _operator_name(member)
    variables = member.first("VariableDeclaration").all("VariableDeclarator")
    return ",".join(map(identifier, variables or [member]))


def _operator_name(operator: Syntax) -> str:
    """A name such as `operator +`, or `operator int` for a conversion."""
    words = [token.value for token in operator.tokens if token.value != ";"]
    words = words[words.index("operator") :]
    if operator.kind == "ConversionOperatorDeclaration":
        parameters_at = operator.children.index(operator.first("ParameterList"))
        words.append(spelt(operator.children[parameters_at - 1]))
    return " ".join(words)


def _arity(declaration: Syntax) -> str:
    count = len(declaration.first("TypeParameterList").children)
    return f"`{count}" if count else ""


def _parameters(parameters: Syntax) -> str:
    if not parameters:
        return ""
    return f"({', '.join(map(_parameter_type, parameters.children))})"


def _parameter_type(parameter: Syntax) -> str:
    words = [token.value for token in parameter.tokens if token.value in _PASSING]
    for part in parameter.children:
        if part.kind not in ("AttributeList", "EqualsValueClause"):
            words.append(spelt(part))
    return " ".join(words)
