"""Tells which files have changed since a round saw them.

The system's events only say where to look, and the content decides. So a save by rename, an editor's
temporary files and a save that changes nothing need no rules of their own.
"""

import os
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import watchfiles

from mutaflow.api import is_a_log_of_ours
from mutaflow.model.errors import MutaflowError, RunFailed
from mutaflow.system import git, globs
from mutaflow.system.files import digest_of_file
from mutaflow.system.tree import Tree, folders_of_the_cache
from mutaflow.system.walk import is_never_listed, walk

_QUIET_MS = 30
"""Events are handed on once no other has come for so long."""
_TIMEOUT_MS = 200
_WATCHES_EACH_FOLDER = sys.platform == "linux"
"""There, a watch on a whole tree would also take one on every folder of node_modules."""


@dataclass
class SeenFiles:
    """The content of the files that may start a round, at one moment."""

    tree: Tree
    inputs: tuple[str, ...]
    """The globs of the files that count even though git ignores them."""
    own: Mapping[str, str]
    """The hashes of pipeline.yaml and the baseline, which a tree leaves out."""
    hashes: Mapping[str, str]
    ignored: Set[str]
    """The files that git ignores. Each new listing of the tree brings this and `quiet_folders` up to date."""
    quiet_folders: frozenset[str]
    """The absolute paths of the folders that hold nothing but such files."""

    @classmethod
    def of(cls, tree: Tree, inputs: tuple[str, ...], own: Mapping[str, str]) -> "SeenFiles":
        all_ignored = tree.all_ignored
        declared = set(globs.matching(all_ignored.sizes, inputs))
        ignored = all_ignored.sizes.keys() - declared
        folders = frozenset(
            os.path.normpath(tree.root / group)
            for group, files in all_ignored.groups.items()
            if group not in all_ignored.sizes and declared.isdisjoint(files)
        )
        counted = (path for path in tree.files if path not in ignored and not is_a_log_of_ours(path))
        hashes = {path: tree.hash(path) for path in counted}
        return cls(tree, inputs, own, {**hashes, **own}, ignored, folders)

    def changed(self) -> set[str]:
        """The files that have come, gone or changed. This lists the whole tree."""
        now = SeenFiles.of(self.tree.anew(), self.inputs, hashes_now(self.tree.root, self.own))
        self.ignored, self.quiet_folders = now.ignored, now.quiet_folders
        return {path for path, _ in self.hashes.items() ^ now.hashes.items()}

    def changed_at(self, places: Collection[str]) -> set[str]:
        """The same, given the absolute paths of all events since. Mostly it reads only those files."""
        root = self.tree.root
        paths = {self.tree.relative(Path(place)) for place in places} - self.ignored
        known = paths & self.hashes.keys()
        others = (path for path in paths - known if not is_a_log_of_ours(path))
        if any(path in self._folders or os.path.lexists(root / path) for path in others):
            return self.changed()
        return {path for path, now in hashes_now(root, known).items() if now != self.hashes[path]}

    @cached_property
    def _folders(self) -> set[str]:
        return {folder.as_posix() for path in self.hashes for folder in Path(path).parents}


def hashes_now(root: Path, paths: Collection[str]) -> dict[str, str]:
    """The hash of each file. That of one which cannot be read is empty."""
    hashes = dict.fromkeys(paths, "")
    for path in paths:
        with suppress(OSError):
            hashes[path] = digest_of_file(root / path)
    return hashes


class FolderWatcher:
    """Hands on the paths at which something has happened, from a thread of its own.

    Whenever its watches are new, it hands on the top folder, since it may have missed anything.
    """

    def __init__(self, tell: Callable[[set[str] | MutaflowError], None]) -> None:
        self._tell = tell
        self._watched: tuple[Path, frozenset[str]] | None = None
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()

    def follow(self, top: Path, quiet_folders: frozenset[str]) -> None:
        """Watches this folder from now on, less those of the quiet ones that git ignores as a whole.

        Any other may get a file that counts.
        """
        if self._watched != (top, quiet_folders):
            self.close()
            self._watched = top, quiet_folders
            but = git.ignored_folders(top, quiet_folders) | folders_of_the_cache()
            self._thread = threading.Thread(target=self._watch, args=[top, but])
            self._thread.start()

    def close(self) -> None:
        if self._thread:
            self._stop.set()
            self._thread.join()
            self._stop.clear()

    def _watch(self, top: Path, but: Set[str]) -> None:
        while not self._stop.is_set():
            try:
                for places in self._until_the_folders_change(top, but):
                    self._tell(places)
            except (OSError, RuntimeError) as error:
                is_a_folder_gone = isinstance(error, FileNotFoundError) and top.is_dir()
                if not is_a_folder_gone:
                    self._tell(_cannot_watch(top, error))
                    return

    def _until_the_folders_change(self, top: Path, but: Set[str]) -> Iterator[set[str]]:
        folders = _folders_in(top, but) if _WATCHES_EACH_FOLDER else {str(top)}
        batches = watchfiles.watch(
            *folders,
            watch_filter=lambda _, place: _may_count(Path(place), top, but),
            step=_QUIET_MS,
            rust_timeout=_TIMEOUT_MS,
            yield_on_timeout=True,
            stop_event=self._stop,
            recursive=not _WATCHES_EACH_FOLDER,
        )
        for number, events in enumerate(batches):
            places = {place for _, place in events}
            if not number:
                places.add(str(top))
            if places:
                yield places
            if _WATCHES_EACH_FOLDER and any(map(os.path.isdir, places)):
                # A folder that was deleted and made again has lost its watch.
                was_deleted = any(kind is watchfiles.Change.deleted for kind, place in events if place in folders)
                if was_deleted or not _folders_in(top, but) <= folders:
                    return
            folders -= {place for place in places if not os.path.isdir(place)}


def _folders_in(top: Path, but: Set[str]) -> set[str]:
    folders: set[str] = set()
    for _ in walk(top, follow_links=True, but=but, entering=folders.add):
        pass
    return {folder for folder in folders if os.access(folder, os.R_OK) or folder == str(top)}


def _may_count(place: Path, top: Path, but: Set[str]) -> bool:
    inside = [path for path in (place, *place.parents) if len(path.parts) > len(top.parts)]
    return not any(is_never_listed(path.name) or str(path) in but for path in inside)


def _cannot_watch(top: Path, error: Exception) -> RunFailed:
    return RunFailed(
        f"the files in {top} cannot be watched: {error}",
        "Raise the system's limit on watches, or set WATCHFILES_FORCE_POLLING=1.",
    )
