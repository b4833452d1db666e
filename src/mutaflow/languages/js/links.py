"""node_modules for a workspace: a folder of our own, so that tools write their caches there, with a link a package."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from mutaflow.languages.js import install
from mutaflow.languages.js.installed import Installed
from mutaflow.languages.js.packages import folders_above
from mutaflow.system.files import remove
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import Workspace

_HIDDEN_BUT_NEEDED = (".bin", ".pnpm", ".prisma")
_PEERS = ("vitest", "mocha", "jest", "typescript")


def link_modules(tree: Tree, installed: Installed, space: Workspace) -> None:
    """Local packages lead into the copy; all others to where they are installed."""
    packages = installed.packages
    folders = {*(each.folder for each in packages.all), *folders_above(tree, packages.project.folder)}
    links = {each: _into_copy(_entries(installed.root / each / "node_modules"), installed, space) for each in folders}
    # Any other folder may have packages of its own, which no install of ours brings.
    for folder in {os.path.dirname(path) or "." for path in tree.files} - folders:
        if nested := _entries(tree.root / folder / "node_modules"):
            links[folder] = _into_copy(nested, installed, space)
    for package in packages.all:
        for name, path in package.linked.items():
            if name in packages.local:
                # pnpm and yarn install a copy of a `file:` dependency, and pnpm puts its dependencies beside that.
                copy = links[package.folder].get(name)
                if copy and ".pnpm" in copy.parts:
                    links[packages.local[name].folder] |= _entries(copy.parents[name.count("/")])
                links[package.folder][name] = Path(os.path.normpath(space.root / path))
            elif (tree.root / path).is_dir():
                links[package.folder][name] = (tree.root / path).resolve()
    for folder, wanted in links.items():
        _make(Path(os.path.normpath(space.root / folder)) / "node_modules", wanted)
    above = [_entries(folder / "node_modules") for folder in tree.top.parents] if installed.top == tree.top else []
    _make(space.top.parent / "node_modules", {name: to for each in reversed(above) for name, to in each.items()})


def plugin_entry(run: Run, installed: Installed, space: Workspace, name: str) -> Path | None:
    """The module of one of Stryker's own plug-ins: the user's, else ours of the same version."""
    package = installed.find(name) or _own_plugin(run, installed, space, name)
    return package and package / "dist" / "src" / "index.js"


def _own_plugin(run: Run, installed: Installed, space: Workspace, name: str) -> Path | None:
    """A plug-in imports the test framework from where it lies, so each workspace has a copy, with links around it."""
    if name not in install.STRYKER_PACKAGES:
        return None
    modules = install.own_stryker(run, installed.version) / "node_modules"
    folder = space.private / f"stryker-{installed.version}"
    peers = {peer: found for peer in _PEERS if (found := installed.find(peer))}
    _make(folder / "node_modules", _entries(modules) | peers)
    copy = folder / name
    if not (copy / ".done").exists():
        shutil.copytree(modules / name, copy, dirs_exist_ok=True)
        (copy / ".done").touch()
    return copy


def _entries(modules: Path) -> dict[str, Path]:
    """Each package and program of a node_modules, with its real place."""
    found: dict[str, Path] = {}
    for entry in modules.iterdir() if modules.is_dir() else ():
        if entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            found |= {f"{entry.name}/{each.name}": Path(os.path.realpath(each)) for each in entry.iterdir()}
        elif not entry.name.startswith(".") or entry.name in _HIDDEN_BUT_NEEDED:
            found[entry.name] = Path(os.path.realpath(entry))
    return found


def _into_copy(entries: Mapping[str, Path], installed: Installed, space: Workspace) -> dict[str, Path]:
    top = installed.top.resolve()
    local = {name: to.relative_to(top) for name, to in entries.items() if to.is_relative_to(top)}
    return {**entries, **{name: space.top / to for name, to in local.items() if "node_modules" not in to.parts}}


def _make(modules: Path, wanted: Mapping[str, Path]) -> None:
    """Leaves the folder, and the caches in it, alone while its links are right."""
    record = modules / ".links"
    text = "\n".join(f"{name} {to}" for name, to in sorted(wanted.items())).encode(errors="surrogateescape")
    if record.exists() and record.read_bytes() == text:
        return
    remove(modules)
    for name, to in wanted.items():
        (modules / name).parent.mkdir(parents=True, exist_ok=True)
        _link(modules / name, to)
    if wanted:
        record.write_bytes(text)


def _link(link: Path, to: Path) -> None:
    if sys.platform == "win32":  # a symbolic link takes a privilege there
        from _winapi import CreateJunction

        if to.is_dir():
            CreateJunction(str(to), str(link))
        elif to.exists():
            shutil.copy(to, link)
    else:
        link.symlink_to(to)
