"""The size of the cache folder, and what is removed from it, when."""

import json
import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mutaflow.system import workspace
from mutaflow.system.files import cache_folder, digest_of, is_link, read_record, remove, write_atomically
from mutaflow.system.run import STATE
from mutaflow.system.tree import OWNER, Tree
from mutaflow.system.walk import PROJECT_SUFFIXES

_HOUR = 3600
_UNUSED_FOR = 30 * 24 * _HOUR
_TIDIED = "tidied.json"


@dataclass(frozen=True)
class CacheEntry:
    """A clone's folder in the cache, or an installed tool."""

    folder: Path
    clone: Path | None = None


def entries() -> list[CacheEntry]:
    """Only what we made: MUTAFLOW_CACHE may name a folder that holds other things too."""
    top = cache_folder()
    clones = [folder for folder in top.glob("workspaces/*") if re.fullmatch("[0-9a-f]{16}", folder.name)]
    tools = [folder for folder in top.glob("tools/*") if _is_a_tool(folder)]
    return [
        *(CacheEntry(folder, _clone_of(folder)) for folder in sorted(clones)),
        *map(CacheEntry, sorted([*tools, *top.glob("node/compiled"), *top.glob("node/version-*")])),
    ]


def sizes(listed: Collection[CacheEntry]) -> dict[CacheEntry, int]:
    """In bytes. A file with several hard links counts once, for the tool that it belongs to."""
    seen: set[int] = set()
    return {entry: _size(str(entry.folder), seen) for entry in sorted(listed, key=lambda entry: bool(entry.clone))}


def empty() -> list[Path]:
    """Removes all that no run is using, and returns the clones in which one is."""
    listed, busy = entries(), []
    for entry in listed:
        if entry.clone:
            with _while_idle(entry.clone) as is_idle:
                if is_idle:
                    remove(entry.folder)
                else:
                    busy.append(entry.clone)
    for entry in listed:
        if not entry.clone and not busy:
            if entry.folder.is_dir():
                remove(entry.folder / ".done")  # first, so that half a tool is never taken for a whole one
            remove(entry.folder)
    return busy


def tidy(tree: Tree, targets: Collection[str]) -> None:
    """Removes the copies of files that the tree no longer has, and what was kept for former targets and clones.

    The caller holds the clone's lock. Unless a file or a target came or went, this only looks at a few dates.
    """
    _prune_clones()
    for folder in tree.home.glob("*/tree"):
        if not folder.parent.name.startswith(workspace.PREFIX) or _idle_seconds(folder.parent) > _UNUSED_FOR:
            remove(folder.parent)
    key = digest_of([list(tree.files), sorted(targets)])
    last_key, ignored = read_record(tree.home / _TIDIED, tuple[str, list[str]]) or ("", [])
    if key == last_key:
        return
    deleted = [path for path in ignored if not (tree.root / path).exists()]
    rebuilt = tuple(f"{group}/" for group in tree.all_ignored.groups)  # a folder of output comes and goes by the file
    if any(not path.startswith(rebuilt) for path in deleted):
        # A build may have put what the file held anywhere: into bin/, a bundle or an evaluated config.
        for kept in tree.home.iterdir():
            if kept.name != OWNER:
                remove(kept)
    for outlines in tree.home.glob("outlines-*") if deleted else ():
        remove(outlines)
    remove_spare_copies(tree)
    in_use = set(map(workspace.private_name, targets))
    for private in tree.home.glob(f"{workspace.PREFIX}*/private-*"):
        if private.name not in in_use:
            remove(private)
    tree.mark_as_used()
    write_atomically(tree.home / _TIDIED, json.dumps([key, sorted(tree.git_ignored)]))


def remove_spare_copies(tree: Tree) -> None:
    """From every workspace: one that this run did not use may never be synced again."""
    for manifest in tree.home.glob(f"{workspace.PREFIX}*/{workspace.MANIFEST}"):
        top = manifest.with_name("tree")
        root = top / tree.root.relative_to(tree.top)
        spare = (read_record(manifest, workspace.Manifest) or {}).keys() - tree.files.keys()
        copies = [Path(os.path.normpath(root / path)) for path in spare]
        if deleted := {Path(path).name for path in spare if not (tree.root / path).exists()}:
            projects = (Path(os.path.normpath(root / path)) for path in tree.files if path.endswith(PROJECT_SUFFIXES))
            copies += (file for project in projects for file in project.parent.glob("bin/**/*") if file.name in deleted)
            packages = (Path(os.path.normpath(root / path)) for path in tree.files if path.endswith("package.json"))
            copies += (package.parent / "node_modules/.cache" for package in packages)
            for compiled in manifest.parent.glob(f"private*/{workspace.TOOL_CACHE}"):
                remove(compiled)
        for copy in copies:
            if copy.parent.resolve() == copy.parent and copy.is_relative_to(top):  # so it is behind no link
                remove(copy)


def _prune_clones() -> None:
    for folder in cache_folder().glob("workspaces/" + "[0-9a-f]" * 16):
        with suppress(OSError):  # another run is pruning it
            clone = _clone_of(folder)
            is_gone = clone is None or not clone.exists()
            if _idle_seconds(folder / OWNER if clone else folder) > (_HOUR if is_gone else _UNUSED_FOR):
                remove(folder)


def _clone_of(folder: Path) -> Path | None:
    with suppress(OSError):
        return Path(os.fsdecode((folder / OWNER).read_bytes()))
    return None


def _is_a_tool(folder: Path) -> bool:
    return (folder / ".done").exists() or folder.with_name(f"{folder.name}.lock").exists()


def _idle_seconds(place: Path) -> float:
    return time.time() - place.stat().st_mtime


@contextmanager
def _while_idle(clone: Path) -> Iterator[bool]:
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        is_idle = True
        try:
            if (clone / STATE).is_dir():
                stack.enter_context(FileLock(clone / STATE / "run.lock", timeout=0))
        except Timeout:
            is_idle = False
        yield is_idle


def _size(path: str, seen: set[int]) -> int:
    with suppress(OSError):
        if os.path.isdir(path) and not is_link(Path(path)):
            return sum(_size(os.path.join(path, name), seen) for name in os.listdir(path))
        stat = os.lstat(path)
        if stat.st_ino not in seen:
            seen.add(stat.st_ino)
            return stat.st_size
    return 0
