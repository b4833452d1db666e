"""The names that `import` and `require` bind."""

from collections.abc import Iterator

from mutaflow.improve.candidates import Import
from mutaflow.languages.js.syntax.names import CALLS, bare, bound, dotted, first_argument, key_of, literal
from mutaflow.syntax.tree import Parsed, Syntax

_LOADERS = ("require", "module.require", "vi.importActual", "jest.requireActual")


def is_load(node: Syntax) -> bool:
    """`require(...)` or `import(...)`."""
    callee = node["callee"]
    return node.kind == "ImportExpression" or (
        node.kind in CALLS and (callee.kind == "Import" or dotted(callee) in _LOADERS)
    )


def loaded(value: Syntax) -> str | None:
    """The module that a value is, or is a member of."""
    value = bare(bare(value)["object"] or value)
    value = bare(value["argument"]) if value.kind == "AwaitExpression" else value
    return literal(first_argument(value)) if is_load(value) else None


def is_import(statement: Syntax) -> bool:
    declarators = statement.each("declarations")
    return statement.kind == "ImportDeclaration" or (
        bool(declarators) and all(loaded(each["init"]) for each in declarators)
    )


def origins(root: Syntax) -> dict[str, str]:
    """`module#name` for each imported name; the module itself is `module#`."""
    found = {}
    for node in root.walk():
        for each in node.each("specifiers") if node.kind == "ImportDeclaration" else ():
            found[each["local"].value] = f"{node['source'].value}#{each['imported'].value}"
        if node.kind == "VariableDeclarator" and (module := loaded(node["init"])):
            found |= dict.fromkeys(bound(node), f"{module}#{bare(node['init'])['property'].value}")
            found |= {each["value"].value: f"{module}#{key_of(each)}" for each in node["id"].all("ObjectProperty")}
    return found


def one_by_one(fragment: Parsed) -> Iterator[Import]:
    def cut(node: Syntax) -> str:
        return " ".join(fragment.text.cut(node.span).split())

    for statement in filter(is_import, fragment.root.each("body")):
        end = ";" * statement.has(";")
        head, tail = f"import {'type ' * statement.has('type')}", f" from {cut(statement['source'])}{end}"
        for each in statement.each("specifiers"):
            if each.kind == "ImportSpecifier":
                yield Import(each["local"].value, f"{head}{{ ", cut(each), f" }}{tail}")
            else:
                yield Import(each["local"].value, "", f"{head}{cut(each)}{tail}")
        for each in statement.each("declarations"):
            head, tail = f"{statement.value} ", f" = {cut(each['init'])}{end}"
            for part in each["id"].all("ObjectProperty"):
                yield Import(part["value"].value, f"{head}{{ ", cut(part), f" }}{tail}")
            if each["id"].kind == "Identifier":
                yield Import(each["id"].value, "", f"{head}{cut(each['id'])}{tail}")
