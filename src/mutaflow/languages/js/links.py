"""node_modules for a workspace: a copy of its own, in which every link leads to another place in the workspace.

Packages find the project from their own real path, and generated clients write beside themselves.
With links to the user's node_modules, both would reach the user's tree.
The files of an install in our own cache are hard links, which cost no room, until a test is seen to write to one.
On another volume they are copied, and only where no copy fits do links lead to that install.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mutaflow.languages.js import build
from mutaflow.languages.js.build import Installation
from mutaflow.languages.js.projects import folders_above
from mutaflow.languages.js.references import reached
from mutaflow.system.files import digest, is_link, remove
from mutaflow.system.mirror import Mirror, link
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace

_MODULES = "node_modules"
_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".git")
_STORES = (".pnpm", ".store", ".bun", ".deno")
_PEERS = ("typescript",)


def link_modules(run: Run, installed: Installation, space: Workspace) -> None:
    """Compares each copy with its original once a run, and again if a test has added or removed a package."""
    tree, packages = run.tree, installed.packages
    modules = _modules_of(run, installed, space)
    modules.forget_what_has_changed()
    own = {*(package.folder for package in packages.all), *folders_above(tree, packages.project.folder)}
    for folder in own:
        modules.copy(installed.root / folder / _MODULES, space.root / folder / _MODULES)
    # Any other folder may have packages of its own, which no install of ours brings.
    for folder in _with_packages(run, installed):
        if folder not in own:
            modules.copy(tree.root / folder / _MODULES, space.root / folder / _MODULES)
    for package in packages.all:
        for name, path in package.linked.items():
            place = Path(os.path.normpath(space.root / package.folder / _MODULES / name))
            if name in packages.local:
                # pnpm and yarn install a copy of a `file:` dependency, and pnpm puts its dependencies beside that.
                copy = (installed.root / package.folder / _MODULES / name).resolve()
                if ".pnpm" in copy.parts:
                    modules.link_all(copy.parents[name.count("/")], space.root / path / _MODULES)
                link(place, Path(os.path.normpath(space.root / path)))
            elif (tree.root / path).is_dir():
                link(place, modules.place_of((tree.root / path).resolve()))
    above = [folder / _MODULES for folder in tree.top.parents] if installed.top == tree.top else []
    if not any(folder.is_dir() for folder in above):
        remove(space.top.parent / _MODULES)
    for source in reversed(above):
        modules.link_all(source, space.top.parent / _MODULES)
    modules.note_what_is_there()


def in_workspace(run: Run, installed: Installation, space: Workspace, package: Path) -> Path:
    """The workspace's copy of an installed package. Whatever runs in the workspace must be loaded from there."""
    is_our_own_stryker = package.is_relative_to(build.tools_folder()) and not package.is_relative_to(installed.top)
    return package if is_our_own_stryker else _modules_of(run, installed, space).place_of(package)


def plugin_entry(run: Run, installed: Installation, space: Workspace, name: str) -> Path | None:
    """The module of one of Stryker's own plug-ins: the user's, else ours of the same version."""
    found = installed.find(name)
    package = in_workspace(run, installed, space, found) if found else _own_plugin(run, installed, space, name)
    return package and package / "dist" / "src" / "index.js"


def _own_plugin(run: Run, installed: Installation, space: Workspace, name: str) -> Path | None:
    """A plug-in imports TypeScript from where it lies, so each workspace has a copy, with links around it."""
    if name not in build.STRYKER_PACKAGES:
        return None
    modules = build.own_stryker(run, installed.version) / _MODULES
    folder = space.private / f"stryker-{installed.version}"
    wanted = dict(_packages_in(modules))
    for peer in _PEERS:
        if found := installed.find(peer):
            wanted[peer] = in_workspace(run, installed, space, found)
        elif peer not in wanted:
            remove(folder / _MODULES / peer)
    for package, to in wanted.items():
        link(folder / _MODULES / package, to)
    copy = folder / name
    if not (copy / ".done").exists():
        shutil.copytree(modules / name, copy, dirs_exist_ok=True)
        (copy / ".done").touch()
    return copy


