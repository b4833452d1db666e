"""The generated xunit 2 project that compiles an xunit.v3 suite's sources, and lives only in the workspace.

It takes the place of the suite's own project file, and so keeps its name, key, references and data files.
"""

import posixpath
from collections.abc import Sequence
from typing import cast
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import fromstring

from mutaflow.languages.dotnet import xunit_v3
from mutaflow.languages.dotnet.checks import folder_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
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
    if hits := xunit_v3.detect(tree.root, [file for file in every if file not in excluded]):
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
