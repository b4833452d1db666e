"""MSBuild projects and solutions, which are read in two ways.

A run asks MSBuild, whose answer is exact. It is kept until a project file changes, or a file
comes or goes.

`init`, the old scripts' front ends and the search for touched targets read the XML instead, and
only this file does. They must work with no SDK and no restore. Conditions are not evaluated then,
so a project seems to have all that it has under any condition.
"""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from mutaflow.languages.documents import decoded, read_mapping, read_xml
from mutaflow.languages.dotnet import frameworks, workspaces
from mutaflow.languages.dotnet.config import options_of
from mutaflow.languages.dotnet.tools import require_dotnet, version_numbers
from mutaflow.languages.paths import folder_of, folders_above, joined, nearest_file
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import globs, installs, store
from mutaflow.system.files import digest, digest_of
from mutaflow.system.run import BASELINE, Run, until_refresh
from mutaflow.system.tree import Tree
from mutaflow.system.walk import PROJECT_SUFFIXES
from mutaflow.system.workspace import Workspace, sync, workspace

SOLUTION_SUFFIXES = (".sln", ".slnx")

IMPORT_SUFFIXES = (
    *(".props", ".targets", ".projitems", ".proj"),
    *(".tasks", ".msbuild", ".user", ".rsp"),
)
"""The suffixes of files that a project may import."""

_FOUND_BY_NAME = (
    "global.json",
    "nuget.config",
    "packages.lock.json",
    "paket.lock",
    "packages.config",
)
_PROPERTY = re.compile(r"\$\((\w+)\)")
_NO_SUCH_PACKAGE = re.compile(r"\bNU110[0-3]\b|Unable to resolve '")
"""NuGet's errors for a package that no source has. The one for a project SDK has no code."""
_PACKAGE_TAGS = ("PackageReference", "GlobalPackageReference", "Reference")
_ASPIRE_HOSTS = ("aspire.apphost.sdk", "aspire.hosting.apphost")


# The XML, read without the SDK


class ProjectAsWritten(NamedTuple):
    """What one project file says by itself, with no import followed and no property expanded."""

    properties: Mapping[str, str]
    references: tuple[str, ...]


def read_as_written(folder: Path, name: str) -> ProjectAsWritten:
    root = read_xml(folder, name)
    return ProjectAsWritten(
        {setting.tag: setting.text or "" for setting in root.iterfind("PropertyGroup/*")},
        tuple(reference.get("Include", "") for reference in root.iter("ProjectReference")),
    )


@dataclass(frozen=True)
class ProjectFile:
    """What the XML of a project and of its imports says."""

    path: str
    packages: frozenset[str]
    """Its packages and SDKs, in lower case."""
    references: tuple[str, ...]
    says_it_tests: bool
    frameworks: tuple[str, ...] = ()
    computes_a_reference: bool = False
    """Whether it has a reference that leads nowhere, unless MSBuild works the path out."""
    is_aspire_host: bool = False
    is_aspire_defaults: bool = False
    uses_maui: bool = False

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).stem


