"""The tree: the user's files as they stood when the run began."""

import hashlib
import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy as shallow_copy
from functools import cached_property
from pathlib import Path

from mutaflow.model.errors import RunFailed
from mutaflow.model.text import first_few
from mutaflow.system import environment, git, globs, ignored_files, secrets, store
from mutaflow.system.files import (
    CACHE_FOLDERS,
    PIECE,
    cache_folder,
    clone_folder,
    digest,
    digest_of_file,
    make_ignored_folder,
    relative_path,
    stat_key,
    stat_key_at,
    write_atomically,
)
from mutaflow.system.git import find_top as find_top
from mutaflow.system.ignored_files import IgnoredFiles, Mentions
from mutaflow.system.walk import walk

STATE = ".mutaflow"
OWNER = "clone"
"""The file in `Tree.home` that names the clone. Its date says since when the folder is idle."""
_NEEDED_FORMAT = 1
_SETTLED_NS = 2_000_000_000
"""The age from which a file's hash is cached. A younger one may change within a clock tick."""
_LARGE = 1_000_000
_LATELY_NS = 600 * 10**9
_MOST_FROZEN = 16_000_000
_LARGEST_SETTINGS = 100_000
_UNREADABLE = "unreadable"
"""What stands for the hash of a file that we may not read."""
_MODE_OF_A_NEW_FILE = 0o644

_Hashes = dict[str, tuple[str, str]]
"""For each file, the stat key at which it was hashed, and the hash."""

also_printed_to: set[tuple[int, int]] = set()
"""The device and inode of each file that our output reaches through another process."""


class EditedDuringRun(RunFailed):
    """A file that verdicts rest on has changed since the run began."""


