"""Lists the files of a folder, without installed packages and build caches."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from mutaflow.system.files import is_link

_NEVER = frozenset(
    {".git", ".hg", ".svn", ".vs", ".idea", ".DS_Store", "Thumbs.db"}
    | {"node_modules", ".next", ".nuxt", ".turbo", ".nx", ".pnpm-store"}
    | {".stryker-tmp", ".mutaflow", "StrykerOutput", ".doit.db"}
    | {"__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".hypothesis", ".tox"}
)
_SWAP_FILES = (".swp", ".swo")
_MARKS_OF_A_CACHE = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
PROJECT_SUFFIXES = (".csproj", ".fsproj", ".vbproj")
SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte")


def walk(
    top: Path,
    *,
    follow_links: bool,
    but: Collection[str] = (),
    entering: Callable[[str], object] = lambda folder: None,
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each file under `top`, by its path from there. A link that is not followed counts as a file.

    `but` has the absolute paths of folders to leave out. `entering` gets that of each other one.
    """
    pending = [("", str(top))]
    while pending:
        prefix, folder = pending.pop()
        entries = _list(folder)
        if prefix and any(entry.name in _MARKS_OF_A_CACHE for entry in entries):
            continue
        entering(folder)
        for entry in entries:
            if is_never_listed(entry.name):
                continue
            if follow_links and entry.is_symlink() and not os.path.exists(entry.path):
                continue
            is_folder = entry.is_dir(follow_symlinks=follow_links)
            if not is_folder or (not follow_links and is_link(entry)):
                if not follow_links or entry.is_file():
                    yield prefix + entry.name, entry
            elif not (entry.path in but or _is_build_output(entry, entries) or _loops(entry)):
                pending.append((f"{prefix}{entry.name}/", entry.path))


def is_never_listed(name: str) -> bool:
    return name in _NEVER or name.endswith(_SWAP_FILES)


def is_a_cache(folder: Path) -> bool:
    """Whether this is a tool's environment or cache, which is no part of a tree."""
    return any(os.path.exists(folder / mark) for mark in _MARKS_OF_A_CACHE)


def _list(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, PermissionError):
        return []


def _is_build_output(entry: os.DirEntry[str], siblings: list[os.DirEntry[str]]) -> bool:
    """Whether this is MSBuild's `bin` or `obj`, beside a project or moved, or test results.

    Elsewhere, `bin` holds scripts that people wrote.
    """
    if entry.name == "TestResults":
        return not any(Path(entry.path).rglob("*.cs*"))
    if entry.name not in ("bin", "obj"):
        return False
    if any(sibling.name.endswith(PROJECT_SUFFIXES) for sibling in siblings):
        return True
    obj = Path(entry.path).with_name("obj")
    return any(obj.glob("project.assets.json")) or any(obj.glob("*/project.assets.json"))


def _loops(entry: os.DirEntry[str]) -> bool:
    if not is_link(entry):
        return False
    target = Path(entry.path).resolve()
    return any(parent.resolve().is_relative_to(target) for parent in Path(entry.path).parents)