class ProjectFiles:
    """The project files of a tree. As on Windows, a path is found whatever its case."""

    def __init__(self, tree: Tree) -> None:
        self.paths = [path for path in tree.files if path.endswith(PROJECT_SUFFIXES)]
        self._tree = tree
        self._by_lower_case = {path.lower(): path for path in tree.files}

    def read(self, path: str) -> ProjectFile:
        properties = self._reserved_properties(path)
        packages: set[str] = set()
        references: list[tuple[str, Element]] = []
        computes_a_reference = False
        for file, element in self._elements(path, properties):
            if element.tag in _PACKAGE_TAGS:
                items = self._items(element, file, properties)
                packages.update(item.partition(",")[0] for item in items)
            elif element.tag == "ProjectReference" and not _is_off(element, "ReferenceOutputAssembly"):
                items = self._items(element, file, properties)
                named = [self._resolved(folder_of(path), item) for item in items]
                found = globs.matching(self.paths, named) or list(filter(None, map(self._find, named)))
                references += [(reference, element) for reference in found if reference != path]
                computes_a_reference |= not found
            sdks = element.get("Name" if element.tag == "Sdk" else "Sdk", "")
            packages.update(sdk.strip().partition("/")[0] for sdk in sdks.split(";"))

        def is_on(name: str) -> bool:
            return properties.get(name, "").lower() == "true"

        packages = {name.lower() for name in packages if name}
        is_host = is_on("isaspirehost") or not packages.isdisjoint(_ASPIRE_HOSTS)
        # An Aspire host starts its references as programs, unless they say otherwise.
        linked = (found for found, by in references if not is_host or _is_off(by, "IsAspireProjectResource"))
        targeted = properties.get("targetframework") or properties.get("targetframeworks", "")
        return ProjectFile(
            path,
            frozenset(packages),
            tuple(dict.fromkeys(linked)),
            is_on("istestproject"),
            tuple(targeted.split(";")),
            computes_a_reference=computes_a_reference,
            is_aspire_host=is_host,
            is_aspire_defaults=is_on("isaspiresharedproject"),
            uses_maui=is_on("usemaui"),
        )

    def named_in(self, path: str) -> set[str]:
        """Every path or glob that a project and its imports include or import, of whatever kind."""
        properties = self._reserved_properties(path)
        named = set()
        for file, element in self._elements(path, properties):
            named.add(file)
            items = self._items(element, file, properties) if element.tag not in _PACKAGE_TAGS else ()
            named.update(self._resolved(folder_of(path), item) for item in items if item)
        return named

    def in_solution(self, path: str) -> list[str]:
        """The projects that a solution lists."""
        if path.endswith(".slnx"):
            entries = read_xml(self._tree.root, path).iter("Project")
            named = [entry.get("Path", "") for entry in entries]
        else:
            # Project("{kind}") = "name", "path", "{id}"
            lines = decoded(self._tree.read(path)).splitlines()
            project_lines = [line for line in lines if line.lstrip().startswith("Project(")]
            named = [part for line in project_lines for part in line.split('"')[5:6]]
        return list(filter(None, (self._find(joined(folder_of(path), name)) for name in named)))

    def _reserved_properties(self, path: str) -> dict[str, str]:
        return {
            "msbuildprojectname": PurePosixPath(path).stem,
            "msbuildprojectdirectory": self._absolute(folder_of(path)),
        }

    def _elements(self, path: str, properties: dict[str, str]) -> list[tuple[str, Element]]:
        """The elements of a project and its imports, each with its file. It fills `properties`."""
        files = (
            self._above(path, "Directory.Build.props"),
            self._above(path, "Directory.Packages.props"),
            path,
            self._above(path, "Directory.Build.targets"),
        )
        seen: set[str] = set()
        return [found for file in files for found in self._walk(file, properties, seen)]

    def _walk(
        self,
        file: str | None,
        properties: dict[str, str],
        seen: set[str],
    ) -> Iterator[tuple[str, Element]]:
        if file is None or file in seen:
            return
        seen.add(file)
        for element in read_xml(self._tree.root, file).iter():
            yield file, element
            if element.tag == "PropertyGroup":
                for setting in element:
                    value = self._expanded(setting.text or "", file, properties)
                    properties[setting.tag.lower()] = value
            elif element.tag == "Import":
                yield from self._walk(self._imported(element, file, properties), properties, seen)

    def _imported(self, element: Element, file: str, properties: dict[str, str]) -> str | None:
        wanted = self._expanded(element.get("Project", ""), file, properties)
        # This is the usual way for one Directory.Build.props to bring in the next.
        if "FileAbove(" in wanted:
            return self._above(folder_of(file), PurePosixPath(file).name)
        return self._find(self._resolved(folder_of(file), wanted))

    def _above(self, path: str, name: str) -> str | None:
        folders = folders_above(self._absolute(path))
        candidates = (self._resolved(folder, name) for folder in folders)
        return next(filter(None, map(self._find, candidates)), None)

    def _find(self, path: str) -> str | None:
        return path if path in self._tree.files else self._by_lower_case.get(path.lower())

    def _items(self, element: Element, file: str, properties: dict[str, str]) -> list[str]:
        included = self._expanded(element.get("Include", ""), file, properties)
        return [item.strip() for item in included.split(";")]

    def _expanded(self, value: str, file: str, properties: dict[str, str]) -> str:
        known = {**properties, "msbuildthisfiledirectory": self._absolute(folder_of(file)) + "/"}
        return _PROPERTY.sub(lambda match: known.get(match[1].lower(), ""), value.strip())

    def _absolute(self, path: str) -> str:
        return joined(self._tree.root.as_posix(), path)

    def _resolved(self, folder: str, path: str) -> str:
        """A path that may be absolute, as the tree has it."""
        return posixpath.relpath(joined(self._absolute(folder), path), self._tree.root.as_posix())


