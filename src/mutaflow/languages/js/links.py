"""Gives a workspace its own copy of node_modules, in which every link stays in the workspace.

Packages find the project from their own real path, and generated clients write beside themselves.
With links to the user's node_modules, both would reach the user's tree.

The files of an install in our own cache are hard links, which cost no room, until a test is seen to
write to one. On another volume they are copied. Only where no copy fits do links lead to them.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from mutaflow.languages.js import tools
from mutaflow.languages.js.build import Installation, install_version, may_be_shared
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.languages.js.projects import Package, parent_folders
from mutaflow.languages.js.references import reachable_files
from mutaflow.languages.js.tools import NODE_MODULES
from mutaflow.languages.paths import folder_of
from mutaflow.system import store
from mutaflow.system.cache import size_of
from mutaflow.system.files import digest, is_link, remove
from mutaflow.system.mirror import Mirror, link
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace

_CACHES = (
    *(".cache", ".tmp", ".git"),
    *(name for framework in FRAMEWORKS.values() for name in framework.cache_folders),
)
"""The folders in node_modules that are not copied."""
_STORES = (".pnpm", ".store", ".bun", ".deno")
"""The hidden folders in which package managers keep the real packages."""


def link_modules(run: Run, installation: Installation, space: Workspace) -> None:
    """Brings every node_modules of a workspace up to date.

    A copy is compared with its original once a run, and again if a test adds or removes a package.
    A process that waits for edits compares it again only when the install has changed.
    """
    tree, packages = run.tree, installation.packages
    modules = _modules_of(run, installation, space)
    modules.forget_another_install(packages.project.folder, install_version(run.outermost, installation))
    modules.forget_changed_copies()

    installed = {package.folder for package in packages.all}
    installed.update(parent_folders(tree, packages.project.folder))
    for folder in installed:
        modules.copy(installation.root / folder / NODE_MODULES, space.root / folder / NODE_MODULES)
    # Any other folder may have packages of its own, which no install of ours brings.
    for folder in _folders_with_modules(run, installation):
        if folder not in installed:
            modules.copy(tree.root / folder / NODE_MODULES, space.root / folder / NODE_MODULES)

    for package in packages.all:
        _link_path_dependencies(run, installation, space, package)

    # Node also looks above the tree. One folder above the workspace's copy stands for all of those.
    parents = tree.top.parents if installation.top == tree.top else ()
    above = [folder / NODE_MODULES for folder in parents]
    if not any(folder.is_dir() for folder in above):
        remove(space.top.parent / NODE_MODULES)
    for source in reversed(above):
        modules.link_all(source, space.top.parent / NODE_MODULES)
    modules.remember_contents()


def in_workspace(run: Run, installation: Installation, space: Workspace, package: Path) -> Path:
    """The workspace's copy of an installed package. What runs there must be loaded from there."""
    is_in_our_cache = package.is_relative_to(store.tools_folder())
    if is_in_our_cache and not package.is_relative_to(installation.top):
        return package  # this is our own StrykerJS, which is no part of the project
    return _modules_of(run, installation, space).place_of(package)


def plugin_entry(run: Run, installation: Installation, space: Workspace, name: str) -> Path | None:
    """The module of one of Stryker's own plug-ins: the user's, or else ours of the same version."""
    if found := installation.find(name):
        package = in_workspace(run, installation, space, found)
    elif name in tools.STRYKER_PACKAGES:
        package = _own_plugin(run, installation, space, name)
    else:
        return None
    return package / "dist" / "src" / "index.js"


def _link_path_dependencies(
    run: Run,
    installation: Installation,
    space: Workspace,
    package: Package,
) -> None:
    """Makes each `file:` dependency of a package lead to its folder in the workspace."""
    modules = _modules_of(run, installation, space)
    for name, path in package.linked.items():
        place = _normalised(space.root / package.folder / NODE_MODULES / name)
        if name in installation.packages.local:
            # pnpm and Yarn install a copy of it, and pnpm puts its dependencies beside that copy.
            copy = (installation.root / package.folder / NODE_MODULES / name).resolve()
            if ".pnpm" in copy.parts:
                modules.link_all(copy.parents[name.count("/")], space.root / path / NODE_MODULES)
            link(place, _normalised(space.root / path))
        elif (run.tree.root / path).is_dir():
            link(place, modules.place_of((run.tree.root / path).resolve()))


