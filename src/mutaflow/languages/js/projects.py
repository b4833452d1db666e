"""The reader of package.json files and of package workspaces, for `init` and for the runs.

A package workspace is a monorepo of npm, Yarn or pnpm. It has nothing to do with mutaflow's own
workspaces, which are copies of the tree.
"""

import os
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.documents import parse_mapping
from mutaflow.languages.paths import folder_of, joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system import globs
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import Workspace

SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
"""The suffixes of JavaScript and TypeScript files."""
COMPONENTS = (".vue", ".svelte")
MARKUP = (*COMPONENTS, ".html", ".htm")
"""The suffixes of other files that Stryker mutates, because they hold scripts."""
MANIFEST = "package.json"
PNPM_WORKSPACE = "pnpm-workspace.yaml"
LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
"""The package manager that writes each lock file."""

_ENTRY_KEYS = ("main", "module", "exports", "bin")
_LOCAL_PROTOCOLS = ("file", "link", "portal")


@dataclass(frozen=True)
class Package:
    """One package.json of the tree. Its paths are relative to pipeline.yaml."""

    folder: str
    name: str
    dependencies: Mapping[str, str]
    """The version range of each dependency, of any kind."""
    required: frozenset[str]
    """The dependencies that are neither optional nor peers."""
    scripts: Mapping[str, str]
    member_globs: tuple[str, ...]
    """The globs of its package workspace, from `workspaces` and from pnpm-workspace.yaml."""
    package_manager: str
    """Its `packageManager`, such as `pnpm@10.28.0`."""
    entries: tuple[str, ...]
    """The files that `main`, `exports` and the like name."""
    peers: frozenset[str] = frozenset()
    """The packages that it is a plug-in for."""
    is_a_command: bool = False

    @property
    def manifest(self) -> str:
        return joined(self.folder, MANIFEST)

    @property
    def linked(self) -> dict[str, str]:
        """The path of each dependency that is given as a path."""
        paths = {}
        for name, specifier in self.dependencies.items():
            protocol, _, path = specifier.partition(":")
            if protocol in _LOCAL_PROTOCOLS or protocol.startswith(("./", "../")):
                paths[name] = joined(self.folder, path or protocol)
        return paths


@dataclass(frozen=True)
class Packages:
    """A target's package, and the other packages of the tree that it can use."""

    project: Package
    root: Package
    """The package in which an install runs: the project, or the root of its package workspace."""
    local: Mapping[str, Package]
    """The workspace's members and the `file:` dependencies, by the name that imports them."""

    def __hash__(self) -> int:
        return hash(self.project.folder)

    @property
    def all(self) -> list[Package]:
        packages = (self.root, self.project, *self.local.values())
        return list({package.folder: package for package in packages}.values())

    @property
    def declared(self) -> dict[str, str]:
        """The dependencies that the project can count on being installed."""
        return {**self.root.dependencies, **self.project.dependencies}


@dataclass(frozen=True)
class InstalledPackage:
    """The package.json of a package in node_modules."""

    version: str = ""
    main: str = "index.js"
    node_range: str = ""
    """The versions of Node that it needs, such as `>=22.0.0`."""


def read_package(tree: Tree, folder: str) -> Package:
    """Reads the package.json in a folder. A key of the wrong type counts as missing."""
    path = joined(folder, MANIFEST)
    keys = parse_mapping(tree.read(path), path)
    optional = _table(keys.get("peerDependencies")) | _table(keys.get("optionalDependencies"))
    required = _table(keys.get("devDependencies")) | _table(keys.get("dependencies"))
    entries = strings_in([keys.get(key) for key in _ENTRY_KEYS])
    return Package(
        folder=folder,
        name=str(keys.get("name") or ""),
        dependencies=optional | required,
        required=frozenset(required),
        scripts=_table(keys.get("scripts")),
        member_globs=_member_globs(tree, folder, keys.get("workspaces")),
        package_manager=str(keys.get("packageManager", "")),
        entries=tuple(joined(folder, entry) for entry in entries),
        peers=frozenset(_table(keys.get("peerDependencies"))),
        is_a_command=bool(keys.get("bin")),
    )