def _is_off(reference: Element, key: str) -> bool:
    """Whether a reference sets this to false, as one to an analyzer does ReferenceOutputAssembly."""
    return (reference.get(key) or reference.findtext(key) or "").strip().lower() == "false"


def global_json_value(tree: Tree, project: str, section: str, key: str) -> str:
    """A value of the global.json that holds for a project. It is empty if there is none."""
    path = nearest_file(tree, folder_of(project), "global.json")
    values = read_mapping(tree.root, path).get(section) if path else None
    return str(values.get(key) or "") if isinstance(values, dict) else ""


# What MSBuild says


class RestoredPackages(NamedTuple):
    """What a restore found for one framework of a project."""

    packages: Mapping[str, str]
    shared_frameworks: tuple[str, ...]


class ProjectReference(NamedTuple):
    path: str
    framework: str
    """The framework that the referenced project is built for, or empty if there was no choice."""
    is_linked: bool
    """Whether the tests can call its code. They cannot call an analyzer, a generator or a tool."""


@dataclass(frozen=True)
class EvaluatedProject:
    """One project for one target framework. Paths are relative to pipeline.yaml."""

    path: str
    framework: str
    runtime: tuple[int, ...]
    """The version of .NET that it targets. It is empty for .NET Standard and .NET Framework."""
    rolls_forward: bool
    sdk: str
    assembly: str
    run_settings: str
    symbols: tuple[str, ...]
    compiled: tuple[str, ...]
    read: tuple[str, ...]
    """The other files that its build reads: resources, copied content, keys and the like."""
    references: tuple[ProjectReference, ...]
    packages: Mapping[str, str]
    """Each restored package, in lower case, with its version."""
    shared_frameworks: tuple[str, ...] = ()
    """The runtimes that it or a reference needs, such as Microsoft.AspNetCore.App."""
    is_mtp_application: bool = False
    """Whether it can run on Microsoft.Testing.Platform."""
    redirects_to_mtp: bool = False
    """Whether `dotnet test` hands it to that platform even if global.json does not ask for it."""
    starts_mtp: bool = False
    """Whether it asks for that platform's command line in place of its framework's own."""
    code_page: str = ""
    """The number of the encoding in which the compiler reads a source that has no BOM."""

    @property
    def console(self) -> frameworks.Console | None:
        """The command line of its assembly, unless that is Microsoft.Testing.Platform's."""
        return None if self.starts_mtp else self.test_framework.console

    @property
    def reads_the_environment(self) -> bool:
        """Whether it has .NET's configuration, which copies every variable where no probe sees it."""
        has_the_package = "microsoft.extensions.configuration.environmentvariables" in self.packages
        return has_the_package or "Microsoft.AspNetCore.App" in self.shared_frameworks

    @property
    def test_framework(self) -> frameworks.Framework:
        return frameworks.among(self.packages)


