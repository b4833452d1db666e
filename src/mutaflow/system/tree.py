"""The user's files as they stood when the run began."""

import json
import os
import sys
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mutaflow.model.errors import RunFailed
from mutaflow.system import globs
from mutaflow.system.files import cache_folder, digest, write_atomically
from mutaflow.system.walk import walk

_SETTLED_NS = 2_000_000_000
"""A file younger than this may change again within one tick of the file system's clock: its hash is not kept."""
_LARGE = 1_000_000


def stamp(stat: os.stat_result) -> str:
    """Differs after any write, even one that puts the modification time back, and when another file takes its place."""
    inode = 0 if sys.platform == "win32" else stat.st_ino  # there, a folder's listing does not give it
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{inode}"


def find_top(root: Path, paths: Iterable[str] = ()) -> Path:
    """The folder that a workspace copies: the git checkout around `root`, widened to hold `paths`."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return Path(os.path.commonpath([top, *(os.path.normpath(root / path) for path in paths)]))


class Tree:
    """Paths are relative to `root`, the folder of pipeline.yaml; those above it start with `../`."""

    def __init__(self, root: Path, top: Path | None = None, ignored: Collection[str] = ()) -> None:
        self.root = root
        self.top = top or find_top(root)
        self.home = cache_folder() / "workspaces" / digest(str(root))[:16]
        """This clone's own folder in the cache."""
        self._ignored = ignored
        self._left_out: Sequence[str] = ()
        self._spared: Collection[str] = ()
        self._began = time.time_ns()
        self._inside = root.relative_to(self.top).as_posix() + "/" if root != self.top else ""
        self._learnt = False

    @cached_property
    def files(self) -> Mapping[str, str]:
        """Each path, in order, with its stamp."""
        found, own_output = {}, _own_output()
        for path, entry in walk(self.top, follow_links=True):
            try:
                stat = entry.stat()
            except FileNotFoundError:  # an editor's temporary file, say
                continue
            if (stat.st_dev, stat.st_ino) not in own_output:
                found[self.from_top(path)] = stamp(stat)
        return self._kept(found)

    def leave_out(self, patterns: Sequence[str], but: Collection[str] = ()) -> None:
        """Takes what the pipeline's own stages write for no part of the tree."""
        self._left_out, self._spared = patterns, but
        if patterns and "files" in vars(self):
            self.files = self._kept(self.files)

    def rescan(self) -> None:
        """Lets the run begin now."""
        vars(self).pop("files", None)

    def from_top(self, path: str) -> str:
        if path.startswith(self._inside):
            return path[len(self._inside) :]
        return self.relative(self.top / path)

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def under(self, folder: str) -> list[str]:
        """The files in a folder and below it."""
        if set(folder.split("/")) <= {".", ".."}:
            above = "../" * (folder.count("..") + 1)
            return [path for path in self.files if not path.startswith(above)]
        return [path for path in self.files if path.startswith(f"{folder}/")]

    def size(self, path: str) -> int:
        return int(self.files[path].partition(":")[0])

    def mode(self, path: str) -> int:
        return (self.root / path).stat().st_mode

    def read(self, path: str) -> bytes:
        try:
            return (self.root / path).read_bytes()
        except FileNotFoundError:
            raise _edited([path]) from None

    def hash(self, path: str) -> str:
        return self._hash(path, self.files[path])

    def hash_now(self, path: str, now: str) -> str:
        """Of any file that has this stamp on disk. A report can be hundreds of megabytes, so its hash is kept too."""
        if self.files.get(path) == now or self._is_large_output(path, now):
            return self._hash(path, now)
        return digest((self.root / path).read_bytes())

    def digest(self, paths: Iterable[str] | None = None) -> str:
        """One hash of the names and content of these files, or of all."""
        return digest("\0".join(f"{path}\0{self.hash(path)}" for path in (self.files if paths is None else paths)))

    def require_unchanged(self, paths: Iterable[str]) -> None:
        """Stops the run if one of the files was edited since it began."""
        if edited := [path for path in paths if self._stamp_now(path) != self.files[path]]:
            raise _edited(edited)

    def remember(self) -> None:
        """Saves the hashes, so that the next run reads only the files whose stamp changed."""
        if not self._learnt:
            return
        young = self._began - _SETTLED_NS
        kept = {
            path: known
            for path, known in dict(self._hashes).items()
            if (known[0] == self.files.get(path) and max(map(int, known[0].split(":")[1:3])) < young)
            or (self._is_large_output(path, known[0]) and known[0] == self._stamp_now(path))
        }
        write_atomically(self.home / "hashes.json", json.dumps(kept))
        self.mark_as_used()

    def mark_as_used(self) -> None:
        """Says whose `home` is, and since when it is idle, for pruning."""
        write_atomically(self.home / "clone", os.fsencode(self.root))

    def _hash(self, path: str, stamped: str) -> str:
        known = self._hashes.get(path)
        if known is None or known[0] != stamped:
            known = self._hashes[path] = [stamped, digest(self.read(path))]
            self._learnt = True
        return known[1]

    def _is_large_output(self, path: str, stamped: str) -> bool:
        return path not in self.files and int(stamped.partition(":")[0]) > _LARGE

    def _kept(self, found: Mapping[str, str]) -> dict[str, str]:
        dropped = {*globs.matching(found, self._left_out)}.difference(self._spared).union(self._ignored)
        return {path: found[path] for path in sorted(found) if path not in dropped}

    @cached_property
    def _hashes(self) -> dict[str, list[str]]:
        try:
            saved = json.loads((self.home / "hashes.json").read_bytes())
            return {path: [stamped, hashed] for path, (stamped, hashed) in saved.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _stamp_now(self, path: str) -> str | None:
        try:
            return stamp(os.stat(os.path.join(self.root, path)))
        except OSError:
            return None


def _own_output() -> set[tuple[int, int]]:
    """The files that we print to, which change during every run."""
    found = set()
    for descriptor in (1, 2):
        with suppress(OSError):  # it is closed
            stat = os.fstat(descriptor)
            found.add((stat.st_dev, stat.st_ino))
    return found - {(0, 0)}  # what Windows says of a console, and of every file in a listing


def _edited(paths: list[str]) -> RunFailed:
    others = f" and {len(paths) - 1} more" if paths[1:] else ""
    return RunFailed(
        f"{paths[0]}{others} changed during the run, so its verdicts would be those of the text before",
        "Run the command again: finished work is kept.",
    )
