"""Which identifiers refer to something outside the declaration that they stand in."""

from collections.abc import Collection
from functools import cache

from mutaflow.languages.js.syntax.names import FUNCTIONS, bound, targets
from mutaflow.syntax.tree import Syntax

_DECLARING = ("VariableDeclaration", "FunctionDeclaration", "ClassDeclaration")
_LOOPS = ("ForStatement", "ForInStatement", "ForOfStatement")
_NOT_REFERENCES = ("label", "meta", "id", "imported", "exported")


class Scopes:
    """Where in doubt, a name is not local: that only adds an edge."""

    def __init__(self, declared: Collection[Syntax]) -> None:
        self._declared = declared
        """Statements and declarators that are declarations of their own, which the linker binds."""
        self._locals = cache(self._find_locals)

    def is_free(self, name: Syntax) -> bool:
        inner = name
        for outer in name.ancestors():
            if name.value in self._locals(outer) and inner.role not in ("key", "decorators"):
                return False
            inner = outer
        return True

    def _find_locals(self, node: Syntax) -> frozenset[str]:
        if node.kind in FUNCTIONS or node.kind == "CatchClause":
            parameters = (*node.each("params"), node["param"])
            return frozenset(target.value for parameter in parameters for target in targets(parameter))
        if node.kind == "BlockStatement" or node.kind in _LOOPS:
            statements = (statement for statement in node.all(*_DECLARING) if statement not in self._declared)
            return frozenset(name for statement in statements for name in bound(statement))
        return frozenset()


def is_reference(name: Syntax) -> bool:
    if name.role in ("key", "property"):
        return name.parent.has("[")
    if name.kind == "JSXIdentifier":
        return name.parent.kind != "JSXAttribute"
    return name.role not in _NOT_REFERENCES and (name.role, name.parent.kind) != ("right", "TSQualifiedName")