@dataclass(frozen=True)
class ProjectGraph:
    """The projects of a target, each for the framework that is used."""

    source: EvaluatedProject
    tests: tuple[EvaluatedProject, ...]
    linked: tuple[EvaluatedProject, ...]
    """Every project whose code the tests can call: those above, and what they refer to."""
    tools: tuple[EvaluatedProject, ...]
    """The projects that only the build runs."""

    @property
    def built(self) -> tuple[EvaluatedProject, ...]:
        """Every project that a build of the tests builds."""
        return (*self.linked, *self.tools)


@until_refresh
def project_graph(run: Run, target: Target) -> ProjectGraph:
    wanted = str(options_of(run.tree, target).get("target-framework", ""))
    runtimes = {version_numbers(version)[0] for version in require_dotnet().runtimes}
    return graph_of(_evaluated(run, target), target.project, target.tests, wanted, runtimes)


@until_refresh
def shim_files(run: Run, target: Target) -> Mapping[str, bytes]:
    """The project files that the target's shim puts in the place of the user's."""
    if target.shim is None:
        return {}
    from mutaflow.languages.dotnet import shim  # it needs the parser, whose build needs this module

    return shim.project_files(run.tree, target)


def is_msbuild_input(path: str) -> bool:
    has_the_suffix = path.endswith((*PROJECT_SUFFIXES, *IMPORT_SUFFIXES))
    return has_the_suffix or posixpath.basename(path).lower() in _FOUND_BY_NAME


def msbuild_properties(tree: Tree, target: Target) -> list[str]:
    """MSBuild's arguments for the user's `configuration`, such as `Release` or `Release|x64`."""
    values = str(options_of(tree, target).get("configuration", "")).split("|")
    properties = zip(("Configuration", "Platform"), values, strict=False)
    return [f"-p:{name}={value}" for name, value in properties if value]


def restore_key(run: Run, target: Target) -> str:
    """A key that changes whenever a restore could give other packages."""
    shim = {path: digest(data) for path, data in shim_files(run, target).items()}
    inputs = run.tree.digest(filter(is_msbuild_input, run.tree.files))
    properties, dotnet = msbuild_properties(run.tree, target), require_dotnet()
    return digest_of([inputs, shim, target.tests, properties, dotnet.root, dotnet.sdks])


def restored_marker(space: Workspace) -> store.CachedRecord[str]:
    """The `restore_key` of the workspace's last restore."""
    return store.CachedRecord(space.private / "restored", str)


def _evaluated(run: Run, target: Target) -> list[EvaluatedProject]:
    file = run.tree.home / f"dotnet-{digest(target.name)[:8]}.json"
    names = [path for path in run.tree.files if path != BASELINE]
    key = digest_of([restore_key(run, target), names])
    record = store.CachedRecord(file, list[EvaluatedProject])
    return record.get(key, lambda: _ask_msbuild(run, target))


def _ask_msbuild(run: Run, target: Target) -> list[EvaluatedProject]:
    run.emit(PhaseBegan(Phase.EVALUATING_PROJECTS, target.name))
    arguments = ["-restore", "-t:MutaflowDescribe", *msbuild_properties(run.tree, target)]
    overlay = shim_files(run, target)
    with workspaces.leased(run, target.name) as name:
        is_restored = restored_marker(workspace(run.tree, name)).load() == restore_key(run, target)
        is_offline = not installs.are_allowed() and not is_restored
        configs = nuget_configs_without_sources(run.tree) if is_offline else {}
        space = sync(run.tree, name, {**overlay, **configs})
        folder = space.temp / "descriptions"
        folder.mkdir()
        if is_offline:
            # With an empty folder for a source, NuGet finds only what this machine has already.
            arguments += [f"-p:RestoreSources={folder}", "-p:RestoreAdditionalProjectSources="]
        restored_marker(space).remove()
        env = {"MutaflowDescriptions": str(folder)}
        for tests in target.tests:
            try:
                workspaces.msbuild(run, target, space, tests, arguments, env)
            except RunFailed as failure:
                if any(_NO_SUCH_PACKAGE.search(line) for line in failure.evidence):
                    installs.require_leave(f"the NuGet packages of {tests}")
                raise
        restored_marker(space).save(restore_key(run, target))
        descriptions = (decoded(file.read_bytes()) for file in folder.iterdir())
        relative = spelling_of(run.tree, space)
        described = (_parse_description(text, relative) for text in descriptions)
        found = {(project.path, project.framework): project for project in described}
        for project in found.values():
            _require_inside(run.tree, space, project)
    return [found[key] for key in sorted(found)]


