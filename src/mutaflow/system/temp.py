"""Temporary folders for builds and tests.

Tests make sockets and pipes in their temporary folder, and a socket's path may hold only 104 bytes.
So these folders lie in the system's own, however deep the cache is.
"""

import atexit
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from mutaflow.model.errors import UsageError
from mutaflow.system.files import digest, remove

_LONGEST_BASE = 24
"""With our own name, that leaves 60 bytes for a socket's."""


def folder_for(owner: Path) -> Path:
    """The temporary folder of a workspace. It is the same in every run, so what a killed run left is removed."""
    return _base(tempfile.gettempdir()) / f"mf-{digest(str(owner))[:10]}"


def make_empty(folder: Path) -> None:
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


def _base(usual: str) -> Path:
    is_too_long = sys.platform != "win32" and len(os.fsencode(usual)) > _LONGEST_BASE
    return Path("/tmp" if is_too_long and os.access("/tmp", os.W_OK) else usual).resolve()


@cache
def _remove_at_exit(folder: Path) -> None:
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
