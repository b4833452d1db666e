"""The declared type of what stands before a dot, where the file alone leaves no doubt of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

from mutaflow.languages.dotnet.syntax.names import SIMPLE_NAMES, declared_type, identifier, last_name
from mutaflow.syntax.outline import Draft
from mutaflow.syntax.tree import ABSENT, Syntax

_NEVER_OURS = ("PredefinedType", "ArrayType", "TupleType")
_Variables = dict[str, list[Syntax]]


class Receivers:
    def __init__(self, type_parameters: Collection[str]) -> None:
        self.type_parameters = type_parameters
        self._locals = cache(lambda draft: _by_name(draft.own))
        self._fields = cache(_fields)

    def type_of(self, receiver: Syntax, draft: Draft) -> str:
        """Its simple name, or nothing."""
        if receiver.kind == "ObjectCreationExpression":
            return self._name(receiver.children[0])
        if receiver.kind != "IdentifierName":
            return ""
        name = identifier(receiver)
        declared = self._locals(draft).get(name)
        if declared and not self.is_local(receiver, draft):
            return ""
        if not declared and name not in ("value", "field"):
            declared = self._fields(draft.parts[0].parent).get(name)
        names = {self._name(_type_of_variable(variable)) for variable in declared or ()}
        return names.pop() if len(names) == 1 else ""

    def is_local(self, name: Syntax, draft: Draft) -> bool:
        return any(_scope(variable).span.holds(name.span) for variable in self._locals(draft).get(identifier(name), ()))

    def holder_of(self, receiver: Syntax, draft: Draft) -> str:
        """`A` of `A.B`, if it may be a type."""
        if receiver.kind != "SimpleMemberAccessExpression" or receiver.children[0].kind != "IdentifierName":
            return ""
        name = identifier(receiver.children[0])
        is_variable = name in self._locals(draft) or name in self._fields(draft.parts[0].parent)
        return "" if is_variable or name in self.type_parameters else name

    def _name(self, written: Syntax) -> str:
        written = written.children[0] if written.kind == "NullableType" else written
        name = "object" if written.kind in _NEVER_OURS else last_name(written)
        return "" if name in ("var", "dynamic") or name in self.type_parameters else name


def _by_name(nodes: Iterable[Syntax]) -> _Variables:
    """Whatever holds an identifier, and is no mention of it, declares it."""
    found = defaultdict(list)
    for node in nodes:
        if node.kind not in SIMPLE_NAMES and (name := identifier(node)):
            found[name].append(node)
    return found


def _fields(owner: Syntax) -> _Variables:
    fields = (member.first("VariableDeclaration") for member in owner.all("FieldDeclaration"))
    variables = (declarator for field in fields for declarator in field.all("VariableDeclarator"))
    return _by_name([*variables, *owner.all("PropertyDeclaration"), *owner.first("ParameterList").children])


def _scope(declared: Syntax) -> Syntax:
    """At most where it can be named."""
    holder = declared.parent.parent
    return holder.parent if holder.kind == "LocalDeclarationStatement" else holder


def _type_of_variable(declared: Syntax) -> Syntax:
    if declared.kind == "VariableDeclarator":
        written, value = declared.parent.children[0], declared.first("EqualsValueClause")
        created = value.first("ObjectCreationExpression")
        return created.children[0] if created and last_name(written) == "var" else written
    if declared.kind in ("Parameter", "PropertyDeclaration") and not declared.first("ExplicitInterfaceSpecifier"):
        return declared_type(declared)
    return ABSENT
