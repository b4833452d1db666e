"""Names a type's member, and tells by which ways it can be reached."""

from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.facts import Fact
from mutaflow.languages.dotnet.syntax.names import attributes, declared_type, identifier, last_name, spelt, strings
from mutaflow.syntax.outline import Draft
from mutaflow.syntax.tree import ABSENT, Syntax

_FIELDS = ("FieldDeclaration", "EventFieldDeclaration")
_DATA = (*_FIELDS, "PropertyDeclaration", "EventDeclaration")
_PARAMETER_LISTS = ("ParameterList", "BracketedParameterList")
_FUNCTIONS = ("LambdaExpression", "AnonymousMethodExpression", "LocalFunctionStatement")
_PASSING = ("ref", "out", "in")


def member(node: Syntax, owner: Draft, receiver: Syntax = ABSENT) -> Draft:
    """`receiver` is that of the extension block that holds it."""
    variables = node.first("VariableDeclaration").all("VariableDeclarator")
    names = [identifier(declarator) for declarator in variables or [node]]
    block = f"extension{_parameters(receiver)}." if receiver else ""
    draft = Draft(f"{owner.name}.{block}{_signature(node, ','.join(names))}", [node], owner, salt=[block])
    marks = set(attributes(node)) - vocabulary.INERT_ATTRIBUTES
    if marks & vocabulary.AMBIENT_ATTRIBUTES:
        draft.note(Fact.AMBIENT)
    if receiver:
        _extension(draft, names[0])
    elif node.kind == "MethodDeclaration":
        _method(draft, node, names[0], marks)
    elif node.kind in _DATA:
        _data(draft, node, names, marks)
    else:
        draft.note(Fact.SHELL)
    if _only_constructs(node):
        draft.note(Fact.CONSTRUCTS)
    if Fact.SHELL in draft.facts and node.kind in _DATA:
        owner.salt += names  # initialisers run, and serialisers write, in this order
    return draft


def _only_constructs(node: Syntax) -> bool:
    is_constructor = node.kind == "ConstructorDeclaration" and not node.has("static")
    return is_constructor and not any(inner.kind.endswith(_FUNCTIONS) for inner in node.walk())


def _extension(draft: Draft, name: str) -> None:
    if name:
        draft.note(Fact.MEMBER, name, f"get_{name}", f"set_{name}")
        draft.note(Fact.ON_VALUES)
        draft.note(Fact.EXTENSION)
    else:  # an operator or indexer, on a type that does not know of it
        draft.note(Fact.GLOBAL)


def _method(draft: Draft, node: Syntax, name: str, marks: set[str]) -> None:
    draft.note(Fact.MEMBER, name)
    if any(mark.endswith(vocabulary.TEST_ATTRIBUTES) and not mark.startswith(("Before", "After")) for mark in marks):
        groups = node.all("AttributeList")
        arguments = (inner for group in groups for inner in group.walk() if inner.kind == "AttributeArgument")
        titled = (
            argument
            for argument in arguments
            if argument.first("NameEquals") or _is_test_attribute(argument.parent.parent)
        )
        draft.note(Fact.TEST, *(text for argument in titled for text in strings(argument.children[-1])))
        return
    static = node.has("static")
    by_pattern = name in vocabulary.UNNAMED or name.startswith(vocabulary.UNNAMED_PREFIXES)
    unnamed = name == "Main" if static else by_pattern or node.has("override")
    if marks:
        draft.note(Fact.ATTRIBUTED)
    if marks or unnamed or node.first("ExplicitInterfaceSpecifier") or node.has("partial"):
        draft.note(Fact.SHELL)
    if node.parent.kind == "InterfaceDeclaration":
        draft.note(Fact.DISPATCHED)
    if node.has("public"):
        draft.note(Fact.PUBLIC)
    if extends := node.first("ParameterList").first("Parameter").has("this"):
        draft.note(Fact.EXTENSION)
    if extends or not (static or unnamed):
        draft.note(Fact.ON_VALUES)


def _is_test_attribute(attribute: Syntax) -> bool:
    return last_name(attribute.children[0]).endswith(("TestMethod", "TestMethodAttribute"))