class Tree:
    """The files that git does not ignore, and those ignored ones that a build or a test needs.

    Paths are relative to `root`, the folder of pipeline.yaml; those above it start with `../`.
    """

    HAS_GENERATED_TESTS = False

    def __init__(
        self,
        root: Path,
        top: Path | None = None,
        ignored: Collection[str] = (),
        inputs: Sequence[str] = (),
    ) -> None:
        """`ignored` names our own files, which no build reads.

        The files that match the globs in `inputs` count even if git ignores them.
        """
        self.root = root
        self.top = top or find_top(root)
        self.home = clone_folder(root)
        """This clone's own folder in the cache."""
        self._ignored = ignored
        self._inputs = inputs
        self._left_out: Sequence[str] = ()
        self._spared: Collection[str] = ()
        self._began = time.time_ns()
        self._inside = root.relative_to(self.top).as_posix() + "/" if root != self.top else ""
        self._has_new_hashes = False
        self._seen_edited: set[str] = set()
        """The files that were seen with other content than they had at first."""
        self._frozen: Mapping[str, bytes] = {}

    @cached_property
    def files(self) -> Mapping[str, str]:
        """Each path, in order, with its stat key."""
        stat_keys, ignored = self._listing
        taken = self._needed_among(ignored) if ignored.sizes else set()
        for path in taken:
            if ignored.sizes[path] <= _LARGEST_SETTINGS:
                with suppress(OSError):
                    text = (self.root / path).read_bytes().decode(errors="replace")
                    secrets.learn_from(text, path)
        small = (path for path in taken if ignored.sizes[path] <= ignored_files.MOST_GUESSED)
        self._frozen = self._freeze(small)
        unneeded = ignored.sizes.keys() - taken
        return self._kept({path: key for path, key in stat_keys.items() if path not in unneeded})

    @property
    def all_ignored(self) -> IgnoredFiles:
        """All files that git ignores, whether they are needed or not."""
        return self._listing[1]

    @property
    def git_ignored(self) -> set[str]:
        """The ignored ones among `files`. They are never mutated, quoted or sent to a model."""
        return self.all_ignored.sizes.keys() & self.files.keys()

    @property
    def lacks_ignored_files(self) -> bool:
        """Whether some ignored files were left out. It is False if the tree could not be listed.

        It never raises, so it can be asked while an error is handled.
        """
        return "files" in vars(self) and not self.all_ignored.sizes.keys() <= self.files.keys()

    @property
    def needed_places(self) -> list[str]:
        """The ignored files and folders that tests were seen to need."""
        return self._needed_record.load() or []

    @property
    def needed(self) -> list[str]:
        """The files in `needed_places`."""
        places = self.needed_places
        folders = tuple(f"{place}/" for place in places)
        return [
            path
            for path in (self.all_ignored.sizes if places else ())
            if path in places or (path.startswith(folders) and not ignored_files.is_log(path))
        ]

    def remember_as_needed(self, places: Collection[str]) -> bool:
        """Takes these places into the tree from the next scan on. Returns whether any is new."""
        known = set(self.needed_places)
        make_ignored_folder(self.root / STATE)
        self._needed_record.save(sorted(known.union(places)))
        return not known.issuperset(places)

    def with_tentative(self, paths: Collection[str]) -> "Tree":
        """The same tree with more ignored files, to see whether the tests read them."""
        wider = shallow_copy(self)
        stat_keys, _ = self._listing
        added = {path: stat_keys[path] for path in paths}
        wider.files = dict(sorted({**self.files, **added}.items()))
        return wider

    def leave_out(self, patterns: Sequence[str], but: Collection[str] = ()) -> None:
        """Drops the files that the pipeline's own stages write, which are no part of the tree."""
        self._left_out, self._spared = patterns, but
        if patterns and "files" in vars(self):
            self.files = self._kept(self.files)

    def rescan(self) -> None:
        """Lets the run begin now. A file that was young at the last scan is read again."""
        for path, (key, _) in list(self._hashes.items()):
            if not self._is_settled(key):
                del self._hashes[path]
        self._began = time.time_ns()
        vars(self).pop("files", None)
        vars(self).pop("_listing", None)
        self._seen_edited.clear()

    def anew(self) -> "Tree":
        """The same tree as it is now. This one stays as it was."""
        tree = Tree(self.root, self.top, self._ignored, self._inputs)
        tree.leave_out(self._left_out, self._spared)
        return tree

    def from_top(self, path: str) -> str:
        if path.startswith(self._inside):
            return path[len(self._inside) :]
        return self.relative(self.top / path)

    def relative(self, path: Path) -> str:
        return relative_path(path, self.root)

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
        if path in self._frozen:
            return self._frozen[path]
        try:
            with open(os.path.join(self.root, path), "rb", buffering=0) as file:  # a Path takes as long again
                data = file.readall()
        except FileNotFoundError:
            raise _edited([path]) from None
        self._saw(path, digest(data))
        return data

    def copy(self, path: str, to: Path) -> str | None:
        """Copies a file in pieces. Returns the copy's hash, or None if the file cannot be read."""
        if path in self._frozen:
            to.write_bytes(self._frozen[path])
            with suppress(OSError):
                to.chmod(self.mode(path) | 0o200)
            return self.hash(path)
        try:
            source = (self.root / path).open("rb", buffering=0)
        except (FileNotFoundError, PermissionError) as error:
            self._saw(path, _UNREADABLE if isinstance(error, PermissionError) else "gone")
            return None
        hashed = hashlib.sha256()
        with source, to.open("wb") as sink:
            while piece := source.read(PIECE):
                hashed.update(piece)
                sink.write(piece)
            to.chmod(os.fstat(source.fileno()).st_mode | 0o200)
        return self._saw(path, hashed.hexdigest()[:32])

    def hash(self, path: str) -> str:
        return self._hash(path, self.files[path])

    def hash_now(self, path: str, now: str) -> str:
        """The hash of any file, given the stat key that it has on disk now.

        A report can be hundreds of megabytes, so its hash is cached too.
        """
        if self.files.get(path) == now or self._is_large_output(path, now):
            return self._hash(path, now)
        return self._read_hash(path)

    def digest(self, paths: Iterable[str] | None = None) -> str:
        """One hash of the names and content of these files, or of all."""
        chosen = self.files if paths is None else paths
        return digest("\0".join(f"{path}\0{self.hash(path)}" for path in chosen))

    def require_unchanged(self, paths: Iterable[str]) -> None:
        """Stops the run if one of the files was edited since it began. Saving alone is no edit."""
        if edited := [path for path in paths if path in self._seen_edited or self._differs(path)]:
            raise _edited(edited)

    def remember(self) -> None:
        """Saves the hashes, so that the next run reads only the files whose stat key changed."""
        if not self._has_new_hashes:
            return

        def still_holds(path: str, key: str) -> bool:
            if key == self.files.get(path) and self._is_settled(key):
                return True
            return self._is_large_output(path, key) and key == self._stat_key_now(path)

        hashes = dict(self._hashes)  # a copy, since other threads may add to it
        kept = {path: known for path, known in hashes.items() if still_holds(path, known[0])}
        self._hashes_record.save(kept)
        self.mark_as_used()

    def mark_as_used(self) -> None:
        """Notes which clone owns `home`, and that it is in use, so that it is not pruned."""
        try:
            os.utime(self.home / OWNER)
        except FileNotFoundError:
            write_atomically(self.home / OWNER, os.fsencode(self.root))

    @cached_property
    def _listing(self) -> tuple[dict[str, str], IgnoredFiles]:
        """The stat key of every file, and which of them git ignores."""
        found, own_output = {}, files_printed_to()
        for path, entry in walk(self.top, follow_links=True, but=folders_of_the_cache()):
            try:
                stat = entry.stat()
            except (FileNotFoundError, PermissionError):  # an editor's temporary file, say
                continue
            is_our_output = (stat.st_dev, stat.st_ino) in own_output
            if not is_our_output and self.from_top(path) not in self._ignored:
                found[path] = stat_key(stat, entry.path)
        ignored = set(map(self.from_top, git.ignored_among(found, self.top, self.root)))
        stat_keys = {self.from_top(path): now for path, now in found.items()}
        sizes = {path: int(stat_keys[path].partition(":")[0]) for path in sorted(ignored)}
        return stat_keys, IgnoredFiles(sizes, stat_keys.keys() - ignored)

    def _needed_among(self, ignored: IgnoredFiles) -> set[str]:
        stat_keys, _ = self._listing
        mentions = Mentions(self.root, stat_keys, ignored.groups, self.home / "mentions.json")
        in_variables = mentions.in_paths(environment.paths_into(self.top))
        guessed = ignored.guess(mentions.in_file, in_variables)
        mentions.save()
        return {*guessed, *self.needed, *globs.matching(ignored.sizes, self._inputs)}

    def _freeze(self, ignored: Iterable[str]) -> dict[str, bytes]:
        """The content of those of the files that were written lately, for the run to keep to.

        A dev server may write its database all through the run.
        """
        frozen, stat_keys, room = {}, self._listing[0], _MOST_FROZEN
        for path in sorted(ignored):
            size, written, *_ = map(int, stat_keys[path].split(":"))
            if time.time_ns() - written < _LATELY_NS and size <= room:
                with suppress(OSError):
                    frozen[path], room = (self.root / path).read_bytes(), room - size
                    self._hashes[path] = stat_keys[path], digest(frozen[path])
        return frozen

    def _saw(self, path: str, hashed: str) -> str:
        """Notes a file's hash. The first content that a run sees is what its verdicts are about."""
        if path in self.files:
            known = self._hashes.get(path)
            if known is None or known[0] != self.files[path]:
                self._hashes[path] = self.files[path], hashed
                self._has_new_hashes = True
            elif known[1] != hashed:
                self._seen_edited.add(path)
        return hashed

    def _differs(self, path: str) -> bool:
        if path in self._frozen or self._stat_key_now(path) == self.files[path]:
            return False
        has_other_content = self._hashes.get(path) != (self.files[path], self._read_hash(path))
        return has_other_content or self._stat_key_now(path) is None

    def _read_hash(self, path: str) -> str:
        try:
            return digest_of_file(self.root / path)
        except FileNotFoundError:
            return "gone"
        except PermissionError:
            return _UNREADABLE

    def _hash(self, path: str, key: str) -> str:
        known = self._hashes.get(path)
        if known is None or known[0] != key:
            known = self._hashes[path] = key, self._read_hash(path)
            self._has_new_hashes = True
        return known[1]

    def _is_settled(self, key: str) -> bool:
        return max(map(int, key.split(":")[1:3])) < self._began - _SETTLED_NS

    def _is_large_output(self, path: str, key: str) -> bool:
        return path not in self.files and int(key.partition(":")[0]) > _LARGE

    def _kept(self, found: Mapping[str, str]) -> dict[str, str]:
        dropped = {*globs.matching(found, self._left_out)}.difference(self._spared)
        return {path: found[path] for path in sorted(found) if path not in dropped}

    @cached_property
    def _hashes(self) -> _Hashes:
        return self._hashes_record.load() or {}

    @property
    def _hashes_record(self) -> store.CachedRecord[_Hashes]:
        return store.CachedRecord(self.home / "hashes.json", _Hashes)

    @property
    def _needed_record(self) -> store.CachedRecord[list[str]]:
        """It outlives an upgrade, since it takes a failed run and several more to learn it."""
        path = self.root / STATE / "needed-files.json"
        return store.CachedRecord(path, list[str], _NEEDED_FORMAT)

    def _stat_key_now(self, path: str) -> str | None:
        return stat_key_at(os.path.join(self.root, path))


