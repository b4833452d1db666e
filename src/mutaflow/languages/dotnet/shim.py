"""The generated xunit 2 project that compiles an xunit.v3 suite's sources, and lives only in the workspace.

It takes the place of the suite's own project file, and so keeps its name, key, references and data files.
"""

import json
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import fromstring

from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.dotnet.syntax.names import DOTTED, SIMPLE_NAMES, attributes, identifier, last_name
from mutaflow.languages.paths import folder_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.syntax import tree
from mutaflow.syntax.tree import Syntax
from mutaflow.system import globs
from mutaflow.system.tree import Tree

_PACKAGES = {"Microsoft.NET.Test.Sdk": "18.0.1", "xunit": "2.9.3", "xunit.runner.visualstudio": "3.1.5"}
_REMOVED = ("xunit.v3*", "xunit.analyzers", "Microsoft.Testing.*", *_PACKAGES)
_PROPERTIES = {
    "IsTestProject": "true",
    "IsTestingPlatformApplication": "false",
    "UseMicrosoftTestingPlatformRunner": "false",
    "TestingPlatformDotnetTestSupport": "false",
    "TreatWarningsAsErrors": "false",
    "RestoreLockedMode": "false",
    "CentralPackageVersionOverrideEnabled": "true",
}
_IS_CENTRAL = "'$(ManagePackageVersionsCentrally)' == 'true'"


def overlay(tree: Tree, target: Target) -> tuple[dict[str, bytes], tuple[str, ...]]:
    """The files to lay over the workspace, and the test projects to run there."""
    sources = {test: _sources(tree, test) for test in target.tests if _may_be_xunit(tree, test)}
    every = sorted({file for files in sources.values() for file in files})
    excluded = _excluded(target, every)
    if hits := find_v3_uses(tree.root, [file for file in every if file not in excluded]):
        raise UsageError(
            f'the shim of target "{target.name}" cannot run these tests as xunit.v3 does',
            "Decide in pipeline.yaml: list their files under `shim: {exclude: [...]}`, which leaves out all tests in "
            "them, or remove `shim` to run every test, more slowly. `mutaflow xunit-v3` says what each would cost.",
            map(str, hits),
        )
    files = {
        test: _project(tree.read(test), [_from(test, file) for file in own if file in excluded])
        for test, own in sources.items()
    }
    return files, target.tests


def _sources(tree: Tree, test: str) -> list[str]:
    return [file for file in tree.under(folder_of(test)) if file.endswith(".cs")]


def _may_be_xunit(tree: Tree, test: str) -> bool:
    """A target may have NUnit or MSTest projects too, which stay as they are."""
    return any(mark in tree.read(file) for file in _sources(tree, test) for mark in (b"[Fact", b"[Theory", b"Xunit"))


def _excluded(target: Target, sources: Sequence[str]) -> set[str]:
    patterns = target.shim.exclude if target.shim else ()
    if idle := [pattern for pattern in patterns if not globs.matching(sources, [pattern])]:
        what = f'"{idle[0]}", which the shim of target "{target.name}" excludes, matches no file of its tests'
        raise UsageError(what, "Write it from the folder of pipeline.yaml, or remove it.")
    return set(globs.matching(sources, patterns))


def _from(project: str, file: str) -> str:
    """As an item of the project: MSBuild gives these characters a meaning."""
    path = posixpath.relpath(file, folder_of(project))
    return "".join(f"%{ord(each):02X}" if each in "%$@;*?'" else each for each in path)


def _project(original: bytes, excluded: Sequence[str]) -> bytes:
    project = cast(Element, fromstring(original))
    for element in project.iter():
        element.tag = element.tag.rpartition("}")[2]
    properties = SubElement(project, "PropertyGroup")
    for name, value in _PROPERTIES.items():
        SubElement(properties, name).text = value
    items = SubElement(project, "ItemGroup")
    SubElement(items, "PackageReference", Remove=";".join(_REMOVED))
    for name, version in _PACKAGES.items():
        SubElement(items, "PackageReference", Include=name, VersionOverride=version, Condition=_IS_CENTRAL)
        SubElement(items, "PackageReference", Include=name, Version=version, Condition=f"!({_IS_CENTRAL})")
    # ITestOutputHelper moved out of this namespace in v3.
    SubElement(items, "Using", Include="Xunit.Abstractions")
    for path in excluded:
        SubElement(items, "Compile", Remove=path)
    return cast(bytes, tostring(project, encoding="utf-8"))


# Finds what an xunit.v3 suite uses that xunit 2 lacks, and so would break a shim.


_CONSTRUCTS = {
    "explicit": False,
    "dynamic-skip": False,
    "test-context": False,
    "assembly-fixture": False,
    "cancellation-token": True,
    "valuetask-lifetime": True,
    "valuetask-test": True,
    "theory-data-row": True,
}
"""Whether each can be written for xunit 2 with no change in what it tests."""
_WORDS = (b"Explicit", b"Skip", b"TestContext", b"ValueTask", b"TheoryDataRow", b"AssemblyFixture")
"""A file without any of these needs no parser."""
_SYMBOLS = ";".join(["DEBUG", "TRACE", "NET", "NETCOREAPP", *(f"NET{major}_0_OR_GREATER" for major in range(5, 11))])
_SKIPS = ("Skip", "SkipWhen", "SkipUnless")
_TESTS = ("Fact", "Theory")