def read_installed(folder: Path) -> InstalledPackage:
    """Reads an installed package. If it is damaged, Node will say so once a test needs it."""
    path = folder / MANIFEST
    try:
        keys = parse_mapping(path.read_bytes(), str(path))
    except (OSError, UsageError):
        return InstalledPackage()
    return InstalledPackage(
        version=str(keys.get("version", "")),
        main=str(keys.get("main", InstalledPackage.main)),
        node_range=_table(keys.get("engines")).get("node", ""),
    )


def parsed_value(tree: Tree, path: str) -> object:
    """The keys of a JSON or YAML file, or its hash if it holds none. It is None for no file."""
    if path not in tree.files:
        return None
    try:
        return parse_mapping(tree.read(path), path)
    except UsageError:
        return tree.hash(path)


def packages_of(tree: Tree, target: Target) -> Packages:
    project = read_package(tree, posixpath.normpath(target.project))
    root = _install_root(tree, project)
    members = [read_package(tree, folder) for folder in member_folders(tree, root)]
    local = {member.name: member for member in members if member.name}
    pending = [root, project, *local.values()]
    while pending:
        for name, folder in pending.pop().linked.items():
            if name not in local and has_package(tree, folder):
                local[name] = read_package(tree, folder)
                pending.append(local[name])
    return Packages(project, root, local)


def has_package(tree: Tree, folder: str) -> bool:
    return joined(folder, MANIFEST) in tree.files


def package_folders(tree: Tree, under: str | None = None) -> list[str]:
    """The folders that hold a package.json, in one folder or in the whole tree."""
    paths = tree.files if under is None else tree.under(under)
    return [folder_of(path) for path in paths if posixpath.basename(path) == MANIFEST]


def member_folders(tree: Tree, root: Package) -> list[str]:
    """The folders of the members of this package's workspace. It has none if it is no root."""
    if not root.member_globs:
        return []
    base = (tree.root / root.folder).as_posix()
    folders = {}
    for folder in package_folders(tree, root.folder):
        manifest = (tree.root / folder / MANIFEST).as_posix()
        folders[posixpath.relpath(manifest, base)] = folder
    patterns = [joined(".", f"{pattern}/{MANIFEST}") for pattern in root.member_globs]
    return [folders[manifest] for manifest in globs.chosen(folders, patterns, ())]


def parent_folders(tree: Tree, folder: str) -> list[str]:
    """The folders from this one's parent up to the top of the tree."""
    parents = Path(os.path.normpath(tree.root / folder)).parents
    inside = [parent for parent in parents if parent.is_relative_to(tree.top)]
    return [tree.from_top(parent.relative_to(tree.top).as_posix()) for parent in inside]


def project_folder(space: Workspace, target: Target) -> Path:
    """The folder of the target's package.json in one of our workspaces."""
    return Path(os.path.normpath(space.root / target.project))


def is_test(path: str) -> bool:
    """Whether a file is named as a test, by the rule of Stryker's default `mutate`."""
    stem = posixpath.splitext(path)[0]
    return stem.endswith((".test", ".Test", ".spec", ".Spec")) or "__tests__" in path.split("/")


def strings_in(value: object) -> Iterator[str]:
    """Every string in a JSON value, however deep, but for the keys of its objects."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)


def _table(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        return {}
    return {name: str(text) for name, text in value.items()}


def _member_globs(tree: Tree, folder: str, workspaces: object) -> tuple[str, ...]:
    """Joins the lists of members. `workspaces` is a list, or holds one under `packages`."""
    lists = [workspaces.get("packages") if isinstance(workspaces, dict) else workspaces]
    path = joined(folder, PNPM_WORKSPACE)
    if path in tree.files:
        lists.append(parse_mapping(tree.read(path), path).get("packages"))
    return tuple(filter(None, strings_in(lists)))


def _install_root(tree: Tree, project: Package) -> Package:
    for folder in parent_folders(tree, project.folder):
        if has_package(tree, folder):
            above = read_package(tree, folder)
            if project.folder in member_folders(tree, above):
                return above
    return project
