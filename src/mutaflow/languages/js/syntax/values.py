"""The declarations that one statement makes: functions, classes, types, variables and CommonJS exports."""

from dataclasses import dataclass, field

from mutaflow.languages.js.syntax.facts import WHOLE, Fact
from mutaflow.languages.js.syntax.names import CLASSES, bare, bound, dotted, key_of, spelt
from mutaflow.languages.js.syntax.purity import evaluated, is_mutable, is_pure
from mutaflow.languages.js.syntax.scopes import is_reference
from mutaflow.syntax.outline import Draft
from mutaflow.syntax.tree import ABSENT, Syntax

_EXPORTS = ("ExportNamedDeclaration", "ExportDefaultDeclaration")
_INERT = (
    "FunctionDeclaration",
    "TSDeclareFunction",
    "TSInterfaceDeclaration",
    "TSTypeAliasDeclaration",
    "TypeAlias",
    "InterfaceDeclaration",
)
_EVALUATED = ("ClassDeclaration", "TSEnumDeclaration", "TSModuleDeclaration", "TSImportEqualsDeclaration")


@dataclass
class Declared:
    scope: Draft
    prefix: str
    drafts: dict[Draft, set[str] | None] = field(default_factory=dict)
    """Each with the names that it reads at once; None if its place among the statements does not matter."""
    unowned: list[Syntax] = field(default_factory=list)

    def add(self, name: str, part: Syntax, value: Syntax, binds: list[str], exports: list[str]) -> Draft:
        draft = Draft(self.prefix + name, [part], self.scope, [*exports])
        draft.facts = {fact: names for fact, names in ((Fact.BINDS, binds), (Fact.EXPORTS, exports)) if names}
        names = (inner for inner in evaluated(value) if inner.kind == "Identifier")
        self.drafts[draft] = {inner.value for inner in names if is_reference(inner)} or None
        if value and not is_pure(value):
            draft.note(Fact.USED_BY_PARENT)
        if bare(value).kind in CLASSES:
            self._members(bare(value), draft)
        return draft

    def _members(self, definition: Syntax, owner: Draft) -> None:
        """A class uses all its members: nothing tells which of them code from outside calls."""
        for member in definition["body"].children:
            words = [word for word in ("static", "get", "set") if member.has(word)]
            name = " ".join([*words, key_of(member) or f"[{spelt(member['key'])}]"])
            name += " signature" if member.kind == "TSDeclareMethod" else ""
            self.drafts[Draft(f"{owner.name}.{name}", [member], owner, facts={Fact.USED_BY_PARENT: []})] = None
            owner.salt.append(name)


def declared(statement: Syntax, scope: Draft, prefix: str) -> Declared | None:
    """None for a statement that declares nothing."""
    found = Declared(scope, prefix)
    exported = statement.kind in _EXPORTS or statement.has("export")
    node = statement["declaration"] or statement
    if node.kind == "VariableDeclaration":
        _variables(found, statement, node, exported)
    elif statement.kind in ("ExportDefaultDeclaration", "TSExportAssignment"):
        value, names = node["expression"] if node is statement else node, bound(node)
        draft = found.add(names[0] if names else "default", statement, value, names, [_default_name(statement)])
        _note_mutable(draft, value)
    elif node.kind in (*_INERT, *_EVALUATED):
        names = bound(node)
        name = names[0] + (" signature" if node.kind == "TSDeclareFunction" else "")
        name = f"type {name}" if node.kind in _INERT[2:] else name
        found.add(name, statement, ABSENT if node.kind in _INERT else node, names, names if exported else [])
    elif not scope.parent:
        _common_js(found, statement)
    return found if found.drafts else None


def _default_name(statement: Syntax) -> str:
    return WHOLE if statement.kind == "TSExportAssignment" else "default"


def _variables(found: Declared, statement: Syntax, node: Syntax, exported: bool) -> None:
    declarators = node.each("declarations")
    if len(declarators) > 1:
        found.unowned.append(statement)
    for declarator in declarators:
        names, part = bound(declarator), declarator if len(declarators) > 1 else statement
        draft = found.add(",".join(names), part, declarator["init"], names, names if exported else [])
        draft.salt.append(node.value)
        if declarator["id"].kind != "Identifier" or node.value.endswith("using"):  # taking a value apart may throw
            draft.note(Fact.USED_BY_PARENT)
        if node.value == "var" and found.drafts[draft] is None:  # it is undefined until its line has run
            found.drafts[draft] = set()
        _note_mutable(draft, declarator["init"] if node.value == "const" else ABSENT)


def _note_mutable(draft: Draft, value: Syntax) -> None:
    if is_mutable(value):
        draft.note(Fact.MUTABLE)


def _common_js(found: Declared, statement: Syntax) -> None:
    assignment = statement["expression"]
    if (assignment.kind, assignment.value) != ("AssignmentExpression", "="):
        return
    target, value = dotted(assignment["left"]), assignment["right"]
    owner, _, name = target.rpartition(".")
    if owner in ("exports", "module.exports"):
        exports = [(name, statement, value)]
    elif target != "module.exports":
        return
    elif _is_a_list_of_exports(value):
        exports = [(key_of(entry) or "", entry, entry) for entry in value.children]
        found.add("exports", statement, ABSENT, [], [])
    else:
        exports = [(WHOLE, statement, value)]
    found.unowned.append(assignment["left"])
    for name, part, evaluates in exports:
        draft = found.add("exports" if name == WHOLE else f"exports.{name}", part, evaluates, [], [name])
        _note_mutable(draft, evaluates["value"] or evaluates)


def _is_a_list_of_exports(value: Syntax) -> bool:
    plain = all(entry.kind != "SpreadElement" and key_of(entry) for entry in value.children)
    return value.kind == "ObjectExpression" and plain
