"""Splits a module into declarations, suites and tests, and names them.

What is left over belongs to the module or the suite itself. The names are part of every baseline
id, so they must never change.
"""

from collections.abc import Sequence

from mutaflow.languages.js.syntax import suites
from mutaflow.languages.js.syntax.bodies import bodies
from mutaflow.languages.js.syntax.directives import directives
from mutaflow.languages.js.syntax.names import (
    CLASSES,
    MEMBERS,
    bare,
    bound,
    dotted,
    key_of,
    literal,
    spelt,
)
from mutaflow.syntax.hashing import Hasher
from mutaflow.syntax.outline import FILE, Draft, Outline, finish, opaque, share_out
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax
from mutaflow.system.files import digest

_TYPES = ("TSInterfaceDeclaration", "TSTypeAliasDeclaration", "TypeAlias", "InterfaceDeclaration")
_NAMED = (
    "FunctionDeclaration",
    "ClassDeclaration",
    "TSEnumDeclaration",
    "TSModuleDeclaration",
    "TSImportEqualsDeclaration",
)
_WHOLE_MODULE = "*"


def outline(parsed: Parsed) -> Outline:
    if parsed.error:
        return opaque(parsed.text, parsed.error)
    splitter = _Splitter(parsed.root)
    drafts = splitter.drafts
    share_out(drafts, splitter.unowned)
    found = directives(parsed)
    # The language reads every line ending in a template as \n.
    spellings = [token.value.replace("\r\n", "\n") for token in parsed.tokens]
    hasher = Hasher(parsed, spellings, found, _trailing_commas(spellings))
    return finish(parsed, hasher, drafts, bodies(drafts, found))


def _trailing_commas(words: Sequence[str]) -> set[int]:
    """The indexes of the commas that formatters add and drop. The last of `[a,,]` makes a hole."""
    found = set()
    for index in range(1, len(words) - 1):
        if words[index] == "," and words[index + 1] in (")", "]", "}"):
            makes_a_hole = words[index - 1] in (",", "[")
            if not makes_a_hole:
                found.add(index)
    return found


class _Splitter:
    """Collects a module's declarations, in the order of its text."""

    def __init__(self, root: Syntax) -> None:
        self._module = Draft(FILE, [root], None)
        self.drafts = [self._module]
        self.unowned: list[Syntax] = []
        """The statements that only list declarations. So a new one changes no other's hash."""
        for statement in root.each("body"):
            names = _listed_names(statement)
            if names is None:
                self._split(statement, self._module)
            else:
                self._add_listed(statement, names)

    def _split(self, statement: Syntax, scope: Draft) -> None:
        node = statement["declaration"] or statement
        if suites.holds_tests(statement):
            self._add_tests(statement, scope)
        elif node.kind == "VariableDeclaration":
            self._add_variables(statement, node, scope)
        elif statement.kind in ("ExportDefaultDeclaration", "TSExportAssignment"):
            value = statement["declaration"] or statement["expression"]
            self._add(next(iter(bound(node)), "default"), statement, scope, value)
        elif node.kind in _TYPES:
            self._add(f"type {bound(node)[0]}", statement, scope)
        elif node.kind == "TSDeclareFunction":
            self._add(f"{bound(node)[0]} signature", statement, scope)
        elif node.kind in _NAMED:
            self._add(bound(node)[0], statement, scope, node)
        elif scope is self._module:
            self._add_common_js_exports(statement)

    def _add(self, name: str, part: Syntax, scope: Draft, value: Syntax = ABSENT) -> Draft:
        """Adds a declaration. If its value is a class, each member is one too."""
        prefix = "" if scope is self._module else f"{scope.name} > "
        draft = Draft(prefix + name, [part], scope)
        self.drafts.append(draft)
        if bare(value).kind in CLASSES:
            for member in bare(value)["body"].children:
                self.drafts.append(Draft(f"{draft.name}.{_member_name(member)}", [member], draft))
        return draft

    def _add_listed(self, statement: Syntax, names: Sequence[tuple[str, str]]) -> None:
        """An imported or exported name has no text of its own. Its hash is that of its origin."""
        self.unowned.append(statement)
        for name, origin in names:
            self.drafts.append(Draft(name, [], self._module, salt=[origin]))
        if not names:
            self._module.salt.append(spelt(statement))

    def _add_variables(self, statement: Syntax, variables: Syntax, scope: Draft) -> None:
        declarators = variables.each("declarations")
        is_a_list = len(declarators) > 1
        if is_a_list:
            self.unowned.append(statement)
        for declarator in declarators:
            part = declarator if is_a_list else statement
            draft = self._add(",".join(bound(declarator)), part, scope, declarator["init"])
            draft.salt += [statement.kind, variables.value]  # its `export` and its `const`

    def _add_common_js_exports(self, statement: Syntax) -> None:
        assignment = statement["expression"]
        if (assignment.kind, assignment.value) != ("AssignmentExpression", "="):
            return
        target, value = dotted(assignment["left"]), assignment["right"]
        owner, _, name = target.rpartition(".")
        if owner in ("exports", "module.exports"):
            self._add(_export_name(name), statement, self._module, value)
        elif target == "module.exports":
            self._add("exports", statement, self._module, value)
            for entry in value.children if _is_a_list_of_exports(value) else ():
                self._add(_export_name(key_of(entry) or ""), entry, self._module)

    def _add_tests(self, statement: Syntax, scope: Draft) -> None:
        """Adds a suite, a test, or a loop or branch around some."""
        call = suites.call_of(statement)
        role = suites.role_of(call)
        inner = [] if role is suites.Role.TEST else suites.inner_statements(statement)
        name = _test_name(call) if role else _loop_name(statement, inner)
        draft = self._add(name, statement, scope)
        for nested in inner:
            self._split(nested, draft)


