"""Evaluated MSBuild projects, and the choice of one target framework."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

from mutaflow.languages.documents import read_xml
from mutaflow.languages.dotnet import frameworks, workspaces
from mutaflow.languages.dotnet.config import options_of
from mutaflow.languages.dotnet.tools import require_dotnet, version_numbers
from mutaflow.languages.paths import folder_of, folders_above, joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import globs
from mutaflow.system.files import digest, digest_of, read_record, remove, write_atomically
from mutaflow.system.run import BASELINE, Run, until_refresh
from mutaflow.system.tree import Tree
from mutaflow.system.walk import PROJECT_SUFFIXES
from mutaflow.system.workspace import Workspace, sync

# What .NET projects and solutions say, read without the SDK.
#
# Conditions are not evaluated, so a project seems to have all that it has under any condition.


SOLUTION_SUFFIXES = (".sln", ".slnx")

_PROPERTY = re.compile(r"\$\((\w+)\)")


@dataclass(frozen=True)
class ProjectFile:
    path: str
    packages: frozenset[str]
    """Packages and SDKs, in lower case."""
    references: tuple[str, ...]
    says_it_tests: bool
    frameworks: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).stem


class ProjectFiles:
    """The project files of a tree. Windows finds a file whatever the case of its path, and so do we."""

    def __init__(self, tree: Tree) -> None:
        self.paths = [path for path in tree.files if path.endswith(PROJECT_SUFFIXES)]
        self._tree = tree
        self._by_lower_case = {path.lower(): path for path in tree.files}

    def read(self, path: str) -> ProjectFile:
        properties = {
            "msbuildprojectname": PurePosixPath(path).stem,
            "msbuildprojectdirectory": self._absolute(folder_of(path)),
        }
        packages: set[str] = set()
        references: list[str] = []
        for file, element in self._elements(path, properties):
            if element.tag in ("PackageReference", "GlobalPackageReference", "Reference"):
                packages.update(name.partition(",")[0] for name in self._items(element, file, properties))
            elif element.tag == "ProjectReference" and not _is_build_only(element):
                named = [self._resolved(folder_of(path), item) for item in self._items(element, file, properties)]
                references += globs.matching(self.paths, named) or filter(None, map(self._find, named))
            packages.update(sdk.partition("/")[0] for sdk in element.get("Sdk", "").split(";"))
        return ProjectFile(
            path,
            frozenset(name.lower() for name in packages if name),
            tuple(each for each in dict.fromkeys(references) if each != path),
            properties.get("istestproject", "").lower() == "true",
            tuple((properties.get("targetframework") or properties.get("targetframeworks", "")).split(";")),
        )

    def in_solution(self, path: str) -> list[str]:
        if path.endswith(".slnx"):
            named = [element.get("Path", "") for element in read_xml(self._tree.root, path).iter("Project")]
        else:
            lines = self._tree.read(path).decode("utf-8-sig", "replace").splitlines()
            # Project("{kind}") = "name", "path", "{id}"
            named = [part for line in lines if line.lstrip().startswith("Project(") for part in line.split('"')[5:6]]
        return [found for each in named if (found := self._find(joined(folder_of(path), each)))]

    def _elements(self, path: str, properties: dict[str, str]) -> list[tuple[str, Element]]:
        """The elements of a project and its imports, each with its file. Fills in `properties` on the way."""
        files = (self._above(path, "Directory.Build.props"), self._above(path, "Directory.Packages.props"), path)
        seen: set[str] = set()
        return [
            found
            for file in (*files, self._above(path, "Directory.Build.targets"))
            for found in self._walk(file, properties, seen)
        ]

    def _walk(self, file: str | None, properties: dict[str, str], seen: set[str]) -> Iterator[tuple[str, Element]]:
        if file is None or file in seen:
            return
        seen.add(file)
        for element in read_xml(self._tree.root, file).iter():
            yield file, element
            if element.tag == "PropertyGroup":
                for each in element:
                    properties[each.tag.lower()] = self._expanded(each.text or "", file, properties)
            elif element.tag == "Import":
                yield from self._walk(self._imported(element, file, properties), properties, seen)

    def _imported(self, element: Element, file: str, properties: dict[str, str]) -> str | None:
        wanted = self._expanded(element.get("Project", ""), file, properties)
        if "FileAbove(" in wanted:  # the usual way for one Directory.Build.props to bring in the next
            return self._above(folder_of(file), PurePosixPath(file).name)
        return self._find(self._resolved(folder_of(file), wanted))

    def _above(self, path: str, name: str) -> str | None:
        candidates = (self._resolved(folder, name) for folder in folders_above(self._absolute(path)))
        return next(filter(None, map(self._find, candidates)), None)

    def _find(self, path: str) -> str | None:
        return path if path in self._tree.files else self._by_lower_case.get(path.lower())

    def _items(self, element: Element, file: str, properties: dict[str, str]) -> list[str]:
        return [item.strip() for item in self._expanded(element.get("Include", ""), file, properties).split(";")]

    def _expanded(self, value: str, file: str, properties: dict[str, str]) -> str:
        known = {**properties, "msbuildthisfiledirectory": self._absolute(folder_of(file)) + "/"}
        return _PROPERTY.sub(lambda match: known.get(match[1].lower(), ""), value.strip())

    def _absolute(self, path: str) -> str:
        return joined(self._tree.root.as_posix(), path)

    def _resolved(self, folder: str, path: str) -> str:
        """A path that may be absolute, as the tree has it."""
        return posixpath.relpath(joined(self._absolute(folder), path), self._tree.root.as_posix())


def _is_build_only(reference: Element) -> bool:
    """An analyser or a generator, which the tests do not load."""
    key = "ReferenceOutputAssembly"
    return (reference.get(key) or reference.findtext(key) or "").strip().lower() == "false"


class RestoredPackages(NamedTuple):
    """What a restore found for one framework of a project."""

    packages: Mapping[str, str]
    shared_frameworks: tuple[str, ...]


class ProjectReference(NamedTuple):
    path: str
    framework: str
    """Empty where MSBuild had nothing to choose."""
    is_linked: bool
    """False for an analyzer, a generator or a tool of the build."""


@dataclass(frozen=True)
class EvaluatedProject:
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
    references: tuple[ProjectReference, ...]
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
class ProjectGraph:
    """The projects of a target, each for the framework that is used."""

    source: EvaluatedProject
    tests: tuple[EvaluatedProject, ...]
    linked: tuple[EvaluatedProject, ...]
    """Every project whose code the tests can call: these two kinds, and what they refer to."""
    tools: tuple[EvaluatedProject, ...]
    """Projects that only the build runs."""


def _parse_description(
    description: str, relative: Callable[[str], str], restored: Callable[[str, str], RestoredPackages]
) -> EvaluatedProject:
    """Reads a file of msbuild/describe.targets. `restored` gets the assets file and the framework."""
    values: dict[str, list[str]] = defaultdict(list)
    for line in description.splitlines():
        kind, _, value = line.partition("=")
        values[kind] += [value] if value else []

    def one(kind: str) -> str:
        return "".join(values[kind][:1])

    references = (line.split("|", 2) for line in values["reference"])
    assets = restored(one("assets"), one("framework"))
    return EvaluatedProject(
        path=relative(one("project")),
        framework=one("framework"),
        runtime=version_numbers(one("version")) if one("platform") == ".NETCoreApp" else (),
        rolls_forward=one("roll_forward").lower().endswith("major"),
        sdk=one("sdk"),
        assembly=relative(one("assembly")),
        run_settings=one("run_settings") and relative(one("run_settings")),
        symbols=tuple(sorted({symbol for each in values["symbol"] for symbol in each.replace(",", " ").split()})),
        compiled=tuple(map(relative, values["compile"])),
        read=tuple(map(relative, values["read"])),
        references=tuple(
            ProjectReference(relative(path), to, used.lower() != "false") for used, to, path in references
        ),
        packages=assets.packages,
        shared_frameworks=assets.shared_frameworks,
        is_mtp_application=one("mtp_application").lower() == "true",
        redirects_to_mtp=one("redirects_to_mtp").lower() == "true",
        starts_mtp=one("starts_mtp").lower() == "true",
    )


def graph_of(
    projects: Sequence[EvaluatedProject], source: str, tests: Sequence[str], wanted: str, runtimes: set[int]
) -> ProjectGraph:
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
    return ProjectGraph(variants[0], suites, linked, tools)


def _best(variants: Sequence[EvaluatedProject], wanted: str, runtimes: set[int]) -> EvaluatedProject:
    """The wanted framework; else the newest that can run here, and rather one that is tied to no system."""

    def merit(project: EvaluatedProject) -> tuple[object, ...]:
        runs = not runtimes.isdisjoint(project.runtime[:1])
        return project.framework == wanted, runs, "-" not in project.framework, project.runtime, project.framework

    return max(variants, key=merit)


def _reached(
    projects: Sequence[EvaluatedProject], start: Sequence[EvaluatedProject], *, tools: bool
) -> tuple[EvaluatedProject, ...]:
    reached = list(start)
    for project in reached:
        for path, framework, is_linked in project.references:
            variants = [each for each in projects if each.path == path]
            variant = max(variants, key=lambda each: each.framework == framework, default=None)
            if variant and (is_linked or tools) and variant not in reached:
                reached.append(variant)
    return tuple(reached)


# MSBuild's view of a target, kept until a project file changes or a file comes or goes.


IMPORT_SUFFIXES = (".props", ".targets", ".projitems", ".proj", ".tasks", ".msbuild", ".user", ".rsp")
_BY_NAME = ("global.json", "nuget.config", "packages.lock.json", "paket.lock", "packages.config")


@dataclass(frozen=True)
class _SavedProjects:
    key: str
    projects: list[EvaluatedProject]


@until_refresh
def project_graph(run: Run, target: Target) -> ProjectGraph:
    wanted = str(options_of(run.tree, target).get("target-framework", ""))
    runtimes = {version_numbers(version)[0] for version in require_dotnet().runtimes}
    tests = shimmed(run, target)[1]
    return graph_of(_cached(run, target), target.project, tests, wanted, runtimes)


def is_msbuild_input(path: str) -> bool:
    return path.endswith((*PROJECT_SUFFIXES, *IMPORT_SUFFIXES)) or posixpath.basename(path).lower() in _BY_NAME


def msbuild_properties(tree: Tree, target: Target) -> list[str]:
    """MSBuild's arguments for the user's `configuration`, which may be `Release` or `Release|x64`."""
    chosen = str(options_of(tree, target).get("configuration", "")).split("|")
    return [f"-p:{name}={value}" for name, value in zip(("Configuration", "Platform"), chosen, strict=False) if value]


def restore_key(run: Run, target: Target) -> str:
    """Changes when a restore could give other packages."""
    overlay, tests = shimmed(run, target)
    generated = {path: digest(data) for path, data in overlay.items() if is_msbuild_input(path)}
    inputs = run.tree.digest(filter(is_msbuild_input, run.tree.files))
    dotnet = require_dotnet()
    return digest_of([inputs, generated, tests, msbuild_properties(run.tree, target), dotnet.root, dotnet.sdks])


def restored_marker(space: Workspace) -> Path:
    """Holds the `restore_key` of the workspace's last restore."""
    return space.private / "restored"