@dataclass
class _Modules:
    """The folders of packages in one workspace, as this run has made them."""

    top: Path
    """The workspace's."""
    tops: tuple[Path, ...] = ()
    """The folders that it stands for: the user's tree, and any install of ours."""
    _sources: dict[Path, Path] = field(default_factory=dict)
    """The original of each copy that is up to date."""
    _names: dict[Path, list[str]] = field(default_factory=dict)

    def copy(self, source: Path, copy: Path) -> None:
        source, copy = Path(os.path.realpath(source)), Path(os.path.normpath(copy))
        if self._sources.get(copy) == source:
            return
        self._sources[copy] = source
        if not source.is_dir():
            remove(copy)
            return

        def link_target(real: Path) -> Path:
            return copy / real.relative_to(source) if real.is_relative_to(source) else self.place_of(real)

        def rewritten(data: bytes) -> bytes:
            moves = [(source, copy), *((top, self.top) for top in self.tops)]
            return _with_paths_moved(data, moves)

        is_shared = build.may_be_shared(source)
        if is_shared and not _fits(source, self.top):
            self._link_packages(source, copy)
        else:
            Mirror(link_target, _holds_paths, rewritten, _CACHES, is_shared).update(source, copy)

    def _link_packages(self, source: Path, copy: Path) -> None:
        remove(copy)
        hidden = [(name, source / name) for name in _names_in(source) if name.startswith(".") and name != ".bin"]
        for name, real in (*hidden, *_packages_in(source)):
            link(copy / name, real if real.is_relative_to(source) else self.place_of(real))

    def place_of(self, real: Path) -> Path:
        """The place in the workspace for a real path. What lies outside the tree is copied to get one."""
        stores = [folder for folder in (real, *real.parents) if folder.name == _MODULES]
        for top in self.tops:
            if real.is_relative_to(top):
                for store in [store for store in stores if store.is_relative_to(top)][-1:]:
                    self.copy(store, self.top / store.relative_to(top))
                return self.top / real.relative_to(top)
        for copy, source in self._sources.items():
            if real.is_relative_to(source):
                return copy / real.relative_to(source)
        outside = self.top.with_name("outside") / digest(real.anchor)[:2]
        whole = stores[-1] if stores else real
        is_above_the_tree = any(top.is_relative_to(whole) for top in self.tops)
        for folder in (whole, *(above / _MODULES for above in whole.parents)):
            if folder.is_dir() and not is_above_the_tree:
                self.copy(folder, outside / folder.relative_to(folder.anchor))
        return outside / real.relative_to(real.anchor)

    def link_all(self, source: Path, folder: Path) -> None:
        for name, real in _packages_in(source):
            link(Path(os.path.normpath(folder / name)), self.place_of(real))

    def note_what_is_there(self) -> None:
        self._names = {copy: _names_in(copy) for copy in self._sources}

    def forget_what_has_changed(self) -> None:
        for copy, names in self._names.items():
            if names != _names_in(copy):
                del self._sources[copy]
        self._names = {}


@until_refresh
def _modules_in(run: Run, top: Path) -> _Modules:
    return _Modules(top)


def _modules_of(run: Run, installed: Installation, space: Workspace) -> _Modules:
    modules = _modules_in(run.outermost, space.top)
    modules.tops = (installed.top.resolve(), run.tree.top)
    return modules


@until_refresh
def _with_packages(run: Run, installed: Installation) -> list[str]:
    tree = run.tree
    folders = {os.path.dirname(path) or "." for path in tree.files}
    found = [folder for folder in folders if (tree.root / folder / _MODULES).is_dir()]
    used = reached(run, installed.packages) if set(found) - {"."} else ()
    return [folder for folder in found if not set(tree.under(folder)).isdisjoint(used)]


def _fits(modules: Path, workspace: Path) -> bool:
    """Whether hard links can be made, or else a copy leaves as much room as it takes."""
    if modules.stat().st_dev == workspace.stat().st_dev:
        return True
    files = (os.path.join(folder, name) for folder, _, names in os.walk(modules) for name in names)
    return 2 * sum(os.lstat(file).st_size for file in files) < shutil.disk_usage(workspace).free


def _holds_paths(folder: str) -> bool:
    """True for `.bin`, where pnpm's shims set NODE_PATH, and for generated clients such as `.prisma`."""
    return folder.startswith(".") and folder not in _STORES


def _with_paths_moved(data: bytes, moves: list[tuple[Path, Path]]) -> bytes:
    """In one pass, as the workspace may itself lie in the tree. A binary file is left as it is."""
    spelled = {
        spell(old).encode(errors="surrogateescape"): spell(new).encode(errors="surrogateescape")
        for old, new in moves
        for spell in (str, Path.as_posix, _in_json)
    }
    either = b"|".join(map(re.escape, sorted(spelled, key=len, reverse=True)))
    pattern = rb"(?<![\w.-])(%s)(?![\w.-])" % either
    return data if b"\0" in data else re.sub(pattern, lambda found: spelled[found[0]], data)


def _in_json(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)[1:-1]


def _packages_in(modules: Path) -> Iterator[tuple[str, Path]]:
    """Each package and program of a node_modules, with its real place."""
    for entry in modules.iterdir() if modules.is_dir() else ():
        if entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            yield from ((f"{entry.name}/{inner.name}", inner.resolve()) for inner in entry.iterdir())
        elif not entry.name.startswith("."):
            yield entry.name, entry.resolve()


def _names_in(folder: Path) -> list[str]:
    return sorted(set(os.listdir(folder)).difference(_CACHES)) if folder.is_dir() and not is_link(folder) else []
