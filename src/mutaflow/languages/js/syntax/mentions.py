"""What a JavaScript declaration names, loads and writes to."""

from collections.abc import Iterator

from mutaflow.languages.js.syntax import vocabulary
from mutaflow.languages.js.syntax.facts import Fact
from mutaflow.languages.js.syntax.names import (
    CALLS,
    CLASSES,
    MEMBERS,
    bare,
    dotted,
    first_argument,
    key_of,
    literal,
    targets,
)
from mutaflow.languages.js.syntax.scopes import Scopes, is_reference
from mutaflow.languages.js.syntax.specifiers import SCRIPTS
from mutaflow.syntax.outline import Draft
from mutaflow.syntax.tree import ABSENT, Syntax

_Found = Iterator[tuple[Fact, str]]


def note_mentions(draft: Draft, scopes: Scopes) -> None:
    found: dict[Fact, set[str]] = {}
    for node in draft.own:
        for fact, value in _facts(node, scopes):
            found.setdefault(fact, set()).add(value)
    for fact, values in found.items():
        draft.note(fact, *sorted(values - {""}))


def _facts(node: Syntax, scopes: Scopes) -> _Found:
    kind = node.kind
    if kind in ("Identifier", "JSXIdentifier"):
        if is_reference(node) and scopes.is_free(node):
            yield Fact.MENTIONS, _reference(node)
    elif kind in CALLS or kind in ("ImportExpression", "TSImportType"):
        yield from _call(node, scopes)
    elif kind in ("StringLiteral", "TemplateElement"):
        if node.value.endswith(SCRIPTS) and not _is_a_load(node.parent):
            yield Fact.NAMES_FILES, node.value
    elif kind == "ThisExpression":
        if not any(ancestor.kind in CLASSES for ancestor in node.ancestors()):
            yield Fact.MENTIONS, "this"
    elif kind in ("JSXElement", "JSXFragment"):  # the classic transform calls one of these
        yield from ((Fact.MENTIONS, name) for name in ("React", "h", "jsx", "Fragment", "createElement"))
    for target in targets(_written(node)):
        yield from _change(Fact.ASSIGNS, target, scopes)
        if target.kind == "Identifier" and _runs_before_each_test(node):
            yield Fact.RENEWS, target.value


def _reference(name: Syntax) -> str:
    access = name.parent
    member = key_of(access, "property") if name.role == "object" and access.kind in MEMBERS else None
    if (name.value, member) == ("module", "exports"):
        inner = key_of(access.parent, "property") if access.parent.kind in MEMBERS and access.role == "object" else None
        return f"exports.{inner}" if inner else "exports"
    return f"{name.value}.{member}" if member else name.value


def _is_a_load(node: Syntax) -> bool:
    imports = node.kind in ("ImportExpression", "TSImportType") or node["callee"].kind == "Import"
    return imports or dotted(node["callee"]) in vocabulary.LOADERS


def _call(call: Syntax, scopes: Scopes) -> _Found:
    callee, argument = bare(call["callee"]), first_argument(call) or call["argument"]
    name = dotted(callee)
    if name in vocabulary.HOISTED:
        yield Fact.HOISTED, ""
    if _is_a_load(call):
        if (specifier := literal(argument["literal"] or argument)) is not None:
            yield Fact.REQUIRES, specifier
        elif not _is_a_load(argument):
            yield Fact.REFLECTS_ALL, ""
    elif name in vocabulary.REFLECTING:
        yield Fact.REFLECTS_ALL, ""
    elif name in vocabulary.WRITING_CALLS:
        yield from _change(Fact.ASSIGNS, argument, scopes)
    elif callee.kind in MEMBERS and key_of(callee, "property") not in vocabulary.READING:
        yield from _change(Fact.CALLS_ON, callee["object"], scopes)


def _written(node: Syntax) -> Syntax:
    if node.kind == "UpdateExpression" or (node.kind, node.value) == ("UnaryExpression", "delete"):
        return node["argument"]
    return node["left"] if node.kind in ("AssignmentExpression", "ForInStatement", "ForOfStatement") else ABSENT


def _change(fact: Fact, target: Syntax, scopes: Scopes, through_alias: bool = True) -> _Found:
    """A change to `a.b[c].d`, or to `a.get(b).c`, is a change to `a`; and to what `a` is a local name for."""
    while (target := bare(target)).kind in (*MEMBERS, *CALLS):
        target = target["object"] or target["callee"]["object"]
    if target.kind != "Identifier":
        return
    if scopes.is_free(target):
        yield fact, _reference(target)
    elif through_alias and (fact is Fact.CALLS_ON or target.role == "object"):
        for value in _initialisers(target):
            yield from _change(Fact.CALLS_ON, value, scopes, through_alias=False)


def _initialisers(local: Syntax) -> Iterator[Syntax]:
    for block in local.ancestors():
        for declarator in (child for statement in block.all("VariableDeclaration") for child in statement.children):
            if any(target.value == local.value for target in targets(declarator["id"])):
                yield declarator["init"] or block["right"]


def _runs_before_each_test(assignment: Syntax) -> bool:
    """And on every path: it is a statement of the hook's own body."""
    holder = assignment.parent
    function = holder.parent.parent if holder.kind == "ExpressionStatement" else holder
    return assignment.value == "=" and dotted(function.parent["callee"]) in vocabulary.EACH_HOOKS
