"""Which files make up a tree: all but installed packages and build caches. `tree.py` then asks git about them."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from mutaflow.system.files import is_link

_NEVER = frozenset(
    {".git", ".hg", ".svn", ".vs", ".idea", "node_modules", ".stryker-tmp", ".mutaflow", "StrykerOutput"}
    | {"__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".hypothesis", ".tox"}
    | {".next", ".nuxt", ".turbo", ".nx", ".pnpm-store", ".doit.db", ".DS_Store", "Thumbs.db"}
)
_SWAP_FILES = (".swp", ".swo")
_MARKS_OF_A_CACHE = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
PROJECT_SUFFIXES = (".csproj", ".fsproj", ".vbproj")


def walk(top: Path, *, follow_links: bool, but: Collection[str] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each file under `top`, by its path from there. A link that is not followed counts as a file.

    `but` has the absolute paths of folders to leave out.
    """
    pending = [("", str(top))]
    while pending:
        prefix, folder = pending.pop()
        entries = _list(folder)
        if prefix and any(entry.name in _MARKS_OF_A_CACHE for entry in entries):
            continue
        for entry in entries:
            if entry.name in _NEVER or entry.name.endswith(_SWAP_FILES):
                continue
            if follow_links and entry.is_symlink() and not os.path.exists(entry.path):
                continue
            if not entry.is_dir(follow_symlinks=follow_links) or (not follow_links and is_link(entry)):
                if not follow_links or entry.is_file():
                    yield prefix + entry.name, entry
            elif entry.path not in but and not _is_build_output(entry, entries) and not _loops(entry):
                pending.append((f"{prefix}{entry.name}/", entry.path))


def is_a_cache(folder: Path) -> bool:
    """True for a tool's environment or cache, which is no part of a tree."""
    return any(os.path.exists(folder / mark) for mark in _MARKS_OF_A_CACHE)


def _list(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, PermissionError):
        return []


def _is_build_output(entry: os.DirEntry[str], siblings: list[os.DirEntry[str]]) -> bool:
    """MSBuild's `bin` and `obj`, beside a project or moved. Elsewhere `bin` holds scripts that people wrote."""
    if entry.name == "TestResults":
        return not any(Path(entry.path).rglob("*.cs*"))
    if entry.name not in ("bin", "obj"):
        return False
    obj = Path(entry.path).with_name("obj")
    return any(sibling.name.endswith(PROJECT_SUFFIXES) for sibling in siblings) or any(
        any(obj.glob(pattern)) for pattern in ("project.assets.json", "*/project.assets.json")
    )


def _loops(entry: os.DirEntry[str]) -> bool:
    if not is_link(entry):
        return False
    target = Path(entry.path).resolve()
    return any(parent.resolve().is_relative_to(target) for parent in Path(entry.path).parents)
