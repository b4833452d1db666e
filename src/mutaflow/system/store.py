"""The store: how every cache is read and written.

A cache is whatever mutaflow can make again. It lies in `.mutaflow/` or in the user's cache folder.
An entry that is missing, damaged, of another version or made for another key counts as absent.
An entry is written atomically, and only its owner can read it.

There are four kinds of entry:

- `CachedRecord` is one typed value, as JSON.
- `LargeRecord` is a typed head, which can be read alone, and a body in the caller's own format.
- `RecordLog` is a sequence of rows that grows while a run is under way.
- `CachedFolder` is a folder that is built once, such as an installed tool.

The version of a file is `THIS_CODE` unless its owner gives a format number.
With `THIS_CODE`, any upgrade of mutaflow drops the entry, so nobody has to remember to do that.
A format number is for what should outlive an upgrade. Raise it when the type or meaning changes.
"""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, is_dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any, Final, Generic, Literal, TypeVar

import msgspec

from mutaflow.system import own_code
from mutaflow.system.files import cache_folder, open_privately, remove, write_atomically

THIS_CODE: Final = "this code"
"""The version of an entry that only the code which wrote it may read."""
SET_ASIDE = ".set-aside"
"""The suffix that is added to an unreadable file, if its loss is reported."""

Version = int | Literal["this code"]
Warn = Callable[[str], None]
"""A function that tells the user why a file was set aside."""

T = TypeVar("T")
Whole = TypeVar("Whole")

_DONE = ".done"
_DAMAGE = (
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    msgspec.ValidationError,
    ValueError,
    LookupError,
    TypeError,
    RecursionError,
)


class Unreadable(Exception):
    """A file is there, but is damaged or of another version. The message says which."""


@dataclass(frozen=True)
class CachedRecord(Generic[T]):
    """One value in a JSON file.

    `kind` is any type that msgspec can check. The key stands for all that the value was made from.
    """

    path: Path
    kind: type[T]
    version: Version = THIS_CODE
    is_compressed: bool = False

    def get(self, key: str, compute: Callable[[], T]) -> T:
        """The value for this key. If it is absent, it is computed and saved."""
        value = self.load(key)
        if value is None:
            value = compute()
            self.save(value, key)
        return value

    def load(self, key: str = "", *, warn: Warn | None = None) -> T | None:
        """The value, or None if it is absent. With `warn`, an unreadable file is set aside."""
        return _unless_absent(self.path, lambda: self.read(key), warn)

    def read(self, key: str = "") -> T | None:
        """Like `load`, but it raises `Unreadable` for a caller that must not pass over that."""
        with _reading(self.path, is_compressed=self.is_compressed) as file:
            return None if file is None else _decode(file.read(), self.kind, self.version, key)

    def save(self, value: T, key: str = "") -> None:
        data = _encode(value, self.version, key)
        if self.is_compressed:
            data = _compressed(data)
        write_atomically(self.path, data, is_private=True)

    def remove(self) -> None:
        remove(self.path)


@dataclass(frozen=True)
class LargeRecord(Generic[T]):
    """A compressed file: one line of JSON, and then a body that is too large to check by type."""

    path: Path
    kind: type[T]
    """The type of the head, which is that first line."""
    version: Version = THIS_CODE
    is_private: bool = True
    """False for a file among the reports, which CI may upload as another user."""

    def load_head(self, *, warn: Warn | None = None) -> T | None:
        """The head alone, which is quick however large the body is."""
        return _unless_absent(self.path, lambda: self._read(lambda head, _: head), warn)

    def load(self, parse: Callable[[T, bytes], Whole], *, warn: Warn | None = None) -> Whole | None:
        """What `parse` makes of the head and the body. If it fails, the file counts as damaged."""
        return _unless_absent(self.path, lambda: self.read(parse), warn)

    def read(self, parse: Callable[[T, bytes], Whole]) -> Whole | None:
        """Like `load`, but it raises `Unreadable` for a caller that must not pass over that."""
        return self._read(lambda head, rest: parse(head, rest.read()))

    def save(self, head: T, body: bytes) -> None:
        data = _compressed(_encode(head, self.version, "") + b"\n" + body)
        write_atomically(self.path, data, is_private=self.is_private)

    def _read(self, parse: Callable[[T, BufferedIOBase], Whole]) -> Whole | None:
        with _reading(self.path, is_compressed=True) as file:
            if file is None:
                return None
            head = _decode(file.readline(), self.kind, self.version, "")
            return None if head is None else parse(head, file)