# Names


def _member_name(member: Syntax) -> str:
    words = [word for word in ("static", "get", "set") if member.has(word)]
    words.append(key_of(member) or f"[{spelt(member['key'])}]")
    if member.kind == "TSDeclareMethod":
        words.append("signature")
    return " ".join(words)


def _export_name(key: str) -> str:
    return "exports" if key == _WHOLE_MODULE else f"exports.{key}"


def _is_a_list_of_exports(value: Syntax) -> bool:
    if value.kind != "ObjectExpression":
        return False
    return all(entry.kind != "SpreadElement" and key_of(entry) for entry in value.children)


def _test_name(call: Syntax) -> str:
    title = suites.title(call)
    return spelt(call["arguments"]) if title is None else f'"{title}"'


def _loop_name(statement: Syntax, inner: Sequence[Syntax]) -> str:
    """A name that tells a loop or a branch from its siblings, whatever rows it runs over."""
    rows = [node for node in statement.walk(inner) if node.kind == "ArrayExpression"]
    header = "".join(node.value or node.kind for node in statement.walk({*inner, *rows}))
    return f"<{digest(header)[:6]}>"


# Lists of imports and exports


def _listed_names(statement: Syntax) -> list[tuple[str, str]] | None:
    """Each name that a statement imports or exports, with its origin.

    It is None for a statement that does more than that.
    """
    kind, source = statement.kind, statement["source"].value
    entries = statement.each("specifiers")
    if kind == "ImportDeclaration":
        return [(f"import {entry['local'].value}", _origin(source, entry)) for entry in entries]
    if kind in ("ExportNamedDeclaration", "ExportAllDeclaration") and not statement["declaration"]:
        return [(f"export {entry['exported'].value}", _origin(source, entry)) for entry in entries]
    if kind == "TSImportEqualsDeclaration" and not statement.has("export"):
        module = literal(statement["moduleReference"]["expression"])
        return [(f"import {statement['id'].value}", module)] if module else None
    if kind == "VariableDeclaration" and len(statement.children) == 1:
        return _required_names(statement.children[0])
    return None


def _origin(module: str, entry: Syntax) -> str:
    return f"{module} {spelt(entry)}"


def _required_names(declarator: Syntax) -> list[tuple[str, str]] | None:
    """The names of `m = require("m")`, `{ a, b: c } = require("m")` or `a = require("m").a`."""
    pattern, call, taken = declarator["id"], bare(declarator["init"]), _WHOLE_MODULE
    if call.kind in MEMBERS and pattern.kind == "Identifier":
        call, taken = bare(call["object"]), key_of(call, "property") or ""
    module = literal(call["arguments"]) if dotted(call["callee"]) == "require" else None
    pairs = [(pattern, taken)]
    if pattern.kind == "ObjectPattern":
        pairs = [(entry["value"], key_of(entry) or "") for entry in pattern.each("properties")]
    if not module or not all(local.kind == "Identifier" and name for local, name in pairs):
        return None
    return [(f"import {local.value}", f"{module} {name}") for local, name in pairs]
