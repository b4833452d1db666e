"""The shim: a generated xunit 2 project that compiles the sources of an xunit.v3 suite.

It lives only in the workspace. There it takes the place of the suite's own project file, and so
keeps its name, key, references and data files. It is refused while the suite uses something that
xunit 2 lacks. The second half of this file finds those uses, for `mutaflow xunit-v3` too.
"""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import SubElement, tostring

from mutaflow.languages.documents import read_xml
from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.frameworks import read_framework_config
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.dotnet.syntax.names import DOTTED, SIMPLE_NAMES, attributes, identifier, last_name
from mutaflow.languages.paths import folder_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.syntax import tree
from mutaflow.syntax.tree import Syntax
from mutaflow.system import globs
from mutaflow.system.tree import Tree

_PACKAGES = {
    "Microsoft.NET.Test.Sdk": "18.0.1",
    "xunit": "2.9.3",
    "xunit.runner.visualstudio": "3.1.5",
}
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


def project_files(tree: Tree, target: Target) -> dict[str, bytes]:
    """The project files to lay over the workspace."""
    sources = {test: _sources(tree, test) for test in target.tests if _may_be_xunit(tree, test)}
    all_sources = sorted({file for files in sources.values() for file in files})
    excluded = _excluded(target, all_sources)
    if uses := find_v3_uses(tree.root, [file for file in all_sources if file not in excluded]):
        raise UsageError(
            f'the shim of target "{target.name}" cannot run these tests as xunit.v3 does',
            "Decide in pipeline.yaml: list their files under `shim: {exclude: [...]}`, "
            "which leaves out all tests in them, or remove `shim` to run every test. "
            "`mutaflow xunit-v3` says what each would cost.",
            map(str, uses),
        )
    return {
        test: _project(tree, test, [_item(test, file) for file in own if file in excluded])
        for test, own in sources.items()
    }


def _sources(tree: Tree, test: str) -> list[str]:
    return [file for file in tree.under(folder_of(test)) if file.endswith(".cs")]


def _may_be_xunit(tree: Tree, test: str) -> bool:
    """Whether a test project needs the shim. Those of other frameworks stay as they are."""
    codes = map(tree.read, _sources(tree, test))
    return any(mark in code for code in codes for mark in (b"[Fact", b"[Theory", b"Xunit"))


def _excluded(target: Target, sources: Sequence[str]) -> set[str]:
    patterns = target.shim.exclude if target.shim else ()
    if idle := [pattern for pattern in patterns if not globs.matching(sources, [pattern])]:
        raise UsageError(
            f'"{idle[0]}", which the shim of target "{target.name}" excludes, matches no file of its tests',
            "Write it from the folder of pipeline.yaml, or remove it.",
        )
    return set(globs.matching(sources, patterns))


def _item(project: str, file: str) -> str:
    """A file as an item of the project, with the characters escaped that MSBuild would read."""
    path = posixpath.relpath(file, folder_of(project))
    return "".join(f"%{ord(letter):02X}" if letter in "%$@;*?'" else letter for letter in path)


def _project(tree: Tree, test: str, excluded: Sequence[str]) -> bytes:
    """The suite's project file, with settings at its end that make it one for xunit 2."""
    project = read_xml(tree.root, test)
    properties = SubElement(project, "PropertyGroup")
    for name, value in _PROPERTIES.items():
        SubElement(properties, name).text = value
    items = SubElement(project, "ItemGroup")
    SubElement(items, "PackageReference", Remove=";".join(_REMOVED))
    for name, version in _PACKAGES.items():
        if_central = {"VersionOverride": version, "Condition": _IS_CENTRAL}
        otherwise = {"Version": version, "Condition": f"!({_IS_CENTRAL})"}
        for keys in (if_central, otherwise):
            SubElement(items, "PackageReference", {"Include": name, **keys})
    # ITestOutputHelper moved out of this namespace in v3.
    SubElement(items, "Using", Include="Xunit.Abstractions")
    for path in excluded:
        SubElement(items, "Compile", Remove=path)
    return cast(bytes, tostring(project, encoding="utf-8"))


