"""Private, persistent copies of the user's tree, where all building and mutating happens."""

import json
import os
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mutaflow.system import git, temp
from mutaflow.system.files import digest, read_record, remove, write_atomically
from mutaflow.system.tree import Tree, stamp
from mutaflow.system.walk import walk

_HOUR = 3600
_UNUSED_FOR = 30 * 24 * _HOUR


@dataclass(frozen=True)
class Workspace:
    top: Path
    """The copy of `Tree.top`."""
    root: Path
    """The copy of the folder of pipeline.yaml."""
    private: Path
    """Beside the copy, for an engine's own files. Kept between runs."""
    temp: Path
    """Emptied by each sync."""

    @property
    def env(self) -> dict[str, str]:
        return dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp))

    def relative(self, path: str | Path) -> str:
        """What the user calls a file of the copy."""
        return Path(os.path.relpath(path, self.root)).as_posix()


def workspace(tree: Tree, name: str) -> Workspace:
    """Where this clone's workspace of that name is."""
    folder = tree.home / digest(name)[:6]
    top = folder / "tree"
    return Workspace(top, top / tree.root.relative_to(tree.top), folder / "private", temp.folder_for(folder))


def sync(tree: Tree, name: str, overlay: Mapping[str, bytes] | None = None) -> Workspace:
    """Makes a workspace equal to the tree, with `overlay` laid over it. `obj`, `bin` and `node_modules` stay warm.

    Whatever else a build or a test changed or left there is undone. A copied file is dated now, so builds see it.
    """
    space, overlay = workspace(tree, name), overlay or {}
    tree.mark_as_used()
    _prune(tree.home.parent)
    temp.make_empty(space.temp)
    real = {tree.home}
    for folder in (space.top, space.private):
        _make_real(folder, real)
    wanted = {path: tree.hash(path) for path in tree.files} | {path: digest(data) for path, data in overlay.items()}
    manifest = space.private / "synced.json"
    copied = _remove_all_but(tree, space, wanted, read_record(manifest, dict[str, list[str]]) or {})
    _make_real(space.root, real)
    for path in wanted.keys() - copied.keys():
        data = overlay[path] if path in overlay else tree.read(path)
        copy = Path(os.path.normpath(space.root / path))
        _make_real(copy.parent, real)
        remove(copy)
        copy.write_bytes(data)
        if path in tree.files:
            copy.chmod(tree.mode(path) | 0o200)
        copied[path] = [digest(data), stamp(copy.stat())]
    write_atomically(manifest, json.dumps(copied))
    git.mirror(tree.top, space.top)
    return space


def _make_real(folder: Path, real: set[Path]) -> None:
    """Makes a folder, with no link on the way to it: a test may have left one that leads out of the workspace."""
    if folder not in real:
        _make_real(folder.parent, real)
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
        real.add(folder)


def _remove_all_but(
    tree: Tree, space: Workspace, wanted: Mapping[str, str], before: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    kept = {}
    for inside, entry in walk(space.top, follow_links=False):
        path = tree.from_top(inside)
        if before.get(path) == [wanted.get(path), stamp(entry.stat(follow_symlinks=False))]:
            kept[path] = before[path]
        else:
            os.unlink(entry.path)
    for folder in _folders_without_files(space):
        folder.rmdir()
    return kept


def _folders_without_files(space: Workspace) -> list[Path]:
    """Deepest first. An empty folder that a test made is state left behind, like a file."""
    empty: list[Path] = []

    def visit(folder: Path) -> bool:
        with os.scandir(folder) as entries:
            emptied = [
                entry.is_dir(follow_symlinks=False)
                and entry.name not in (".git", "node_modules", "bin", "obj")
                and visit(Path(entry.path))
                for entry in entries
            ]
        if all(emptied) and folder != space.top:
            empty.append(folder)
        return all(emptied)

    visit(space.top)
    return empty


def _prune(homes: Path) -> None:
    for marker in homes.glob("*/clone"):
        try:
            idle = time.time() - marker.stat().st_mtime
            gone = not os.path.exists(marker.read_bytes())
        except FileNotFoundError:  # another run is pruning it
            continue
        if idle > (_HOUR if gone else _UNUSED_FOR):
            shutil.rmtree(marker.parent, ignore_errors=True)