def _data(draft: Draft, node: Syntax, names: list[str], marks: set[str]) -> None:
    draft.note(Fact.MEMBER, *names)
    if node.has("const"):
        return
    variable = node.first("VariableDeclaration")
    initialised = any(part.first("EqualsValueClause") for part in (node, *variable.children))
    if marks or initialised or not node.has("static") or node.first("ExplicitInterfaceSpecifier"):
        draft.note(Fact.SHELL)
    declared = declared_type(variable or node)
    if not node.has("static"):
        note_fields(draft, names, variable or node)
        return
    draft.note(Fact.STATE, *(["mutable"] if _is_mutable(declared) else []))
    if len(names) == 1 and _is_a_singleton(node, declared):
        draft.note(Fact.SINGLETON)
    if node.has("public"):
        draft.note(Fact.PUBLIC)


def note_fields(draft: Draft, names: list[str], declaration: Syntax) -> None:
    draft.note(Fact.FIELDS, *names)
    declared = declared_type(declaration)
    elements = (element for node in declared.walk() if node.kind == "TypeArgumentList" for element in node.children)
    if any(map(_is_mutable, (declared, *elements))):
        draft.note(Fact.MUTABLE_FIELDS, *names)


def _is_mutable(declared: Syntax) -> bool:
    declared = declared.children[0] if declared.kind == "NullableType" else declared
    name = last_name(declared)
    fixed = name in vocabulary.IMMUTABLE or name.startswith(("Immutable", "Frozen", "IReadOnly"))
    return not fixed and declared.kind != "PredefinedType"


def _is_a_singleton(node: Syntax, declared: Syntax) -> bool:
    """Whether a static cannot be set, and holds an instance of the type that declares it."""
    owner, accessors = node.parent, node.first("AccessorList").children
    only_gets = node.first("ArrowExpressionClause") or [accessor.kind for accessor in accessors] == [
        "GetAccessorDeclaration"
    ]
    if not (node.has("readonly") or only_gets) or owner.has("partial"):
        return False
    if _spells(declared, owner):
        return owner.kind != "InterfaceDeclaration"  # that may be a mock
    # Then only its initialiser tells, and only if nothing converts that value, or puts another in its place.
    clause = (node.first("VariableDeclaration").first("VariableDeclarator") or node).first("EqualsValueClause")
    created = clause.first("ObjectCreationExpression")
    return (
        bool(created)
        and _spells(created.children[0], owner)
        and spelt(declared) in (spelt(base.children[0]) for base in owner.first("BaseList").children)
        and not any(accessor.first("Block", "ArrowExpressionClause") for accessor in accessors)
        and not any(constructor.has("static") for constructor in owner.all("ConstructorDeclaration"))
    )


def _spells(written: Syntax, owner: Syntax) -> bool:
    """Whether it is the type itself, and no namesake such as `System.Random` or `Stack<int>`."""
    return spelt(written) == identifier(owner) + spelt(owner.first("TypeParameterList"))


def _signature(node: Syntax, name: str) -> str:
    if node.kind == "ConstructorDeclaration":
        name = ".cctor" if node.has("static") else ".ctor"
    elif node.kind == "DestructorDeclaration":
        name = "Finalize"
    elif node.kind == "IndexerDeclaration":
        name = "this"
    elif node.kind.endswith("OperatorDeclaration"):
        words = [token.value for token in node.tokens if token.value != ";"]
        name = " ".join(words[words.index("operator") :])
        if node.kind == "ConversionOperatorDeclaration":
            name += " " + spelt(node.children[node.children.index(node.first("ParameterList")) - 1])
    arity = len(node.first("TypeParameterList").children)
    generic = f"`{arity}" if arity else ""
    return spelt(node.first("ExplicitInterfaceSpecifier")) + name + generic + _parameters(node.first(*_PARAMETER_LISTS))


def _parameters(parameters: Syntax) -> str:
    def one(parameter: Syntax) -> str:
        passing = [token.value for token in parameter.tokens if token.value in _PASSING]
        types = [spelt(part) for part in parameter.children if part.kind not in ("AttributeList", "EqualsValueClause")]
        return " ".join([*passing, *types])

    return f"({', '.join(map(one, parameters.children))})" if parameters else ""