# What xunit 2 lacks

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
"""Whether each construct can be written for xunit 2 with no change in what it tests."""
_WORDS = (b"Explicit", b"Skip", b"TestContext", b"ValueTask", b"TheoryDataRow", b"AssemblyFixture")
"""A file without any of these needs no parser."""
_VERSION_SYMBOLS = [f"NET{major}_0_OR_GREATER" for major in range(5, 11)]
_SYMBOLS = ";".join(["DEBUG", "TRACE", "NET", "NETCOREAPP", *_VERSION_SYMBOLS])
_SKIPS = ("Skip", "SkipWhen", "SkipUnless")
_TESTS = ("Fact", "Theory")


@dataclass(frozen=True)
class V3Use:
    """A place where a suite uses something that xunit 2 lacks."""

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
    """The uses in the code that a debug build for the current .NET compiles."""
    texts = {}
    for file in files:
        data = (root / file).read_bytes()
        if any(word in data for word in _WORDS):
            texts[file] = syntax.read(data)
    sources = [tree.Source(text, _SYMBOLS) for text in texts.values()]
    answers = parser.dump(sources) if sources else []
    uses = []
    for (file, text), answer in zip(texts.items(), answers, strict=True):
        uses += _uses_in(file, tree.parsed(text, answer), _runs_explicit_tests(root / file))
    return uses


def _uses_in(file: str, parsed: tree.Parsed, explicit_tests_run: bool) -> list[V3Use]:
    uses = []
    for node in parsed.root.walk():
        for construct, place in _constructs(node):
            line = parsed.text.position(place.start).line
            is_bearing = explicit_tests_run or not _is_in_an_explicit_test(node)
            uses.append(V3Use(file, line, construct, parsed.text.line(line).strip(), is_bearing))
    return sorted(dict.fromkeys(uses), key=lambda use: use.line)


def _constructs(node: Syntax) -> Iterator[tuple[str, Syntax]]:
    if node.kind == "Attribute":
        yield from _of_attribute(node)
    elif node.kind == "MethodDeclaration":
        yield from _of_method(node)
    elif _is_member(node, "Assert", _SKIPS):
        yield "dynamic-skip", node
    elif _is_member(node, "TestContext", ["Current"]):
        is_token = last_name(node.parent) == "CancellationToken"
        yield "cancellation-token" if is_token else "test-context", node
    elif node.kind in SIMPLE_NAMES and identifier(node) in ("ITestContext", "ITestContextAccessor"):
        yield "test-context", node
    elif node.kind in SIMPLE_NAMES and identifier(node) in ("TheoryDataRow", "ITheoryDataRow"):
        yield "theory-data-row", node


def _is_member(node: Syntax, owner: str, names: Sequence[str]) -> bool:
    return node.kind in DOTTED and last_name(node.children[0]) == owner and last_name(node) in names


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
    """The uses of ValueTask. xunit 2 compiles a test that returns one, and never waits for it."""
    returned = next(child for child in method.children if child.kind != "AttributeList")
    if last_name(returned) != "ValueTask":
        return
    is_hook = identifier(method) in ("InitializeAsync", "DisposeAsync")
    if _is_test(method):
        yield "valuetask-test", returned
    elif is_hook and _has_a_lifetime(method.parent):
        yield "valuetask-lifetime", returned


def _has_a_lifetime(owner: Syntax) -> bool:
    bases = {last_name(base.children[0]) for base in owner.first("BaseList").children}
    return "IAsyncLifetime" in bases or any(map(_is_test, owner.all("MethodDeclaration")))


def _is_test(method: Syntax) -> bool:
    return any(name.endswith(_TESTS) for name in attributes(method))


def _is_in_an_explicit_test(node: Syntax) -> bool:
    methods = (outer for outer in (node, *node.ancestors()) if outer.kind == "MethodDeclaration")
    groups = (group for method in methods for group in method.all("AttributeList"))
    marks = (mark for group in groups for mark in group.all("Attribute"))
    return any(
        construct == "explicit" and argument.first("TrueLiteralExpression")
        for mark in marks
        if not last_name(mark.children[0]).endswith("Data")
        for construct, argument in _of_attribute(mark)
    )


def _runs_explicit_tests(source: Path) -> bool:
    """Whether the nearest xunit.runner.json, up to the project's folder, runs explicit tests."""
    for folder in source.resolve().parents:
        if (config := folder / "xunit.runner.json").is_file():
            try:
                return str(read_framework_config(config).get("explicit")).lower() in ("on", "only")
            except ValueError as error:
                what = f"{config} is not a JSON object: {error}"
                raise UsageError(what, "Mend the file.") from None
        if any(folder.glob("*.csproj")):
            break
    return False
