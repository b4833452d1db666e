"""Evaluated MSBuild projects, and the choice of one target framework."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mutaflow.languages.dotnet import frameworks
from mutaflow.languages.dotnet.toolchain import numbers
from mutaflow.model.errors import UsageError


class Restored(NamedTuple):
    """What a restore found for one framework of a project."""

    packages: Mapping[str, str]
    shared_frameworks: tuple[str, ...]


class Reference(NamedTuple):
    path: str
    framework: str
    """Empty where MSBuild had nothing to choose."""
    is_linked: bool
    """False for an analyzer, a generator or a tool of the build."""


@dataclass(frozen=True)
class Project:
    """One project for one target framework. Paths are relative to pipeline.yaml."""

    path: str
    framework: str
    runtime: tuple[int, ...]
    """The version of .NET that it targets; empty for .NET Standard and .NET Framework."""
    rolls_forward: bool
    sdk: str
    assembly: str
    run_settings: str
    symbols: tuple[str, ...]
    compiled: tuple[str, ...]
    read: tuple[str, ...]
    """Resources, copied content, keys and the like."""
    references: tuple[Reference, ...]
    packages: Mapping[str, str]
    """Each restored package, in lower case, with its version."""
    shared_frameworks: tuple[str, ...] = ()
    """The runtimes that it needs, such as Microsoft.AspNetCore.App, be it through a reference."""
    is_mtp_application: bool = False
    redirects_to_mtp: bool = False
    """`dotnet test` hands it to Microsoft.Testing.Platform even where global.json does not ask for that."""
    starts_mtp: bool = False
    """It asks for that platform's command line in place of its framework's own."""

    @property
    def console(self) -> frameworks.Console | None:
        """The command line that its assembly has, unless it is that of Microsoft.Testing.Platform."""
        return None if self.starts_mtp else self.test_framework.console

    @property
    def test_framework(self) -> frameworks.Framework:
        return frameworks.among(self.packages)


@dataclass(frozen=True)
class Graph:
    """The projects of a target, each for the framework that is used."""

    source: Project
    tests: tuple[Project, ...]
    linked: tuple[Project, ...]
    """Every project whose code the tests can call: these two kinds, and what they refer to."""
    tools: tuple[Project, ...]
    """Projects that only the build runs."""


def parse(description: str, relative: Callable[[str], str], restored: Callable[[str, str], Restored]) -> Project:
    """Reads a file of msbuild/describe.targets. `restored` gets the assets file and the framework."""
    values: dict[str, list[str]] = defaultdict(list)
    for line in description.splitlines():
        kind, _, value = line.partition("=")
        values[kind] += [value] if value else []

    def one(kind: str) -> str:
        return "".join(values[kind][:1])

    references = (line.split("|", 2) for line in values["reference"])
    assets = restored(one("assets"), one("framework"))
    return Project(
        path=relative(one("project")),
        framework=one("framework"),
        runtime=numbers(one("version")) if one("platform") == ".NETCoreApp" else (),
        rolls_forward=one("roll_forward").lower().endswith("major"),
        sdk=one("sdk"),
        assembly=relative(one("assembly")),
        run_settings=one("run_settings") and relative(one("run_settings")),
        symbols=tuple(sorted({symbol for each in values["symbol"] for symbol in each.replace(",", " ").split()})),
        compiled=tuple(map(relative, values["compile"])),
        read=tuple(map(relative, values["read"])),
        references=tuple(Reference(relative(path), to, used.lower() != "false") for used, to, path in references),
        packages=assets.packages,
        shared_frameworks=assets.shared_frameworks,
        is_mtp_application=one("mtp_application").lower() == "true",
        redirects_to_mtp=one("redirects_to_mtp").lower() == "true",
        starts_mtp=one("starts_mtp").lower() == "true",
    )


def graph_of(projects: Sequence[Project], source: str, tests: Sequence[str], wanted: str, runtimes: set[int]) -> Graph:
    """`wanted` is the user's `target-framework`, and `runtimes` are the installed major versions."""
    suites = tuple(_best([each for each in projects if each.path == path], wanted, runtimes) for path in tests)
    variants = []
    for suite in suites:
        if not (found := [each for each in _reached(projects, [suite], tools=False) if each.path == source]):
            raise UsageError(
                f"{suite.path} does not refer to {source}, so its tests cannot see a mutant",
                f"Correct the target's `project` or `tests`, or run: dotnet add {suite.path} reference {source}",
            )
        variants.append(found[0])
    if len(used := sorted({variant.framework for variant in variants})) > 1:
        raise UsageError(
            f"the test projects use different builds of {source} ({', '.join(used)}), and Stryker mutates only one",
            "Set `stryker: {target-framework: ...}` to one that they share, or give each its own target.",
        )
    linked = _reached(projects, suites, tools=False)
    tools = tuple(each for each in _reached(projects, suites, tools=True) if each not in linked)
    return Graph(variants[0], suites, linked, tools)


def _best(variants: Sequence[Project], wanted: str, runtimes: set[int]) -> Project:
    """The wanted framework; else the newest that can run here, and rather one that is tied to no system."""

    def merit(project: Project) -> tuple[object, ...]:
        runs = not runtimes.isdisjoint(project.runtime[:1])
        return project.framework == wanted, runs, "-" not in project.framework, project.runtime, project.framework

    return max(variants, key=merit)


def _reached(projects: Sequence[Project], start: Sequence[Project], *, tools: bool) -> tuple[Project, ...]:
    reached = list(start)
    for project in reached:
        for path, framework, is_linked in project.references:
            variants = [each for each in projects if each.path == path]
            variant = max(variants, key=lambda each: each.framework == framework, default=None)
            if variant and (is_linked or tools) and variant not in reached:
                reached.append(variant)
    return tuple(reached)
