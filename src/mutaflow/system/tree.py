"""The user's files as they stood when the run began."""

import hashlib
import json
import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy as shallow_copy
from functools import cached_property
from pathlib import Path

from mutaflow.model.errors import RunFailed
from mutaflow.system import environment, git, globs, ignored_files, secrets
from mutaflow.system.files import (
    CACHE_FOLDERS,
    PIECE,
    cache_folder,
    clone_folder,
    digest,
    digest_of_file,
    make_ignored_folder,
    read_record,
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
_NEEDED = "needed-files.json"
_SETTLED_NS = 2_000_000_000
"""A file younger than this may change again within one tick of the file system's clock: its hash is not kept."""
_LARGE = 1_000_000
_LATELY_NS = 600 * 10**9
_MOST_FROZEN = 16_000_000
_LARGEST_SETTINGS = 100_000
_UNREADABLE = "unreadable"
"""Stands for the hash of a file that we may not read."""


class EditedDuringRun(RunFailed):
    """A file that verdicts rest on has changed since the run began."""


class Tree:
    """The files that git tracks or does not ignore, and those ignored ones that a build or a test needs.

    Paths are relative to `root`, the folder of pipeline.yaml; those above it start with `../`.
    """

    HAS_GENERATED_TESTS = False

    def __init__(
        self, root: Path, top: Path | None = None, ignored: Collection[str] = (), inputs: Sequence[str] = ()
    ) -> None:
        """`ignored` are our own files, which no build reads. The globs in `inputs` count even if git ignores them."""
        self.root = root
        self.top = top or find_top(root)
        self.home = clone_folder(root)
        """This clone's own folder in the cache."""
        self.tentative: Collection[str] = ()
        """Ignored files that are here only to see whether the tests read them."""
        self._ignored = ignored
        self._inputs = inputs
        self._left_out: Sequence[str] = ()
        self._spared: Collection[str] = ()
        self._began = time.time_ns()
        self._inside = root.relative_to(self.top).as_posix() + "/" if root != self.top else ""
        self._learnt = False
        self._strayed: set[str] = set()
        """The files that were seen with other content than they had at first."""
        self._frozen: Mapping[str, bytes] = {}

    @cached_property
    def files(self) -> Mapping[str, str]:
        """Each path, in order, with its stamp."""
        stamps, ignored = self._listing
        taken = self._needed_among(ignored) if ignored.sizes else set()
        for path in taken:
            if ignored.sizes[path] <= _LARGEST_SETTINGS:
                with suppress(OSError):
                    secrets.learn_from((self.root / path).read_bytes().decode(errors="replace"), path)
        self._frozen = self._freeze(path for path in taken if ignored.sizes[path] <= ignored_files.MOST_GUESSED)
        return self._kept({path: now for path, now in stamps.items() if path in taken or path not in ignored.sizes})

    @property
    def all_ignored(self) -> IgnoredFiles:
        """All that git ignores, needed or not."""
        return self._listing[1]

    @property
    def git_ignored(self) -> set[str]:
        """Those of `files` that git ignores. They are never mutated, quoted or sent to a model."""
        return self.all_ignored.sizes.keys() & self.files.keys()

    @property
    def lacks_ignored_files(self) -> bool:
        """False too if the tree could not be listed. It never raises, so it can be asked while an error is handled."""
        return "files" in vars(self) and not self.all_ignored.sizes.keys() <= self.files.keys()

    @property
    def needed_places(self) -> list[str]:
        """The ignored files and folders that tests were seen to need."""
        return read_record(self.root / STATE / _NEEDED, list[str]) or []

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
        """Takes effect at the next scan. False if all of them were known."""
        file, known = make_ignored_folder(self.root / STATE) / _NEEDED, set(self.needed_places)
        write_atomically(file, json.dumps(sorted(known.union(places))))
        return not known.issuperset(places)

    def with_tentative(self, paths: Collection[str]) -> "Tree":
        wider = shallow_copy(self)
        wider.tentative = paths
        wider.files = dict(sorted({**self.files, **{path: self._listing[0][path] for path in paths}}.items()))
        return wider

    def leave_out(self, patterns: Sequence[str], but: Collection[str] = ()) -> None:
        """Takes what the pipeline's own stages write for no part of the tree."""
        self._left_out, self._spared = patterns, but
        if patterns and "files" in vars(self):
            self.files = self._kept(self.files)

    def rescan(self) -> None:
        """Lets the run begin now. A file that was young at the last scan is read again."""
        for path, (stamped, _) in list(self._hashes.items()):
            if not self._is_settled(stamped):
                del self._hashes[path]
        self._began = time.time_ns()
        vars(self).pop("files", None)
        vars(self).pop("_listing", None)
        self._strayed.clear()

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
        if path in self._frozen:
            return self._frozen[path]
        try:
            data = (self.root / path).read_bytes()
        except FileNotFoundError:
            raise _edited([path]) from None
        self._saw(path, digest(data))
        return data

    def copy(self, path: str, to: Path) -> str | None:
        """Copies a file in pieces, and returns the hash of the copy. None if the file is gone or cannot be read."""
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
        """Of any file that has this stamp on disk. A report can be hundreds of megabytes, so its hash is kept too."""
        if self.files.get(path) == now or self._is_large_output(path, now):
            return self._hash(path, now)
        return self._read_hash(path)

    def digest(self, paths: Iterable[str] | None = None) -> str:
        """One hash of the names and content of these files, or of all."""
        return digest("\0".join(f"{path}\0{self.hash(path)}" for path in (self.files if paths is None else paths)))

    def require_unchanged(self, paths: Iterable[str]) -> None:
        """Stops the run if one of the files was edited since it began. To save a file as it was is no edit."""
        if edited := [path for path in paths if path in self._strayed or self._differs(path)]:
            raise _edited(edited)

    def remember(self) -> None:
        """Saves the hashes, so that the next run reads only the files whose stamp changed."""
        if not self._learnt:
            return
        kept = {
            path: known
            for path, known in dict(self._hashes).items()
            if (known[0] == self.files.get(path) and self._is_settled(known[0]))
            or (self._is_large_output(path, known[0]) and known[0] == self._stamp_now(path))
        }
        write_atomically(self.home / "hashes.json", json.dumps(kept))
        self.mark_as_used()

    def mark_as_used(self) -> None:
        """Says whose `home` is, and since when it is idle, for pruning."""
        try:
            os.utime(self.home / OWNER)
        except FileNotFoundError:
            write_atomically(self.home / OWNER, os.fsencode(self.root))

    @cached_property
    def _listing(self) -> tuple[dict[str, str], IgnoredFiles]:
        """The stamp of every file, and which of them git ignores."""
        found, own_output = {}, _own_output()
        cache = cache_folder()
        for path, entry in walk(self.top, follow_links=True, but={str(cache / name) for name in ("", *CACHE_FOLDERS)}):
            try:
                stat = entry.stat()
            except (FileNotFoundError, PermissionError):  # an editor's temporary file, say
                continue
            if (stat.st_dev, stat.st_ino) not in own_output and self.from_top(path) not in self._ignored:
                found[path] = stat_key(stat)
        ignored = set(map(self.from_top, git.ignored_among(found, self.top, self.root)))
        stamps = {self.from_top(path): now for path, now in found.items()}
        sizes = {path: int(stamps[path].partition(":")[0]) for path in sorted(ignored)}
        return stamps, IgnoredFiles(sizes, stamps.keys() - ignored)

    def _needed_among(self, ignored: IgnoredFiles) -> set[str]:
        mentions = Mentions(self.root, self._listing[0], ignored.groups, self.home / "mentions.json")
        guessed = ignored.guess(mentions.in_file, mentions.in_paths(environment.paths_into(self.top)))
        mentions.save()
        return {*guessed, *self.needed, *globs.matching(ignored.sizes, self._inputs)}

    def _freeze(self, ignored: Iterable[str]) -> dict[str, bytes]:
        """The content of those that were written lately. A dev server may write its database all through the run."""
        frozen, stamps, room = {}, self._listing[0], _MOST_FROZEN
        for path in sorted(ignored):
            size, written, *_ = map(int, stamps[path].split(":"))
            if time.time_ns() - written < _LATELY_NS and size <= room:
                with suppress(OSError):
                    frozen[path], room = (self.root / path).read_bytes(), room - size
                    self._hashes[path] = [stamps[path], digest(frozen[path])]
        return frozen

    def _saw(self, path: str, hashed: str) -> str:
        """The first content that a run sees is the one that its verdicts are about."""
        if path in self.files:
            known = self._hashes.get(path)
            if known is None or known[0] != self.files[path]:
                self._hashes[path], self._learnt = [self.files[path], hashed], True
            elif known[1] != hashed:
                self._strayed.add(path)
        return hashed

    def _differs(self, path: str) -> bool:
        if path in self._frozen or self._stamp_now(path) == self.files[path]:
            return False
        return self._hashes.get(path) != [self.files[path], self._read_hash(path)] or self._stamp_now(path) is None

    def _read_hash(self, path: str) -> str:
        try:
            return digest_of_file(self.root / path)
        except FileNotFoundError:
            return "gone"
        except PermissionError:
            return _UNREADABLE

    def _hash(self, path: str, stamped: str) -> str:
        known = self._hashes.get(path)
        if known is None or known[0] != stamped:
            known = self._hashes[path] = [stamped, self._read_hash(path)]
            self._learnt = True
        return known[1]

    def _is_settled(self, stamped: str) -> bool:
        return max(map(int, stamped.split(":")[1:3])) < self._began - _SETTLED_NS

    def _is_large_output(self, path: str, stamped: str) -> bool:
        return path not in self.files and int(stamped.partition(":")[0]) > _LARGE

    def _kept(self, found: Mapping[str, str]) -> dict[str, str]:
        dropped = {*globs.matching(found, self._left_out)}.difference(self._spared)
        return {path: found[path] for path in sorted(found) if path not in dropped}

    @cached_property
    def _hashes(self) -> dict[str, list[str]]:
        try:
            saved = json.loads((self.home / "hashes.json").read_bytes())
            return {path: [stamped, hashed] for path, (stamped, hashed) in saved.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _stamp_now(self, path: str) -> str | None:
        return stat_key_at(os.path.join(self.root, path))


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
    return EditedDuringRun(
        f"{paths[0]}{others} changed during the run, so its verdicts would be those of the text before",
        "Run the command again: finished work is kept.",
    )


# The user's tree as it would be with some files written. They exist in memory and in workspaces only.


_NEW_FILE = 0o644


class PatchedTree(Tree):
    HAS_GENERATED_TESTS = True

    def __init__(self, base: Tree, written: Mapping[str, bytes]) -> None:
        super().__init__(base.root, base.top)
        self._base, self._written = base, written
        stamps = {path: f"{len(data)}:0:0:0" for path, data in written.items()}
        self.files = dict(sorted({**base.files, **stamps}.items()))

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
        return self._base.mode(path) if path in self._base.files else _NEW_FILE

    def require_unchanged(self, paths: Iterable[str]) -> None:
        self._base.require_unchanged(path for path in paths if path in self._base.files)