def nuget_configs_without_sources(tree: Tree) -> dict[str, bytes]:
    """The tree's NuGet configs, and one at its top, each of which clears all package sources.

    MSBuild fetches a project SDK, such as MSTest.Sdk, before it reads any property.
    Only a config can keep it to the packages that this machine has.
    """
    paths = [path for path in tree.files if posixpath.basename(path).lower() == "nuget.config"]
    configs = {path: read_xml(tree.root, path) for path in paths}
    at_top = tree.from_top("nuget.config")
    if at_top not in map(str.lower, paths):
        configs[at_top] = Element("configuration")
    for config in configs.values():
        config[:] = [section for section in config if section.tag != "packageSources"]
        SubElement(SubElement(config, "packageSources"), "clear")
    return {path: tostring(config) for path, config in configs.items()}


def spelling_of(tree: Tree, space: Workspace) -> Callable[[str], str]:
    """Gives a file's path as the tree spells it. On Windows and macOS, a project may use another case."""
    by_lower_case = {path.lower(): path for path in tree.files}

    def relative(file: str) -> str:
        path = space.relative(file)
        is_misspelt = path not in tree.files and os.path.exists(file)
        return by_lower_case.get(path.lower(), path) if is_misspelt else path

    return relative


def _parse_description(description: str, relative: Callable[[str], str]) -> EvaluatedProject:
    """Reads a file that msbuild/describe.targets has written."""
    values: dict[str, list[str]] = defaultdict(list)
    for line in description.splitlines():
        kind, _, value = line.partition("=")
        values[kind] += [value] if value else []

    def one(kind: str) -> str:
        return "".join(values[kind][:1])

    def reference(line: str) -> ProjectReference:
        is_used, framework, path = line.split("|", 2)
        return ProjectReference(relative(path), framework, is_used.lower() != "false")

    symbols = {symbol for line in values["symbol"] for symbol in line.replace(",", " ").split()}
    restored = restored_in(one("assets"), one("framework"))
    return EvaluatedProject(
        path=relative(one("project")),
        framework=one("framework"),
        runtime=version_numbers(one("version")) if one("platform") == ".NETCoreApp" else (),
        rolls_forward=one("roll_forward").lower().endswith("major"),
        sdk=one("sdk"),
        assembly=relative(one("assembly")),
        run_settings=one("run_settings") and relative(one("run_settings")),
        symbols=tuple(sorted(symbols)),
        compiled=tuple(map(relative, values["compile"])),
        read=tuple(map(relative, values["read"])),
        references=tuple(map(reference, values["reference"])),
        packages=restored.packages,
        shared_frameworks=restored.shared_frameworks,
        is_mtp_application=one("mtp_application").lower() == "true",
        redirects_to_mtp=one("redirects_to_mtp").lower() == "true",
        starts_mtp=one("starts_mtp").lower() == "true",
        code_page=one("code_page").strip(),
    )


