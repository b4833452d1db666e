"""Where tests go in a C# file, and what a new file looks like."""

from pathlib import PurePosixPath

from mutaflow.improve import places
from mutaflow.improve.candidates import Host, Place
from mutaflow.languages.dotnet.syntax import vocabulary
from mutaflow.languages.dotnet.syntax.names import attributes, identifier, spelt
from mutaflow.model.text import Text
from mutaflow.syntax.tree import Parsed, Syntax

_NAMESPACES = ("NamespaceDeclaration", "FileScopedNamespaceDeclaration")
_CLASS_MARKS = ("TestClass", "TestFixture")
_UNIT = "    "


def is_test(member: Syntax) -> bool:
    marks = attributes(member)
    return member.kind == "MethodDeclaration" and any(mark.endswith(vocabulary.TEST_ATTRIBUTES) for mark in marks)


def host(file: Parsed, model: Text) -> Host:
    text, unit, nodes = file.text, places.unit_of(model, _UNIT), list(file.root.walk())
    suites: dict[str, Place] = {}
    for each in _classes(file):
        brace = next(token for token in each.tokens if token.value == "}")
        members = [child for child in each.children if child.kind.endswith("Declaration")]
        suites.setdefault(identifier(each), places.end_of_block(text, brace, members[-1] if members else None, unit))
    usings = [each for each in nodes if each.kind == "UsingDirective"]
    others = (each for each in file.root.children if each.kind not in ("UsingDirective", "ExternAliasDirective"))
    return Host(
        suites,
        places.for_imports(text, usings[-1] if usings else None, next(others, None)),
        frozenset(identifier(each) for each in nodes if each.kind in ("MethodDeclaration", "ClassDeclaration")),
        {spelt(each): "" for each in usings},
        unit,
    )


def frame(neighbour: Parsed, path: str) -> str:
    text, root, unit = neighbour.text, neighbour.root, places.unit_of(neighbour.text, _UNIT)
    usings = [text.cut(each.span) for each in root.walk() if each.kind == "UsingDirective" and not each.has("global")]
    marks = [f"[{mark}]" for each in _classes(neighbour)[:1] for mark in attributes(each) if mark in _CLASS_MARKS]
    lines = [*marks, f"public class {PurePosixPath(path).stem.replace('.', '')}", "{", "}"]
    if namespace := root.first(*_NAMESPACES):
        named = f"namespace {spelt(namespace.children[0])}"
        in_braces = namespace.kind == "NamespaceDeclaration"
        lines = [named, "{", *(unit + line for line in lines), "}"] if in_braces else [f"{named};", "", *lines]
    return "\n".join([*usings, *[""] * bool(usings), *lines, ""])


def _classes(file: Parsed) -> list[Syntax]:
    """Those that a test can run in: first the ones that have tests."""
    found = [each for each in file.root.walk() if each.kind == "ClassDeclaration" and each.has("}")]
    usable = [each for each in found if not each.has("abstract", "private") and not each.first("TypeParameterList")]
    return sorted(usable, key=lambda each: not any(map(is_test, each.children)))