def _cached(run: Run, target: Target) -> list[EvaluatedProject]:
    file = run.tree.home / f"dotnet-{digest(target.name)[:8]}.json"
    names = [*(path for path in run.tree.files if path != BASELINE), *shimmed(run, target)[0]]
    key = digest_of([restore_key(run, target), names, workspaces.HOOK.with_name("describe.targets").read_text()])
    if (saved := read_record(file, _SavedProjects)) and saved.key == key:
        return saved.projects
    found = _evaluate(run, target)
    write_atomically(file, json.dumps(asdict(_SavedProjects(key, found))))
    return found


def _evaluate(run: Run, target: Target) -> list[EvaluatedProject]:
    run.emit(PhaseBegan(Phase.EVALUATING_PROJECTS, target.name))
    overlay, tests = shimmed(run, target)
    with workspaces.leased(run, target.name) as name:
        space = sync(run.tree, name, overlay)
        folder = space.temp / "descriptions"
        folder.mkdir()
        remove(restored_marker(space))
        for project in tests:
            arguments = ["-restore", "-t:MutaflowDescribe", *msbuild_properties(run.tree, target)]
            workspaces.msbuild(run, target, space, project, arguments, {"MutaflowDescriptions": str(folder)})
        write_atomically(restored_marker(space), restore_key(run, target))
        described = (
            _parse_description(file.read_text("utf-8-sig"), space.relative, restored_in) for file in folder.iterdir()
        )
        found = {(project.path, project.framework): project for project in described}
        _require_inside(run.tree, space, list(found.values()))
    return [found[key] for key in sorted(found)]


