"""Files: their hashes, atomic writes, safe removal, and the user's cache folder."""

import errno
import hashlib
import json
import os
import shutil
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mutaflow.system import windows

if sys.platform == "win32":
    from mutaflow.system import win32
if TYPE_CHECKING:
    import ctypes

T = TypeVar("T")
PIECE = 1 << 18
"""The bytes of a file that are held at once."""
WORKSPACES, CLONE_DIGITS = (windows.WORKSPACES, windows.CLONE_DIGITS) if os.name == "nt" else ("workspaces", 16)
CACHE_FOLDERS = (WORKSPACES, "tools", "node")
"""All of ours that the cache folder holds, except a log."""
MAY_SEE_READS = sys.platform != "win32"
"""Whether access times can show reads. NTFS may record one up to an hour late, so a canary proves nothing there."""
_JUNCTION = 0xA0000003
_AT_FDCWD = -100
_UTIME_OMIT = (1 << 30) - 2


def digest(data: bytes | str) -> str:
    if isinstance(data, str):
        data = data.encode("utf-8", "surrogatepass")
    return hashlib.sha256(data).hexdigest()[:32]


def digest_of_file(path: Path) -> str:
    """The same as `digest` of its content, which is never held whole."""
    with path.open("rb", buffering=0) as file:
        hashed = hashlib.sha256()
        while piece := file.read(PIECE):
            hashed.update(piece)
    return hashed.hexdigest()[:32]


def digest_of(value: object) -> str:
    """The hash of anything that JSON can hold."""
    return digest(json.dumps(value, sort_keys=True, default=str))


def digest_of_files(paths: Iterable[Path]) -> str:
    """The hash of what these files hold, and of which of them are missing."""
    return digest_of([path.is_file() and digest_of_file(path) for path in paths])


def stat_key(stat: os.stat_result, path: Path | str = "") -> str:
    """A file's size, times and inode, which stand for its content without reading it.

    The key differs after any write, even one that puts the modification time back.
    On Windows that takes the file's `path`, so give it for the user's files.
    The key also differs when another file takes this one's place.
    """
    changed, inode = stat.st_ctime_ns, stat.st_ino
    if sys.platform == "win32":  # there, a folder's entries give no inode
        changed, inode = win32.change_time_ns(str(path)) if path else changed, 0
    return f"{stat.st_size}:{stat.st_mtime_ns}:{changed}:{inode}"


def relative_path(path: Path | str, start: Path | str) -> str:
    """A path from `start`, with forward slashes. On Windows, one on another drive stays absolute."""
    if sys.platform == "win32":
        return windows.relative(os.path.abspath(path), os.path.abspath(start))
    return os.path.relpath(path, start)


def mark_as_unread(path: Path | str) -> None:
    """Sets a file's access time to zero, so that its next read shows. That changes its stat key."""
    if sys.platform == "linux":
        _zero_the_access_time_alone(path)
    elif MAY_SEE_READS:
        os.utime(path, ns=(0, os.stat(path).st_mtime_ns))


def _zero_the_access_time_alone(path: Path | str) -> None:
    """`os.utime` sets both times, which a running test that watches the file would take for an edit."""
    import ctypes

    times = (ctypes.c_long * 4)(0, 0, 0, _UTIME_OMIT)
    if _libc().utimensat(_AT_FDCWD, os.fsencode(path), times, 0):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)


@cache
def _libc() -> "ctypes.CDLL":
    import ctypes

    return ctypes.CDLL(None, use_errno=True)


def stat_key_at(path: Path | str) -> str | None:
    """The stat key of a file, or None if there is no such file."""
    try:
        return stat_key(os.stat(path), path)
    except OSError:
        return None


