"""Atomic writes, hashes, and caches that are whole or absent."""

import hashlib
import json
import os
import shutil
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def digest(data: bytes | str) -> str:
    return hashlib.sha256(data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data).hexdigest()[:32]


def digest_of(value: object) -> str:
    """The hash of anything that JSON can hold."""
    return digest(json.dumps(value, sort_keys=True, default=str))


def digest_of_files(paths: Iterable[Path]) -> str:
    """The hash of what these files hold, and of which of them are missing."""
    return digest_of([path.is_file() and digest(path.read_bytes()) for path in paths])


def write_atomically(path: Path, data: bytes | str | Iterable[str], scratch: Path | None = None) -> None:
    """A reader, or the run after a kill or a full disk, finds the old content or the new.

    `scratch` is a folder on the same volume for the unfinished file, where none may be left beside `path`.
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
    finally:
        partial.unlink(missing_ok=True)


def read_record(path: Path, kind: type[T]) -> T | None:
    """A JSON file that we can do without. None if it is missing, damaged or of another shape."""
    import msgspec

    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)  # msgspec's own parser refuses lone surrogates
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        return None


def remove(path: Path) -> None:
    """Deletes a file, link or folder, and never what a link points to."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_ignored_folder(path: Path) -> Path:
    """A folder of ours in the user's tree, which git does not show."""
    if not (path / ".gitignore").exists():
        write_atomically(path / ".gitignore", "*\n")
    return path


def cache_folder() -> Path:
    """Where installed tools and workspaces live."""
    if chosen := os.environ.get("MUTAFLOW_CACHE"):
        return Path(chosen).resolve()
    from platformdirs import user_cache_path

    return user_cache_path("mutaflow").resolve()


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
