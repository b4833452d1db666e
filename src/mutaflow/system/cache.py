"""The user's cache folder: how large it is, and what is removed from it, and when."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mutaflow.system import store, workspace
from mutaflow.system.files import CLONE_DIGITS, WORKSPACES, cache_folder, digest_of, is_link, remove
from mutaflow.system.run import STATE
from mutaflow.system.tree import OWNER, Tree
from mutaflow.system.walk import PROJECT_SUFFIXES

_HOUR = 3600
_UNUSED_FOR = 30 * 24 * _HOUR
_TIDIED_FORMAT = 1


@dataclass(frozen=True)
class CacheEntry:
    """A clone's folder in the cache, or an installed tool."""

    folder: Path
    clone: Path | None = None


def entries() -> list[CacheEntry]:
    """The entries that we made. MUTAFLOW_CACHE may name a folder that holds other things too."""
    top = cache_folder()
    tools = [folder for folder in top.glob("tools/*") if store.CachedFolder(folder).was_begun]
    of_node = [*top.glob("node/compiled"), *top.glob("node/version-*")]
    return [
        *(CacheEntry(folder, _clone_of(folder)) for folder in sorted(_clone_folders())),
        *map(CacheEntry, sorted([*tools, *of_node])),
    ]


def size_of(folder: Path) -> int:
    """The bytes in a folder. A file with several hard links counts once."""
    return _size(str(folder), set())


def sizes(listed: Collection[CacheEntry]) -> dict[CacheEntry, int]:
    """The bytes in each entry. A file with several hard links counts once, for its tool."""
    seen: set[int] = set()
    tools_first = sorted(listed, key=lambda entry: bool(entry.clone))
    return {entry: _size(str(entry.folder), seen) for entry in tools_first}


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
            store.CachedFolder(entry.folder).remove()
    return busy


def tidy(tree: Tree, targets: Collection[str]) -> None:
    """Removes the copies of deleted files, and what was kept for former targets and clones.

    The caller holds the clone's lock.
    Unless a file or a target came or went, this only looks at a few dates.
    """
    _prune_clones()
    _prune_workspaces(tree)
    tidied = _tidied_record(tree)
    key = digest_of([list(tree.files), sorted(targets)])
    last_key, ignored = tidied.load() or ("", [])
    if key == last_key:
        return
    _forget_deleted_files(tree, [path for path in ignored if not (tree.root / path).exists()])
    remove_spare_copies(tree)
    in_use = set(map(workspace.private_name, targets))
    for private in tree.home.glob(f"{workspace.PREFIX}*/private-*"):
        if private.name not in in_use:
            remove(private)
    tree.mark_as_used()
    tidied.save((key, sorted(tree.git_ignored)))


def note_needed_files(tree: Tree) -> None:
    """Tells the next `tidy` of the ignored files that were found to be needed since the last."""
    tidied = _tidied_record(tree)
    _, ignored = tidied.load() or ("", [])
    tidied.save(("", sorted({*ignored, *tree.needed})))


def _tidied_record(tree: Tree) -> store.CachedRecord[tuple[str, list[str]]]:
    """A key for the files and targets at the last `tidy`, and the ignored files that were copied.

    Those must be known after an upgrade too, since they may hold secrets.
    """
    return store.CachedRecord(tree.home / "tidied.json", tuple[str, list[str]], _TIDIED_FORMAT)


def remove_spare_copies(tree: Tree) -> None:
    """Removes what the tree lacks from every workspace, since one may never be synced again."""
    for folder in tree.home.glob(f"{workspace.PREFIX}*"):
        top = folder / "tree"
        root = top / tree.root.relative_to(tree.top)
        spare = (workspace.manifest_of(top).load() or {}).keys() - tree.files.keys()
        copies = [Path(os.path.normpath(root / path)) for path in spare]
        if deleted := {Path(path).name for path in spare if not (tree.root / path).exists()}:
            copies += _made_by_builds(tree, root, deleted)
            for compiled in folder.glob(f"private*/{workspace.TOOL_CACHE}"):
                remove(compiled)
        for copy in copies:
            is_behind_a_link = copy.parent.resolve() != copy.parent
            if not is_behind_a_link and copy.is_relative_to(top):
                remove(copy)


def _made_by_builds(tree: Tree, root: Path, deleted: Collection[str]) -> Iterator[Path]:
    """The places in a workspace where a build may have put the files of these names."""
    for path in tree.files:
        if path.endswith(PROJECT_SUFFIXES):
            project = Path(os.path.normpath(root / path))
            yield from (file for file in project.parent.glob("bin/**/*") if file.name in deleted)
        elif path.endswith("package.json"):
            yield Path(os.path.normpath(root / path)).parent / "node_modules/.cache"


def _forget_deleted_files(tree: Tree, deleted: Collection[str]) -> None:
    """Removes all that may hold the content of these ignored files."""
    # In a folder of output, files come and go all the time.
    output_folders = tuple(f"{group}/" for group in tree.all_ignored.groups)
    if any(not path.startswith(output_folders) for path in deleted):
        # A build may have put the content anywhere: into bin/, a bundle or an evaluated config.
        for kept in tree.home.iterdir():
            if kept.name != OWNER:
                remove(kept)
    elif deleted:
        for outlines in tree.home.glob("outlines-*"):
            remove(outlines)


def _prune_workspaces(tree: Tree) -> None:
    for top in tree.home.glob("*/tree"):
        folder = top.parent
        if not folder.name.startswith(workspace.PREFIX) or _idle_seconds(folder) > _UNUSED_FOR:
            remove(folder)


def _prune_clones() -> None:
    for folder in _clone_folders():
        with suppress(OSError):  # another run is pruning it
            clone = _clone_of(folder)
            is_gone = clone is None or not clone.exists()
            idle_seconds = _idle_seconds(folder / OWNER if clone else folder)
            if idle_seconds > (_HOUR if is_gone else _UNUSED_FOR):
                remove(folder)


def _clone_folders() -> Iterator[Path]:
    return cache_folder().glob(f"{WORKSPACES}/" + "[0-9a-f]" * CLONE_DIGITS)


def _clone_of(folder: Path) -> Path | None:
    with suppress(OSError):
        return Path(os.fsdecode((folder / OWNER).read_bytes()))
    return None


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