def _own_plugin(run: Run, installation: Installation, space: Workspace, name: str) -> Path:
    """A copy of a plug-in from our own StrykerJS, with links to its dependencies around it.

    A plug-in imports TypeScript from where it lies, and must get the project's.
    """
    version = installation.stryker_version
    modules = tools.own_stryker(run, version) / NODE_MODULES
    folder = space.private / f"stryker-{version}"
    dependencies = dict(_packages_in(modules))
    if typescript := installation.find("typescript"):
        dependencies["typescript"] = in_workspace(run, installation, space, typescript)
    elif "typescript" not in dependencies:
        remove(folder / NODE_MODULES / "typescript")
    for dependency, real in dependencies.items():
        link(folder / NODE_MODULES / dependency, real)

    def copy_to(empty: Path) -> None:
        shutil.copytree(modules / name, empty, dirs_exist_ok=True)

    return store.CachedFolder(folder / name).get(copy_to)


@dataclass
class _ModuleCopies:
    """The copies of node_modules in one workspace, as this run has made them."""

    top: Path
    """The top of the workspace."""
    original_tops: tuple[Path, ...] = ()
    """The folders that `top` stands for: any install of ours, and the user's tree."""
    _originals: dict[Path, Path] = field(default_factory=dict)
    """The original of each copy that is up to date."""
    _contents: dict[Path, list[str]] = field(default_factory=dict)
    """The names in each copy before the tests ran."""
    _installs: dict[str, str] = field(default_factory=dict)
    """The version of each project's install, by the project's folder."""

    def copy(self, source: Path, copy: Path) -> None:
        """Makes a folder of packages equal to its original, unless this run has done so."""
        source, copy = Path(os.path.realpath(source)), _normalised(copy)
        if self._originals.get(copy) == source:
            return
        self._originals[copy] = source
        if not source.is_dir():
            remove(copy)
            return

        def link_target(real: Path) -> Path:
            if real.is_relative_to(source):
                return copy / real.relative_to(source)
            return self.place_of(real)

        def rewritten(data: bytes) -> bytes:
            moves = [(source, copy), *((top, self.top) for top in self.original_tops)]
            return _with_paths_moved(data, moves)

        is_shared = may_be_shared(source)
        if is_shared and not _fits(source, self.top):
            self._link_instead_of_copying(source, copy)
        else:
            Mirror(link_target, _holds_paths, rewritten, _CACHES, is_shared).update(source, copy)

    def place_of(self, real: Path) -> Path:
        """The place in the workspace that stands for a real path. It is copied there if need be."""
        # These run from the innermost node_modules on the path to the outermost.
        enclosing = [folder for folder in (real, *real.parents) if folder.name == NODE_MODULES]
        for top in self.original_tops:
            if real.is_relative_to(top):
                if inside := [folder for folder in enclosing if folder.is_relative_to(top)]:
                    self.copy(inside[-1], self.top / inside[-1].relative_to(top))
                return self.top / real.relative_to(top)
        for copy, source in self._originals.items():
            if real.is_relative_to(source):
                return copy / real.relative_to(source)
        return self._place_outside_the_tree(real, enclosing[-1] if enclosing else real)

    def link_all(self, source: Path, folder: Path) -> None:
        """Fills a folder with a link for each package in `source`."""
        for name, real in _packages_in(source):
            link(_normalised(folder / name), self.place_of(real))

    def remember_contents(self) -> None:
        self._contents = {copy: _names_in(copy) for copy in self._originals}

    def forget_another_install(self, project: str, version: str) -> None:
        if self._installs.setdefault(project, version) != version:
            self._installs[project] = version
            self._originals, self._contents = {}, {}

    def forget_changed_copies(self) -> None:
        for copy, names in self._contents.items():
            if names != _names_in(copy):
                del self._originals[copy]
        self._contents = {}

    def _place_outside_the_tree(self, real: Path, whole: Path) -> Path:
        """Copies the folder `whole`, which holds `real`, and each node_modules above it."""
        outside = self.top.with_name("outside") / digest(real.anchor)[:2]
        holds_the_tree = any(top.is_relative_to(whole) for top in self.original_tops)
        if not holds_the_tree:
            for folder in (whole, *(parent / NODE_MODULES for parent in whole.parents)):
                if folder.is_dir():
                    self.copy(folder, outside / folder.relative_to(folder.anchor))
        return outside / real.relative_to(real.anchor)

    def _link_instead_of_copying(self, source: Path, copy: Path) -> None:
        remove(copy)
        hidden = [name for name in _names_in(source) if name.startswith(".") and name != ".bin"]
        for name, real in (*((name, source / name) for name in hidden), *_packages_in(source)):
            link(copy / name, real if real.is_relative_to(source) else self.place_of(real))