def write_atomically(
    path: Path,
    data: bytes | str | Iterable[str],
    scratch: Path | None = None,
    *,
    is_private: bool = False,
) -> None:
    """Writes a file so that a reader, or a run after a kill, finds the old content or the new.

    `scratch` is a folder for the unfinished file, where none should be left beside `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = f"{os.getpid()}-{threading.get_ident()}"
    partial = (scratch or path.parent) / f".{path.name}.{writer}.partial"
    try:
        with open(partial, "wb", opener=open_privately if is_private else None) as file:
            for piece in [data] if isinstance(data, bytes | str) else data:
                if isinstance(piece, str):
                    piece = piece.encode("utf-8", "backslashreplace")
                file.write(piece)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno != errno.EXDEV or not scratch:
            raise
        # `scratch` is on another volume.
        write_atomically(path, partial.read_bytes(), is_private=is_private)
    finally:
        partial.unlink(missing_ok=True)


def open_privately(path: str, flags: int) -> int:
    """An `opener` for `open`, by which a new file can be read only by its owner."""
    return os.open(path, flags, 0o600)


def rewrite(path: Path, data: bytes, scratch: Path) -> None:
    """Writes one of the user's own files atomically. It keeps its permissions, and a link stays."""
    file = path.resolve()
    mode = file.stat().st_mode if file.exists() else None
    write_atomically(file, data, scratch)
    if mode is not None:
        file.chmod(mode)


def read_json(path: Path, kind: type[T]) -> T | None:
    """A JSON file that is no cache, such as a report. None if it is missing or malformed."""
    import msgspec

    try:
        content = json.loads(path.read_bytes())  # msgspec's own parser refuses lone surrogates
        return msgspec.convert(content, kind)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        return None


def remove(path: Path) -> None:
    """Deletes a file, link or folder, and never what a link points to."""
    if is_link(path) or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        # A test took away our right to write, or git made its objects read-only on Windows.
        _make_writable(path)
        shutil.rmtree(path)


def _make_writable(path: Path) -> None:
    path.chmod(0o700)
    for child in path.iterdir() if path.is_dir() else ():
        if not is_link(child) and (child.is_dir() or os.name == "nt"):
            _make_writable(child)


def is_link(place: Path | os.DirEntry[str]) -> bool:
    """Whether this is a symbolic link, or a junction on Windows, which `is_symlink` misses."""
    if place.is_symlink():
        return True
    if os.name != "nt" or not os.path.lexists(place):
        return False
    return getattr(os.lstat(place), "st_reparse_tag", 0) == _JUNCTION


def make_ignored_folder(path: Path) -> Path:
    """Makes a folder of ours in the user's tree, which git does not show."""
    if not (path / ".gitignore").exists():
        write_atomically(path / ".gitignore", "*\n")
    return path


def cache_folder() -> Path:
    """The folder of installed tools and workspaces. It exists, and only its owner can enter it."""
    if chosen := os.environ.get("MUTAFLOW_CACHE"):
        return _made_private(os.path.abspath(chosen))
    if sys.platform == "win32":
        return _made_private(windows.cache_folder(os.path.expanduser("~")))
    from platformdirs import user_cache_dir

    return _made_private(user_cache_dir("mutaflow"))


def clone_folder(root: Path) -> Path:
    """The folder in the cache that belongs to the clone whose pipeline.yaml is in `root`."""
    return cache_folder() / WORKSPACES / digest(str(root))[:CLONE_DIGITS]


def _made_private(path: str) -> Path:
    """Makes the cache folder, and closes it to other users.

    A folder that holds more than our own, such as /tmp, is not ours to close.
    Then only our folders in it are closed.
    """
    folder = Path(path).resolve()
    with suppress(OSError):  # whoever first writes there reports it
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_ours = set(os.listdir(folder)) <= {*CACHE_FOLDERS, "error.log", ".gitignore"}
        for name in CACHE_FOLDERS:
            (folder / name).mkdir(mode=0o700, exist_ok=True)
            with suppress(PermissionError):  # it is another user's
                (folder / name).chmod(0o700)
        if is_ours:
            make_ignored_folder(folder).chmod(0o700)
    return folder
