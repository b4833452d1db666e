"""Mirrors a folder of installed packages. Only files whose size or date differs are copied."""

import os
import shutil
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mutaflow.system.files import is_link, remove

_LARGEST_REWRITTEN = 2_000_000


@dataclass(frozen=True)
class Mirror:
    """The rules by which one folder is kept equal to another."""

    link_target: Callable[[Path], Path]
    """Where the copy of a link leads, given the real path that the link leads to."""
    holds_paths: Callable[[str], bool]
    """Whether the files in the folder of this name spell out absolute paths."""
    rewritten: Callable[[bytes], bytes]
    """The content for the copy of such a file."""
    unmirrored: Collection[str] = ()
    """The names at the top that are neither copied nor removed."""
    hard_links: bool = False

    def update(self, source: Path, copy: Path) -> None:
        self._folder(str(source), str(copy), self.unmirrored, False)

    def _folder(
        self,
        source: str,
        copy: str,
        unmirrored: Collection[str],
        holds_paths: bool,
    ) -> None:
        if is_link(Path(copy)) or not os.path.isdir(copy):
            remove(Path(copy))
            os.makedirs(copy)
        wanted, found = _listing(source, unmirrored), _listing(copy, unmirrored)
        for name in found.keys() - wanted.keys():
            remove(Path(copy, name))
        for name, entry in wanted.items():
            to = os.path.join(copy, name)
            if is_link(entry):
                link(Path(to), self.link_target(Path(os.path.realpath(entry))))
            elif entry.is_dir():
                self._folder(entry.path, to, (), holds_paths or self.holds_paths(name))
            elif entry.is_file():
                rewrites = holds_paths and entry.stat().st_size <= _LARGEST_REWRITTEN
                if old := found.get(name):
                    if _is_same(entry, old, rewrites) and self._may_stay(old):
                        continue
                    remove(Path(to))
                # Whatever needs a file that cannot be copied will say so.
                with suppress(PermissionError, FileNotFoundError):
                    self._file(entry.path, to, rewrites)

    def _may_stay(self, copy: os.DirEntry[str]) -> bool:
        return self.hard_links or copy.stat(follow_symlinks=False).st_nlink <= 1

    def _file(self, source: str, copy: str, rewrites: bool) -> None:
        if rewrites:
            Path(copy).write_bytes(self.rewritten(Path(source).read_bytes()))
            shutil.copystat(source, copy)
            return
        if self.hard_links:
            with suppress(OSError):  # this file system has none
                os.link(source, copy)
                return
        shutil.copy2(source, copy)


def link(place: Path, to: Path) -> None:
    """Puts a link in the place of whatever is there."""
    if is_link(place) and Path(os.readlink(place)) == to:
        return
    remove(place)
    place.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":  # a symbolic link takes a privilege there
        from _winapi import CreateJunction

        if to.is_file():
            shutil.copy(to, place)
        else:
            to.mkdir(parents=True, exist_ok=True)  # it may be filled later
            CreateJunction(str(to), str(place))
    else:
        place.symlink_to(to)


def _listing(folder: str, but: Collection[str]) -> dict[str, os.DirEntry[str]]:
    with suppress(PermissionError), os.scandir(folder) as entries:
        return {entry.name: entry for entry in entries if entry.name not in but}
    return {}


def _is_same(source: os.DirEntry[str], copy: os.DirEntry[str], is_rewritten: bool) -> bool:
    ours, theirs = copy.stat(follow_symlinks=False), source.stat()
    is_as_large = is_rewritten or ours.st_size == theirs.st_size
    return is_as_large and (ours.st_mtime_ns, ours.st_mode) == (theirs.st_mtime_ns, theirs.st_mode)