def restored_in(assets: str, framework: str) -> RestoredPackages:
    """Reads a project.assets.json."""
    if not assets or not Path(assets).exists():
        return RestoredPackages({}, ())
    content = json.loads(Path(assets).read_bytes())
    targets, own = content["targets"], content["project"]["frameworks"]
    libraries = targets.get(framework) or {name: entry for each in targets.values() for name, entry in each.items()}
    named = (name.lower().partition("/") for name, entry in libraries.items() if entry.get("type") == "package")
    users = (own.get(framework, {}), *libraries.values())
    # A name may end in a profile, as Microsoft.WindowsDesktop.App.WPF does.
    shared = {".".join(name.split(".")[:3]) for user in users for name in user.get("frameworkReferences", ())}
    return RestoredPackages({name: version for name, _, version in named}, tuple(sorted(shared)))


def _require_inside(tree: Tree, space: Workspace, found: list[EvaluatedProject]) -> None:
    for project in found:
        for path in (*project.compiled, *project.read):
            copy = Path(posixpath.normpath((space.root / path).as_posix()))
            if not copy.is_relative_to(space.top) and not copy.exists() and (tree.root / path).exists():
                raise UsageError(
                    f"{project.path} needs {path}, which lies outside the folder that mutaflow copies",
                    "List it under the target's `inputs:`.",
                )
        if not (space.root / project.assembly).resolve().is_relative_to(space.top.parent):
            raise UsageError(
                f"{project.path} builds into a fixed folder, which mutaflow's private copy would overwrite",
                "Make its OutputPath relative to the project or the repository.",
                [str((space.root / project.assembly).resolve())],
            )


@until_refresh
def shimmed(run: Run, target: Target) -> tuple[Mapping[str, bytes], tuple[str, ...]]:
    """The shim's files, and the test projects that run."""
    if target.shim is None:
        return {}, target.tests
    from mutaflow.languages.dotnet import shim

    return shim.overlay(run.tree, target)