def folders_of_the_cache() -> set[str]:
    """They are no part of a tree, even where the cache lies in one."""
    cache = cache_folder()
    return {str(cache / name) for name in ("", *CACHE_FOLDERS)}


def files_printed_to() -> set[tuple[int, int]]:
    """The files that we print to, which change during every run."""
    found = set(also_printed_to)
    for descriptor in (1, 2):
        with suppress(OSError):  # it is closed
            stat = os.fstat(descriptor)
            found.add((stat.st_dev, stat.st_ino))
    return found - {(0, 0)}  # what Windows says of a console, and of every file in a listing


def _edited(paths: list[str]) -> RunFailed:
    return EditedDuringRun(
        f"{first_few(paths, 1)} changed during the run, so its verdicts would be those of the text before",
        "Run the command again: finished work is kept.",
    )


class PatchedTree(Tree):
    """The tree as it would be with some files written. They exist only in memory and workspaces."""

    HAS_GENERATED_TESTS = True

    def __init__(self, base: Tree, written: Mapping[str, bytes]) -> None:
        super().__init__(base.root, base.top)
        self._base, self._written = base, written
        stat_keys = {path: f"{len(data)}:0:0:0" for path, data in written.items()}
        self.files = dict(sorted({**base.files, **stat_keys}.items()))

    @property
    def all_ignored(self) -> IgnoredFiles:
        return self._base.all_ignored

    def copy(self, path: str, to: Path) -> str | None:
        if path not in self._written:
            return self._base.copy(path, to)
        to.write_bytes(self._written[path])
        to.chmod(self.mode(path) | 0o200)
        return self.hash(path)

    def read(self, path: str) -> bytes:
        return self._written[path] if path in self._written else self._base.read(path)

    def hash(self, path: str) -> str:
        return digest(self._written[path]) if path in self._written else self._base.hash(path)

    def mode(self, path: str) -> int:
        return self._base.mode(path) if path in self._base.files else _MODE_OF_A_NEW_FILE

    def require_unchanged(self, paths: Iterable[str]) -> None:
        self._base.require_unchanged(path for path in paths if path in self._base.files)
