"""Workspaces: private, lasting copies of the user's tree, for all building and testing.

All targets share them. A clone has one copy for each worker that is busy at the same time.
"""

import atexit
import os
import posixpath
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mutaflow.model.errors import UsageError
from mutaflow.system import environment, git, store
from mutaflow.system.files import MAY_SEE_READS, digest, is_link, mark_as_unread, relative_path, remove, stat_key
from mutaflow.system.tree import Tree
from mutaflow.system.walk import walk

PREFIX = "w"
"""The start of the name of a workspace's folder."""
TOOL_CACHE = "cache"
"""The folder in `Workspace.private` for what tools make of the files. It goes when a file does."""
Manifest = dict[str, tuple[str, str]]
"""The hash of each file that was copied, and the stat key of its copy."""
_MANIFEST_FORMAT = 1
_LONGEST_TEMP_BASE = 24
"""The most bytes in the path of the system's temporary folder. It leaves 60 for a socket's name."""


@dataclass(frozen=True)
class Workspace:
    top: Path
    """The copy of `Tree.top`."""
    root: Path
    """The copy of the folder of pipeline.yaml."""
    private: Path
    """A folder beside the copy, for an engine's own files. It is kept between runs."""
    temp: Path
    """The temporary folder of builds and tests. Each sync empties it."""

    @property
    def env(self) -> dict[str, str]:
        return dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp))

    def relative(self, path: str | Path) -> str:
        """The path by which the user knows a file of the copy."""
        return relative_path(path, self.root)


def workspace(tree: Tree, name: str) -> Workspace:
    """This clone's workspace of that name. Nothing is made until it is synced.

    Names of the form `copy|target|anything` share the copy.
    Each target has a `private` folder of its own beside it.
    """
    copy, target, *_ = (*name.split("|"), "")
    folder = tree.home / f"{PREFIX}{digest(copy)[:5]}"
    top, private = folder / "tree", folder / (private_name(target) if target else "private")
    root = top / tree.root.relative_to(tree.top)
    return Workspace(top, root, private, temp_folder_for(folder))


def manifest_of(top: Path) -> store.CachedRecord[Manifest]:
    """The list of what a copy holds. It outlives an upgrade, so that builds stay warm."""
    return store.CachedRecord(top.with_name("synced.json"), Manifest, _MANIFEST_FORMAT)


def private_name(target: str) -> str:
    return f"private-{digest(target)[:6]}"


def sync(tree: Tree, name: str, overlay: Mapping[str, bytes] | None = None) -> Workspace:
    """Makes a workspace equal to the tree, with `overlay` laid over it.

    `obj`, `bin` and `node_modules` stay warm. Whatever else a build or a test did there is undone.
    A copied file is dated now, so that builds see it.
    """
    space, overlay = workspace(tree, name), overlay or {}
    tree.mark_as_used()
    empty_temp_folder(space.temp)
    real = {tree.home}
    for folder in (space.top, space.private):
        _make_real(folder, real)
    environment.register(environment.Copy(tree.top, space.top, tree.HAS_GENERATED_TESTS))
    wanted = {path: tree.hash(path) for path in tree.files}
    wanted |= {path: digest(data) for path, data in overlay.items()}
    manifest = manifest_of(space.top)
    before = manifest.load() or {}
    copied = _remove_all_but(tree, space, wanted, before)
    _make_real(space.root, real)
    for path in wanted.keys() - copied.keys():
        copy = Path(os.path.normpath(space.root / path))
        _make_real(copy.parent, real)
        remove(copy)
        if hashed := _write(tree, path, copy, overlay):
            mark_as_unread(copy)
            copied[path] = hashed, stat_key(copy.stat())
    if copied != before:
        manifest.save(copied)
    os.utime(space.top.parent)  # for pruning
    git.mirror_repository(tree.top, space.top)
    return space


# Each copy starts with an access time of zero, which its first read moves.
# That sees the reads of builds and of child processes too.


def records_reads(tree: Tree) -> bool:
    """Whether the file system of the workspaces moves a file's access time when it is read."""
    if not MAY_SEE_READS:
        return False
    tree.mark_as_used()
    with tempfile.NamedTemporaryFile(dir=tree.home, prefix="canary", delete=False) as file:
        file.write(b"read me")
    canary = Path(file.name)
    try:
        mark_as_unread(canary)
        was_unread = not canary.stat().st_atime_ns
        canary.read_bytes()
        return was_unread and bool(canary.stat().st_atime_ns)
    finally:
        canary.unlink()


def files_read(tree: Tree, space: Workspace) -> set[str]:
    """The tree's files whose copies were read since they were written, or since `forget_reads`."""
    return _read_in(space.root, tree.files)