def restored_in(assets: str, framework: str) -> RestoredPackages:
    """Reads a project.assets.json."""
    if not assets or not Path(assets).exists():
        return RestoredPackages({}, ())
    content = json.loads(Path(assets).read_bytes())
    targets = content["targets"]
    of_any_target = {name: entry for found in targets.values() for name, entry in found.items()}
    libraries = targets.get(framework) or of_any_target
    packages = {}
    for library, entry in libraries.items():
        if entry.get("type") == "package":
            name, _, version = library.lower().partition("/")
            packages[name] = version
    users = (content["project"]["frameworks"].get(framework, {}), *libraries.values())
    needed = {name for user in users for name in user.get("frameworkReferences", ())}
    # A name may end in a profile, as Microsoft.WindowsDesktop.App.WPF does.
    shared = {".".join(name.split(".")[:3]) for name in needed}
    return RestoredPackages(packages, tuple(sorted(shared)))


def _require_inside(tree: Tree, space: Workspace, project: EvaluatedProject) -> None:
    """Refuses a project that reads or writes outside the workspace."""
    for path in (*project.compiled, *project.read):
        copy = Path(posixpath.normpath((space.root / path).as_posix()))
        if not copy.is_relative_to(space.top) and not copy.exists() and (tree.root / path).exists():
            raise UsageError(
                f"{project.path} needs {path}, which lies outside the folder that mutaflow copies",
                "List it under the target's `inputs:`.",
            )
    output = (space.root / project.assembly).resolve()
    if not output.is_relative_to(space.top.parent):
        raise UsageError(
            f"{project.path} builds into a fixed folder, which mutaflow's private copy would overwrite",
            "Make its OutputPath relative to the project or the repository.",
            [str(output)],
        )


# The choice of one target framework


def graph_of(
    projects: Sequence[EvaluatedProject],
    source: str,
    tests: Sequence[str],
    wanted: str,
    runtimes: set[int],
) -> ProjectGraph:
    """Chooses a framework for each test project, and follows its references.

    `wanted` is the user's `target-framework`, and `runtimes` are the installed major versions.
    """
    suites = tuple(_best(_at(path, projects), wanted, runtimes) for path in tests)
    variants = []
    for suite in suites:
        found = _at(source, _reached(projects, [suite], tools=False))
        if not found:
            raise UsageError(
                f"{suite.path} does not refer to {source}, so its tests cannot see a mutant",
                f"Correct the target's `project` or `tests`, or run: dotnet add {suite.path} reference {source}",
            )
        variants.append(found[0])
    used = sorted({variant.framework for variant in variants})
    if len(used) > 1:
        raise UsageError(
            f"the test projects use different builds of {source} ({', '.join(used)}), and Stryker mutates only one",
            "Set `stryker: {target-framework: ...}` to one that they share, or give each its own target.",
        )
    linked = _reached(projects, suites, tools=False)
    built = _reached(projects, suites, tools=True)
    tools = tuple(project for project in built if project not in linked)
    return ProjectGraph(variants[0], suites, linked, tools)


def _at(path: str, projects: Sequence[EvaluatedProject]) -> list[EvaluatedProject]:
    """The variants of one project file, which has one for each of its frameworks."""
    return [project for project in projects if project.path == path]


def _best(
    variants: Sequence[EvaluatedProject],
    wanted: str,
    runtimes: set[int],
) -> EvaluatedProject:
    """The variant for the wanted framework, or else the newest portable one that can run here."""

    def merit(project: EvaluatedProject) -> tuple[object, ...]:
        can_run = not runtimes.isdisjoint(project.runtime[:1])
        is_portable = "-" not in project.framework
        return project.framework == wanted, can_run, is_portable, project.runtime, project.framework

    return max(variants, key=merit)


def _reached(
    projects: Sequence[EvaluatedProject],
    start: Sequence[EvaluatedProject],
    *,
    tools: bool,
) -> tuple[EvaluatedProject, ...]:
    """These projects and all that they refer to, with or without the tools of their builds."""
    reached = list(start)
    for project in reached:
        for path, framework, is_linked in project.references:
            variants = _at(path, projects)
            variant = max(variants, key=lambda other: other.framework == framework, default=None)
            if variant and (is_linked or tools) and variant not in reached:
                reached.append(variant)
    return tuple(reached)