@dataclass(frozen=True)
class V3Use:
    file: str
    line: int
    construct: str
    snippet: str
    is_bearing: bool
    """Whether the code runs, and so covers something, in an ordinary run."""

    @property
    def is_translatable(self) -> bool:
        return _CONSTRUCTS[self.construct]

    @property
    def compile_ability(self) -> str:
        return "clean-translatable" if self.is_translatable else "no-v2-equivalent"

    @property
    def coverage_impact(self) -> str:
        return "bearing" if self.is_bearing else "neutral"

    def __str__(self) -> str:
        kind = f"{self.construct} ({self.compile_ability}, {self.coverage_impact})"
        return f"{self.file}:{self.line}: {kind}: {self.snippet}"


def find_v3_uses(root: Path, files: Sequence[str]) -> list[V3Use]:
    """Reads the code that a debug build for today's .NET compiles."""
    contents = {file: (root / file).read_bytes() for file in files}
    texts = {file: syntax.read(data) for file, data in contents.items() if any(word in data for word in _WORDS)}
    sources = [tree.Source(text, _SYMBOLS) for text in texts.values()]
    answers = parser.dump(sources) if sources else []
    return [
        hit
        for (file, text), answer in zip(texts.items(), answers, strict=True)
        for hit in _uses_in(file, tree.parsed(text, answer), _runs_explicit_tests(root / file))
    ]


def _uses_in(file: str, parsed: tree.Parsed, explicit_tests_run: bool) -> list[V3Use]:
    hits = []
    for node in parsed.root.walk():
        for construct, place in _constructs(node):
            line = parsed.text.position(place.start).line
            is_bearing = explicit_tests_run or not _is_in_an_explicit_test(node)
            hits.append(V3Use(file, line, construct, parsed.text.line(line).strip(), is_bearing))
    return sorted(dict.fromkeys(hits), key=lambda hit: hit.line)


def _constructs(node: Syntax) -> Iterator[tuple[str, Syntax]]:
    if node.kind == "Attribute":
        yield from _of_attribute(node)
    elif node.kind == "MethodDeclaration":
        yield from _of_method(node)
    elif node.kind in DOTTED and last_name(node.children[0]) == "Assert" and last_name(node) in _SKIPS:
        yield "dynamic-skip", node
    elif node.kind in DOTTED and (last_name(node.children[0]), last_name(node)) == ("TestContext", "Current"):
        yield "cancellation-token" if last_name(node.parent) == "CancellationToken" else "test-context", node
    elif node.kind in SIMPLE_NAMES and identifier(node) in ("ITestContext", "ITestContextAccessor"):
        yield "test-context", node
    elif node.kind in SIMPLE_NAMES and identifier(node) in ("TheoryDataRow", "ITheoryDataRow"):
        yield "theory-data-row", node


def _of_attribute(attribute: Syntax) -> Iterator[tuple[str, Syntax]]:
    name = last_name(attribute.children[0]).removesuffix("Attribute")
    if name == "AssemblyFixture":
        yield "assembly-fixture", attribute
    if name.endswith((*_TESTS, "Data")):
        for argument in attribute.first("AttributeArgumentList").children:
            key = identifier(argument.first("NameEquals").first("IdentifierName"))
            if key == "Explicit":
                yield "explicit", argument
            elif key in ("SkipWhen", "SkipUnless"):
                yield "dynamic-skip", argument


def _of_method(method: Syntax) -> Iterator[tuple[str, Syntax]]:
    """xunit 2 compiles a test that returns a ValueTask, and never waits for it."""
    returned = next(child for child in method.children if child.kind != "AttributeList")
    if last_name(returned) != "ValueTask":
        return
    if _is_test(method):
        yield "valuetask-test", returned
    elif identifier(method) in ("InitializeAsync", "DisposeAsync") and _has_a_lifetime(method.parent):
        yield "valuetask-lifetime", returned


def _has_a_lifetime(owner: Syntax) -> bool:
    bases = {last_name(base.children[0]) for base in owner.first("BaseList").children}
    return "IAsyncLifetime" in bases or any(map(_is_test, owner.all("MethodDeclaration")))


def _is_test(method: Syntax) -> bool:
    return any(name.endswith(_TESTS) for name in attributes(method))


def _is_in_an_explicit_test(node: Syntax) -> bool:
    methods = (each for each in (node, *node.ancestors()) if each.kind == "MethodDeclaration")
    marks = (mark for method in methods for group in method.all("AttributeList") for mark in group.all("Attribute"))
    return any(
        construct == "explicit" and argument.first("TrueLiteralExpression")
        for mark in marks
        if not last_name(mark.children[0]).endswith("Data")
        for construct, argument in _of_attribute(mark)
    )


def _runs_explicit_tests(source: Path) -> bool:
    """By the nearest xunit.runner.json, up to the project's folder."""
    for folder in source.resolve().parents:
        if (config := folder / "xunit.runner.json").is_file():
            try:
                return str(json.loads(config.read_bytes()).get("explicit")).lower() in ("on", "only")
            except (ValueError, AttributeError) as error:
                raise UsageError(f"{config} is not a JSON object: {error}", "Mend the file.") from None
        if any(folder.glob("*.csproj")):
            break
    return False