def forget_reads(tree: Tree, space: Workspace) -> None:
    """Makes the copies count as unread. The next sync still takes them for current."""
    manifest = manifest_of(space.top)
    copied = manifest.load() or {}
    for path in files_read(tree, space) & copied.keys():
        copy, (hashed, key) = space.root / path, copied[path]
        is_current = stat_key(copy.stat()) == key
        mark_as_unread(copy)
        if is_current:
            copied[path] = hashed, stat_key(copy.stat())
    manifest.save(copied)


def read_in_any_workspace(tree: Tree, paths: Collection[str]) -> set[str] | None:
    """Those of the files of which some copy was read. It is None if reads are not recorded."""
    if not records_reads(tree):
        return None
    roots = (top / tree.root.relative_to(tree.top) for top in tree.home.glob(f"{PREFIX}*/tree"))
    return {path for root in roots for path in _read_in(root, paths)}


def _read_in(root: Path, paths: Iterable[str]) -> set[str]:
    read = set()
    for path in paths:
        with suppress(OSError):
            if os.stat(os.path.join(root, path)).st_atime_ns:
                read.add(path)
    return read


def _write(tree: Tree, path: str, copy: Path, overlay: Mapping[str, bytes]) -> str | None:
    """Writes one file of the copy, and returns its hash.

    It returns None if the file is gone or cannot be read. Whatever needs the file will say so.
    """
    if path not in overlay:
        return tree.copy(path, copy)
    copy.write_bytes(overlay[path])
    if path in tree.files:
        copy.chmod(tree.mode(path) | 0o200)
    return digest(overlay[path])


def _make_real(folder: Path, real: set[Path]) -> None:
    """Makes a folder with no link on the way to it. A test may have left one that leads outside."""
    if folder not in real:
        _make_real(folder.parent, real)
        if is_link(folder) or not folder.is_dir():
            remove(folder)
            folder.mkdir()
        real.add(folder)


def _remove_all_but(
    tree: Tree,
    space: Workspace,
    wanted: Mapping[str, str],
    before: Manifest,
) -> Manifest:
    """Removes each file that is not a current copy of a wanted one, and returns the rest."""
    kept = {}
    for inside, entry in walk(space.top, follow_links=False):
        path = tree.from_top(inside)
        if before.get(path) == (wanted.get(path), stat_key(entry.stat(follow_symlinks=False))):
            kept[path] = before[path]
        else:
            os.unlink(entry.path)
    folders = {posixpath.dirname(path) for path in wanted}
    in_use = {os.path.normpath(space.root / folder) for folder in folders}
    _remove_folders_without_files(space.top, in_use)
    return kept


def _remove_folders_without_files(top: Path, in_use: Collection[str]) -> None:
    """Removes the empty folders that tests made, and the packages of former projects."""

    def holds_something(folder: str) -> bool:
        with os.scandir(folder) as entries:
            # A list, since every folder below must be visited.
            kept = [is_kept(entry) for entry in entries if entry.name != "node_modules"]
        return any(kept)

    def is_in_use(folder: str) -> bool:
        return folder in in_use or any(used.startswith(folder + os.sep) for used in in_use)

    def is_kept(entry: os.DirEntry[str]) -> bool:
        if is_link(entry) or not entry.is_dir() or entry.name in (".git", "bin", "obj"):
            return True
        if holds_something(entry.path) or is_in_use(entry.path):
            return True
        remove(Path(entry.path))
        return False

    holds_something(str(top))


# Tests make sockets in their temporary folder, and a socket's path may hold only 104 bytes.
# So a workspace's temporary folder lies in the system's own, however deep the cache is.


def temp_folder_for(owner: Path) -> Path:
    """A workspace's temporary folder. Each run has the same, so a killed run's files go too."""
    return _temp_base(tempfile.gettempdir()) / f"mf-{digest(str(owner))[:10]}"


def empty_temp_folder(folder: Path) -> None:
    """Makes the folder anew, for its owner alone. It is removed when this process ends."""
    try:
        remove(folder)
        folder.mkdir(mode=0o700)
    except (PermissionError, FileExistsError):
        raise UsageError(
            f"the temporary folder {folder} belongs to another user or program",
            "Remove it, or set TMPDIR to a short folder of your own.",
        ) from None
    _remove_at_exit(folder)


def _temp_base(usual: str) -> Path:
    is_too_long = sys.platform != "win32" and len(os.fsencode(usual)) > _LONGEST_TEMP_BASE
    return Path("/tmp" if is_too_long and os.access("/tmp", os.W_OK) else usual).resolve()


@cache
def _remove_at_exit(folder: Path) -> None:
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
