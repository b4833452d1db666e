"""What a path says about the project at it, and names made from paths."""

import glob
import os
import posixpath
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from mutaflow.system.tree import Tree

_ASIDE = frozenset(
    {"bench", "benchmark", "benchmarks", "demo", "demos", "docs", "example", "examples"}
    | {"playground", "sample", "samples", "fixtures", "__fixtures__", "testassets", "testdata"}
    | {"testprojects", "targetprojects", "third_party", "vendor"}
)
_LONGEST_NAME = 60


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def joined(folder: str, path: str) -> str:
    """A path as a project file writes it, made relative to where `folder` is relative to."""
    return posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))


def holds(folder: str, path: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")


def folders_above(path: str) -> list[str]:
    """The folders that hold a path, the nearest first."""
    return [str(folder) for folder in PurePosixPath(path).parents]


def nearest_file(tree: Tree, start: str, *names: str) -> str | None:
    """The first file of the tree with one of these names, in `start` or above it."""
    place = Path(os.path.normpath(tree.root / start))
    paths = (tree.relative(folder / name) for folder in (place, *place.parents) for name in names)
    return next((path for path in paths if path in tree.files), None)


def is_aside(path: str) -> bool:
    """Whether a folder on the way marks a sample, a benchmark or someone else's code."""
    folders = PurePosixPath(path).parent.parts
    return any(folder.lower().rpartition(".")[2] in _ASIDE for folder in folders)


def glob_in(folder: str, pattern: str) -> str:
    return joined(glob.escape(folder), pattern)


def free_name(wanted: str, taken: Collection[str] = ()) -> str:
    """A name that suits a task and a folder. No file system would confuse it with a taken one."""
    safe = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", wanted))
    plain = safe[:_LONGEST_NAME].strip("-_.") or "app"
    candidates = (plain, *(f"{plain}-{number}" for number in range(2, len(taken) + 3)))
    folded = {name.lower() for name in taken}
    return next(name for name in candidates if name.lower() not in folded)
