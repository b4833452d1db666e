"""A hash of mutaflow itself. Verdicts and caches are keyed on it, so that an upgrade drops them."""

import hashlib
import os
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


@cache
def digest(package: Path = _PACKAGE) -> str:
    """The hash of every file of ours, in any language. It is the same in any folder and system."""
    hashed = hashlib.sha256()
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(filter(_is_ours, folders))
        for name in sorted(filter(_is_ours, names)):
            content = Path(folder, name).read_bytes().replace(b"\r\n", b"\n")
            hashed.update(b"%s\0%d\0%s" % (name.encode(), len(content), content))
    return hashed.hexdigest()[:32]


def _is_ours(name: str) -> bool:
    """Whether a file is source, and not build output or an IDE's file beside the C# solution."""
    is_output = name in ("__pycache__", "bin", "obj", "node_modules")
    return not (is_output or name.startswith(".") or name.endswith(".user"))
