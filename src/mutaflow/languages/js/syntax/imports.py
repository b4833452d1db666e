"""Import and export lists, and their CommonJS forms: each name is a declaration with no text of its own."""

from collections.abc import Iterator

from mutaflow.languages.js.syntax.facts import WHOLE, Fact
from mutaflow.languages.js.syntax.names import MEMBERS, bare, dotted, key_of, literal
from mutaflow.syntax.outline import Draft
from mutaflow.syntax.tree import Syntax

_TAKEN = {"ImportDefaultSpecifier": "default", "ExportDefaultSpecifier": "default"}


def listed(statement: Syntax, module: Draft) -> list[Draft] | None:
    """None for a statement that does more than import and export."""
    kind = statement.kind
    if kind == "ImportDeclaration":
        specifier = _load(statement, statement["source"].value, module)
        return [
            _import(entry["local"].value, specifier, _taken(entry), module) for entry in statement.each("specifiers")
        ]
    if kind in ("ExportNamedDeclaration", "ExportAllDeclaration") and not statement["declaration"]:
        return list(_exports(statement, module))
    if kind == "TSImportEqualsDeclaration" and not statement.has("export"):
        source = literal(statement["moduleReference"]["expression"])
        return [_import(statement["id"].value, _load(statement, source, module), WHOLE, module)] if source else None
    if kind == "VariableDeclaration" and len(statement.children) == 1:
        return _required(statement.children[0], module)
    return None


def _load(statement: Syntax, specifier: str, module: Draft) -> str:
    if not statement.has("type"):
        module.note(Fact.LOADS, specifier)
    return specifier


def _taken(specifier: Syntax) -> str:
    named = specifier["imported"] or (specifier["local"] if specifier.kind == "ExportSpecifier" else None)
    return named.value if named else _TAKEN.get(specifier.kind, WHOLE)


def _import(local: str, specifier: str, taken: str, module: Draft) -> Draft:
    facts: dict[str, list[str]] = {Fact.BINDS: [local], Fact.TAKES: [specifier, taken]}
    return Draft(f"import {local}", [], module, [specifier, taken], facts)


def _exports(statement: Syntax, module: Draft) -> Iterator[Draft]:
    source = statement["source"]
    if source:
        _load(statement, source.value, module)
    if statement.kind == "ExportAllDeclaration":
        module.note(Fact.PASSES_ON, source.value)
    for entry in statement.each("specifiers"):
        name, taken = entry["exported"].value, _taken(entry)
        origin: dict[str, list[str]] = {Fact.TAKES: [source.value, taken]} if source else {Fact.MENTIONS: [taken]}
        yield Draft(f"export {name}", [], module, [source.value, taken], {Fact.EXPORTS: [name], **origin})


def _required(declarator: Syntax, module: Draft) -> list[Draft] | None:
    """`const m = require("m")`, `const { a, b: c } = require("m")` and `const a = require("m").a`."""
    pattern, call, taken = declarator["id"], bare(declarator["init"]), WHOLE
    if call.kind in MEMBERS and pattern.kind == "Identifier":
        call, taken = bare(call["object"]), key_of(call, "property") or ""
    specifier = literal(call["arguments"]) if dotted(call["callee"]) == "require" else None
    pairs = [(pattern, taken)]
    if pattern.kind == "ObjectPattern":
        pairs = [(entry["value"], key_of(entry) or "") for entry in pattern.each("properties")]
    if not specifier or not all(local.kind == "Identifier" and name for local, name in pairs):
        return None
    module.note(Fact.LOADS, specifier)
    return [_import(local.value, specifier, name, module) for local, name in pairs]