@dataclass(frozen=True)
class RecordLog(Generic[T]):
    """Rows that are appended one at a time, so that a run which is killed loses only the last.

    Each line has a checksum, which covers the version and the key too.
    So a line of another version or key is passed over, as a torn one is.
    """

    path: Path
    kind: type[T]
    """The type of a row."""
    key: str
    version: Version = THIS_CODE

    def load(self) -> list[T]:
        with suppress(*_DAMAGE):
            return [msgspec.convert(json.loads(row), self.kind) for row in self._whole_rows()]
        return []

    @contextmanager
    def appending(self) -> Iterator[Callable[[T], None]]:
        """Gives a function that adds a row. A log with no row for this key is emptied first."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        mode = "ab" if any(self._whole_rows()) else "wb"
        with open(self.path, mode, buffering=0, opener=open_privately) as file:

            def add(row: T) -> None:
                file.write(b"\n" + self._with_checksum(_json(_plain(row))))

            yield add

    def remove(self) -> None:
        remove(self.path)

    def _whole_rows(self) -> Iterator[bytes]:
        with suppress(OSError), self.path.open("rb") as file:
            for line in file:
                line = line.removesuffix(b"\n")
                row = line.partition(b" ")[2]
                if line == self._with_checksum(row):
                    yield row

    def _with_checksum(self, row: bytes) -> bytes:
        checksum = zlib.crc32(f"{_resolved(self.version)} {self.key}".encode() + row)
        return b"%08x %s" % (checksum, row)


@dataclass(frozen=True)
class CachedFolder:
    """A folder that is whole or absent, and that processes may share.

    Its name is its key and its version, so it outlives an upgrade and is not downloaded again.
    Put into the name all that the content depends on.
    """

    path: Path

    def get(self, build: Callable[[Path], None]) -> Path:
        """The folder. If it is absent, `build` fills an empty one while others wait."""
        if self.built_at is None:
            from filelock import FileLock

            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._lock_file):
                if self.built_at is None:
                    remove(self.path)
                    self.path.mkdir()
                    build(self.path)
                    (self.path / _DONE).touch()
        return self.path

    @property
    def built_at(self) -> int | None:
        """When it was finished, in nanoseconds since the epoch. It is None if it is absent."""
        try:
            return (self.path / _DONE).stat().st_mtime_ns
        except (FileNotFoundError, NotADirectoryError):
            return None

    @property
    def was_begun(self) -> bool:
        """Whether the store made this folder, even if the build never finished."""
        return self.built_at is not None or self._lock_file.exists()

    def invalidate(self) -> None:
        """Makes it count as absent, so that the next `get` builds it anew."""
        with suppress(FileNotFoundError, NotADirectoryError):
            (self.path / _DONE).unlink()

    def remove(self) -> None:
        self.invalidate()  # first, so that half a folder is never taken for a whole one
        remove(self.path)

    @property
    def _lock_file(self) -> Path:
        return self.path.with_name(f"{self.path.name}.lock")


def tools_folder() -> Path:
    """The folder of installed tools and packages, which all of the user's clones share."""
    return cache_folder() / "tools"


def tool(name: str) -> CachedFolder:
    return CachedFolder(tools_folder() / name)


# The format is one JSON object with a `version`, and with a `cache_key` if there is a key.
# The fields of a dataclass stand beside those, and any other value stands under `value`.


def _encode(value: object, version: Version, key: str) -> bytes:
    content = _plain(value)
    fields = content if is_dataclass(value) else {"value": content}
    keyed = {"cache_key": key} if key else {}
    return _json(dict(version=_resolved(version), **keyed, **fields))


def _decode(data: bytes, kind: type[T], version: Version, key: str) -> T | None:
    found: Any = json.loads(data)  # msgspec's own parser refuses file names that are not UTF-8
    if found["version"] != _resolved(version):
        if version == THIS_CODE:
            raise Unreadable("another version of mutaflow wrote it")
        what = f"it has format version {found['version']}"
        raise Unreadable(f"{what}, and this mutaflow reads version {version}")
    if found.get("cache_key", "") != key:
        return None
    return msgspec.convert(found if is_dataclass(kind) else found["value"], kind)


def _plain(value: object) -> Any:
    """The value in JSON's own types. The hook takes a subclass of str, and refuses all else."""
    return msgspec.to_builtins(value, enc_hook=str.__str__)


def _json(content: object) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode()


def _resolved(version: Version) -> int | str:
    return own_code.digest() if version == THIS_CODE else version


def _compressed(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=1)


@contextmanager
def _reading(path: Path, *, is_compressed: bool) -> Iterator[BufferedIOBase | None]:
    """Gives the open file, or None if there is none. Any damage that shows raises `Unreadable`."""
    if not path.exists():
        yield None
        return
    try:
        with gzip.open(path) if is_compressed else path.open("rb") as file:
            yield file
    except _DAMAGE as error:
        raise Unreadable(str(error)) from None


def _unless_absent(path: Path, read: Callable[[], T | None], warn: Warn | None) -> T | None:
    try:
        return read()
    except FileNotFoundError:  # another process removed it just now
        return None
    except (Unreadable, OSError) as error:
        if warn:
            path.replace(path.with_name(path.name + SET_ASIDE))
            warn(str(error))
        return None
