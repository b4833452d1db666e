"""Splits a C# file into types and members."""

from collections.abc import Iterator

from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.bodies import bodies
from mutaflow.languages.dotnet.syntax.directives import directives
from mutaflow.languages.dotnet.syntax.facts import Fact
from mutaflow.languages.dotnet.syntax.members import member, note_fields
from mutaflow.languages.dotnet.syntax.mentions import note_mentions
from mutaflow.languages.dotnet.syntax.names import attributes, identifier, last_name, spelt, strings
from mutaflow.languages.dotnet.syntax.receivers import Receivers
from mutaflow.syntax.hashing import Hasher
from mutaflow.syntax.outline import FILE, Draft, Outline, finish, opaque, share_out
from mutaflow.syntax.tree import Parsed, Syntax

_NAMESPACES = ("NamespaceDeclaration", "FileScopedNamespaceDeclaration")
_TYPES = tuple(f"{kind}Declaration" for kind in ("Class", "Struct", "Interface", "Record", "RecordStruct", "Union"))
_WHOLE_TYPES = ("EnumDeclaration", "DelegateDeclaration")
"""Not split: the order of an enum's members gives their values."""


def outline(parsed: Parsed) -> Outline:
    if parsed.error:
        return opaque(parsed.text, parsed.error)
    file = Draft(FILE, [parsed.root], None)
    drafts = [file, *_top_level(parsed.root, file), *_in_namespace(parsed.root, file, "")]
    share_out(drafts)
    nodes = list(parsed.root.walk())
    receivers = Receivers({identifier(node) for node in nodes if node.kind == "TypeParameter"})
    for draft in drafts:
        note_mentions(draft, receivers)
    found = directives(parsed)
    hasher = Hasher(parsed, [parsed.text.cut(token.span) for token in parsed.tokens], found)
    whole = finish(
        parsed, hasher, drafts, (string for node in nodes for string in strings(node)), bodies(drafts, found)
    )
    inside = {
        node
        for node in nodes
        if node.kind in ("Block", "ArrowExpressionClause") and node.parent.kind.endswith("Declaration")
    }
    return whole._replace(signatures=hasher.of(list(parsed.root.walk(inside)), ()))


def _top_level(root: Syntax, file: Draft) -> Iterator[Draft]:
    if statements := root.all("GlobalStatement"):
        yield Draft("<top-level>", statements, file, facts={Fact.TYPE: ["Program", "Program"]})
    for group in root.all("AttributeList"):
        yield Draft(f"[{','.join(map(_attribute_name, group.all('Attribute')))}]", [group], file, facts=_everywhere())


def _attribute_name(attribute: Syntax) -> str:
    return last_name(attribute.children[0])


def _everywhere() -> dict[str, list[str]]:
    return {Fact.GLOBAL: [], Fact.AMBIENT: []}


def _in_namespace(scope: Syntax, file: Draft, prefix: str) -> Iterator[Draft]:
    for node in scope.children:
        if node.kind in _NAMESPACES:
            yield from _in_namespace(node, file, f"{prefix}{spelt(node.children[0])}.")
        elif node.kind == "UsingDirective":
            yield from _using(node, file)
        elif node.kind in (*_TYPES, *_WHOLE_TYPES):
            yield from _type(node, file, prefix, prefix)


def _using(node: Syntax, file: Draft) -> Iterator[Draft]:
    """A using stays part of its file. What it adds to the meaning of names is declared beside it."""
    target, owner = last_name(node.children[-1]), file
    if node.has("global"):
        owner = Draft(f"global using {spelt(node.children[-1])}", [node], file, facts={Fact.GLOBAL: []})
        yield owner
    if node.has("static"):
        owner.note(Fact.STATIC_USINGS, target)
        owner.note(Fact.MENTIONS, *(last_name(part) for part in node.children[-1].walk()))
    if equals := node.first("NameEquals"):
        alias = last_name(equals.children[0])
        named = [last_name(part) for part in node.children[-1].walk()]
        facts: dict[str, list[str]] = {Fact.TYPE: [alias, ""], Fact.BASES: [target], Fact.MENTIONS: named}
        yield Draft(f"using {alias}", [], owner, facts=facts)


def _type(node: Syntax, parent: Draft, prefix: str, plain_prefix: str) -> Iterator[Draft]:
    simple = identifier(node)
    arity = len(node.first("TypeParameterList").children)
    draft = Draft(f"{prefix}{simple}{f'`{arity}' if arity else ''}", [node], parent)
    draft.note(Fact.TYPE, simple, plain_prefix + simple)
    draft.note(Fact.BASES, *filter(None, (last_name(base.children[0]) for base in node.first("BaseList").children)))
    marks = attributes(node)
    if vocabulary.AMBIENT_ATTRIBUTES.intersection(marks):
        draft.note(Fact.AMBIENT)
    if "CollectionDefinition" in marks:
        draft.note(Fact.TYPE, "CollectionAttribute")
    yield draft
    if node.kind in _TYPES:
        for parameter in node.first("ParameterList").children:
            note_fields(draft, [identifier(parameter)], parameter)
        yield from _members(node, draft, f"{plain_prefix}{simple}.")


def _members(node: Syntax, owner: Draft, plain_prefix: str) -> Iterator[Draft]:
    for child in node.children:
        if child.kind in (*_TYPES, *_WHOLE_TYPES):
            yield from _type(child, owner, f"{owner.name}.", plain_prefix)
        elif child.kind == "ExtensionBlockDeclaration":
            for inner in child.children:
                if inner.kind.endswith("Declaration"):
                    yield member(inner, owner, receiver=child.first("ParameterList"))
        elif child.kind.endswith("Declaration"):
            yield member(child, owner)
