"""The files that a task's inputs and outputs name, and their hashes."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from mutaflow.system import globs
from mutaflow.system.files import digest_of
from mutaflow.system.tree import Tree, stamp
from mutaflow.system.walk import walk

_MOST_NAMED = 200
"""Beyond this many files, task state keeps one hash for all, and `info` cannot say which of them changed."""


def is_glob(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[{!")


def on_disk(root: Path, patterns: Sequence[str]) -> list[str]:
    """The files that these paths, folders and globs name now, less those of any `!pattern`."""
    found = {path for pattern in patterns if not pattern.startswith("!") for path in _expand(root, pattern)}
    return globs.chosen(sorted(found), (), [pattern[1:] for pattern in patterns if pattern.startswith("!")])


def _expand(root: Path, pattern: str) -> list[str]:
    if os.path.isfile(os.path.join(root, pattern)):
        return [pattern]
    if os.path.isdir(os.path.join(root, pattern)):
        return _under(root, pattern)
    if not is_glob(pattern):
        return []
    folders = takewhile(lambda part: not any(sign in part for sign in "*?{"), pattern.split("/")[:-1])
    base = "/".join(folders) or "."
    if (root / base).is_dir():  # so its brackets, if any, are part of its name
        start = 0 if base == "." else len(base) + 1
        inside = globs.matching((path[start:] for path in _under(root, base)), [pattern[start:]])
        return [pattern[:start] + path for path in inside]
    return globs.matching(_under(root, "."), [pattern]) if is_glob(base) else []


def _under(root: Path, folder: str) -> list[str]:
    prefix = "" if folder == "." else f"{folder.rstrip('/')}/"
    return [prefix + path for path, _ in walk(root / folder, follow_links=True)]


def stamps(root: Path, paths: Sequence[str]) -> dict[str, str]:
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):
            found[path] = stamp(os.stat(os.path.join(root, path)))
    return found


def as_they_are(tree: Tree, paths: Sequence[str]) -> dict[str, str]:
    """Hashes from disk."""
    return {path: tree.hash_now(path, now) for path, now in stamps(tree.root, paths).items()}


def as_they_were(tree: Tree, patterns: Sequence[str]) -> dict[str, str]:
    """Hashes as the run began, which is what workspaces hold. Whatever the tree does not list comes from disk."""
    listed = {path: tree.hash(path) for path in patterns if path in tree.files}
    return listed | as_they_are(tree, on_disk(tree.root, [path for path in patterns if path not in listed]))


def brief(hashes: dict[str, str]) -> dict[str, str]:
    return hashes if len(hashes) <= _MOST_NAMED else {"one of its many files": digest_of(hashes)}
