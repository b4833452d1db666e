"""A hash of mutaflow itself. Verdicts and finished tasks are keyed on it, so that an upgrade drops them."""

import hashlib
import os
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


@cache
def digest(package: Path = _PACKAGE) -> str:
    """Covers the helpers in other languages too. It is the same wherever, and on whichever system, they lie."""
    hashed = hashlib.sha256()
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(name for name in folders if name not in ("__pycache__", "bin", "obj", "node_modules"))
        for name in sorted(names):
            content = Path(folder, name).read_bytes().replace(b"\r\n", b"\n")
            hashed.update(b"%s\0%d\0%s" % (name.encode(), len(content), content))
    return hashed.hexdigest()[:32]
