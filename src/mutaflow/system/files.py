"""Atomic writes, hashes, and caches that are whole or absent."""

import errno
import hashlib
import json
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
PIECE = 1 << 18
"""The bytes of a file that are held at once."""
CACHE_FOLDERS = ("workspaces", "tools", "node")
"""All that the cache folder holds of ours, but for a log."""
_JUNCTION = 0xA0000003


def digest(data: bytes | str) -> str:
    return hashlib.sha256(data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data).hexdigest()[:32]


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


def stat_key(stat: os.stat_result) -> str:
    """Differs after any write, even one that puts the modification time back, and when another file takes its place."""
    inode = 0 if sys.platform == "win32" else stat.st_ino  # there, a folder's listing does not give it
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{inode}"


def stat_key_at(path: Path | str) -> str | None:
    """None if there is no such file."""
    try:
        return stat_key(os.stat(path))
    except OSError:
        return None


def write_atomically(path: Path, data: bytes | str | Iterable[str], scratch: Path | None = None) -> None:
    """A reader, or the run after a kill or a full disk, finds the old content or the new.

    `scratch` is a folder for the unfinished file, where none should be left beside `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (scratch or path.parent) / f".{path.name}.{os.getpid()}-{threading.get_ident()}.partial"
    try:
        with partial.open("wb") as file:
            for piece in [data] if isinstance(data, bytes | str) else data:
                file.write(piece.encode("utf-8", "backslashreplace") if isinstance(piece, str) else piece)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno != errno.EXDEV or not scratch:
            raise
        write_atomically(path, partial.read_bytes())  # `scratch` is on another volume
    finally:
        partial.unlink(missing_ok=True)


def rewrite(path: Path, data: bytes, scratch: Path) -> None:
    """Writes one of the user's own files atomically. A link stays a link, and the file keeps its permissions."""
    file = path.resolve()
    mode = file.stat().st_mode if file.exists() else None
    write_atomically(file, data, scratch)
    if mode is not None:
        file.chmod(mode)


def read_record(path: Path, kind: type[T]) -> T | None:
    """A JSON file that we can do without. None if it is missing, damaged or of another shape."""
    import msgspec

    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)  # msgspec's own parser refuses lone surrogates
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        return None


def remove(path: Path) -> None:
    """Deletes a file, link or folder, and never what a link points to."""
    if is_link(path) or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # a test took away our right to write, or git made its objects read-only on Windows
        _make_writable(path)
        shutil.rmtree(path)


def _make_writable(path: Path) -> None:
    path.chmod(0o700)
    for child in path.iterdir() if path.is_dir() else ():
        if not is_link(child) and (child.is_dir() or os.name == "nt"):
            _make_writable(child)


def is_link(place: Path | os.DirEntry[str]) -> bool:
    """True for a symbolic link, and for a junction on Windows, which `is_symlink` takes for a plain folder."""
    if os.name != "nt":
        return place.is_symlink()
    return place.is_symlink() or (os.path.lexists(place) and getattr(os.lstat(place), "st_reparse_tag", 0) == _JUNCTION)


def make_ignored_folder(path: Path) -> Path:
    """A folder of ours in the user's tree, which git does not show."""
    if not (path / ".gitignore").exists():
        write_atomically(path / ".gitignore", "*\n")
    return path


def cache_folder() -> Path:
    """Where installed tools and workspaces live. It exists, and only its owner can enter it."""
    if chosen := os.environ.get("MUTAFLOW_CACHE"):
        return _made_private(os.path.abspath(chosen))
    from platformdirs import user_cache_dir

    return _made_private(user_cache_dir("mutaflow"))


def clone_folder(root: Path) -> Path:
    """The folder in the cache that belongs to the clone whose pipeline.yaml is in `root`."""
    return cache_folder() / "workspaces" / digest(str(root))[:16]


def _made_private(path: str) -> Path:
    """A folder that holds more than our own, such as /tmp, is not ours to close. Our folders in it are closed."""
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


def built_once(name: str, build: Callable[[Path], None]) -> Path:
    """The cached tool of this name. `build` fills an empty folder; the done marker is written last."""
    folder = cache_folder() / "tools" / name
    done = folder / ".done"
    if not done.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f"{name}.lock"):
            if not done.exists():
                remove(folder)
                folder.mkdir()
                build(folder)
                done.touch()
    return folder