@until_refresh
def _modules_at(run: Run, top: Path) -> _ModuleCopies:
    if not run.residents.outlive_edits:
        return _ModuleCopies(top)
    key = NODE_MODULES, top
    with run.residents.using(key, None, lambda: nullcontext(_ModuleCopies(top)), runs_tests=False) as copies:
        return copies


def _modules_of(run: Run, installation: Installation, space: Workspace) -> _ModuleCopies:
    modules = _modules_at(run.outermost, space.top)
    modules.original_tops = (installation.top.resolve(), run.tree.top)
    return modules


@until_refresh
def _folders_with_modules(run: Run, installation: Installation) -> list[str]:
    """The tree's folders that have a node_modules, and a file that the project can reach."""
    tree = run.tree
    folders = set(map(folder_of, tree.files))
    found = [folder for folder in folders if (tree.root / folder / NODE_MODULES).is_dir()]
    if set(found) <= {"."}:
        return []
    reachable = reachable_files(run, installation.packages)
    return [folder for folder in found if not reachable.isdisjoint(tree.under(folder))]


def _fits(modules: Path, workspace: Path) -> bool:
    """Whether hard links can be made, or else a copy leaves as much room free as it takes."""
    if modules.stat().st_dev == workspace.stat().st_dev:
        return True
    return 2 * size_of(modules) < shutil.disk_usage(workspace).free


def _holds_paths(folder: str) -> bool:
    """Whether the files in this folder of node_modules may name absolute paths.

    pnpm's shims in `.bin` do, and so do generated clients such as `.prisma`.
    """
    return folder.startswith(".") and folder not in _STORES


def _with_paths_moved(data: bytes, moves: list[tuple[Path, Path]]) -> bytes:
    """Replaces each old path in a text file with the new one.

    All are replaced in one pass, because the workspace may itself lie in the tree.
    """
    if b"\0" in data:
        return data
    replacements = {}
    for old, new in moves:
        for spell in (str, Path.as_posix, tools.path_in_json):
            spelled = spell(old).encode(errors="surrogateescape")
            replacements[spelled] = spell(new).encode(errors="surrogateescape")
    longest_first = sorted(replacements, key=len, reverse=True)
    pattern = rb"(?<![\w.-])(%s)(?![\w.-])" % b"|".join(map(re.escape, longest_first))
    return re.sub(pattern, lambda found: replacements[found[0]], data)


def _packages_in(modules: Path) -> Iterator[tuple[str, Path]]:
    """The name and the real place of each package and program in a node_modules."""
    if not modules.is_dir():
        return
    for entry in modules.iterdir():
        if entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            for inner in entry.iterdir():
                yield f"{entry.name}/{inner.name}", inner.resolve()
        elif not entry.name.startswith("."):
            yield entry.name, entry.resolve()


def _names_in(folder: Path) -> list[str]:
    if not folder.is_dir() or is_link(folder):
        return []
    return sorted(set(os.listdir(folder)).difference(_CACHES))


def _normalised(path: Path) -> Path:
    return Path(os.path.normpath(path))
