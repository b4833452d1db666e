"""A target's package.json, the workspace around it, and the local packages that it can use."""

import json
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system import globs
from mutaflow.system.tree import Tree

SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
MARKUP = (".vue", ".svelte", ".html", ".htm")
LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"}
_DEPENDENCY_KEYS = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")


def is_test(path: str) -> bool:
    """By its name, as Stryker's default `mutate` has it."""
    stem = posixpath.splitext(path)[0]
    return stem.endswith((".test", ".Test", ".spec", ".Spec")) or "__tests__" in path.split("/")


def inside(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


@dataclass(frozen=True)
class Package:
    folder: str
    name: str
    dependencies: Mapping[str, str]
    scripts: Mapping[str, str]
    workspaces: tuple[str, ...]
    installer: str
    """Its `packageManager`, such as `pnpm@10.28.0`."""
    entries: tuple[str, ...]
    """The files that `main`, `exports` and the like name."""

    @property
    def linked(self) -> dict[str, str]:
        """The path of each dependency that is given as one."""
        specs = {name: spec.partition(":") for name, spec in self.dependencies.items()}
        return {
            name: inside(self.folder, path or kind)
            for name, (kind, _, path) in specs.items()
            if kind in ("file", "link", "portal") or kind.startswith(("./", "../"))
        }


@dataclass(frozen=True)
class Packages:
    project: Package
    root: Package
    """Where an install runs: the project, or the workspace that it is a member of."""
    local: Mapping[str, Package]
    """Workspace members and `file:` dependencies in the tree, by the name that imports them."""

    def __hash__(self) -> int:
        return hash(self.project.folder)

    @property
    def all(self) -> list[Package]:
        return list({each.folder: each for each in (self.root, self.project, *self.local.values())}.values())

    @property
    def declared(self) -> dict[str, str]:
        """What the project can count on being installed."""
        return {**self.root.dependencies, **self.project.dependencies}

    @property
    def external(self) -> frozenset[str]:
        return frozenset(name for each in self.all for name in each.dependencies if name not in self.local)


def packages_of(tree: Tree, target: Target) -> Packages:
    project = read_package(tree, posixpath.normpath(target.project))
    root = _install_root(tree, project)
    local = {each.name: each for each in (read_package(tree, at) for at in _members(tree, root)) if each.name}
    pending = [root, project, *local.values()]
    while pending:
        for name, folder in pending.pop().linked.items():
            if name not in local and inside(folder, "package.json") in tree.files:
                local[name] = read_package(tree, folder)
                pending.append(local[name])
    return Packages(project, root, local)


def folders_above(tree: Tree, folder: str) -> list[str]:
    """From the folder's parent up to the top of the tree."""
    parents = (tree.top / posixpath.relpath(inside(tree.root.as_posix(), folder), tree.top.as_posix())).parents
    return [tree.from_top(each.relative_to(tree.top).as_posix()) for each in parents if each.is_relative_to(tree.top)]


def read_object(data: bytes, path: str) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}", "Correct the file.") from None
    if not isinstance(value, dict):
        raise UsageError(f"{path} does not hold an object", "Correct the file.")
    return value


def read_package(tree: Tree, folder: str) -> Package:
    path = inside(folder, "package.json")
    raw = read_object(tree.read(path), path)
    workspaces = raw.get("workspaces")
    return Package(
        folder,
        str(raw.get("name", "")),
        {name: spec for key in _DEPENDENCY_KEYS for name, spec in _table(raw.get(key)).items()},
        _table(raw.get("scripts")),
        tuple(strings_in(workspaces.get("packages") if isinstance(workspaces, dict) else workspaces)),
        str(raw.get("packageManager", "")),
        tuple(inside(folder, each) for each in strings_in([raw.get(k) for k in ("main", "module", "exports", "bin")])),
    )


def strings_in(value: object) -> Iterable[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def _table(value: object) -> dict[str, str]:
    return {name: str(text) for name, text in value.items()} if isinstance(value, dict) else {}


def _install_root(tree: Tree, project: Package) -> Package:
    for folder in folders_above(tree, project.folder):
        if inside(folder, "package.json") in tree.files:
            above = read_package(tree, folder)
            if project.folder in _members(tree, above):
                return above
    return project


def _members(tree: Tree, root: Package) -> list[str]:
    patterns = [*root.workspaces, *_pnpm_patterns(tree, inside(root.folder, "pnpm-workspace.yaml"))]
    if not patterns:
        return []
    base = tree.root / root.folder
    manifests = {
        posixpath.relpath((tree.root / path).as_posix(), base.as_posix()): path
        for path in tree.under(root.folder)
        if posixpath.basename(path) == "package.json"
    }
    found = globs.chosen(manifests, [f"{pattern.rstrip('/')}/package.json" for pattern in patterns], ())
    return [posixpath.dirname(manifests[each]) or "." for each in found]


def _pnpm_patterns(tree: Tree, path: str) -> Iterable[str]:
    if path not in tree.files:
        return ()
    import yaml

    try:
        raw = yaml.safe_load(tree.read(path))
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not valid YAML", "Correct the file.", str(error).splitlines()) from None
    return strings_in(raw.get("packages") if isinstance(raw, dict) else None)
