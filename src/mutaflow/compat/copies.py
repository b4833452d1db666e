"""Reports, where the old scripts put them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from mutaflow.system.files import digest_of_files, write_atomically
from mutaflow.system.tree import Tree


def prepare(tree: Tree, copies: Mapping[str, Path]) -> None:
    """An older copy must neither pass for this run's, nor count as a file that the tests may read."""
    for path, copy in copies.items():
        if copy.resolve() != tree.root / path:
            copy.unlink(missing_ok=True)


def withdraw(tree: Tree, reports: Iterable[str]) -> None:
    """Removes those of our own reports that this run will not write. The scripts' callers cannot tell their age."""
    for path in reports:
        (tree.root / path).unlink(missing_ok=True)


def drop_outdated(tree: Tree, copies: Mapping[str, Path]) -> None:
    """Removes each copy whose report is gone, or has been written anew."""
    for path, copy in copies.items():
        if digest_of_files([copy]) != digest_of_files([tree.root / path]):
            copy.unlink(missing_ok=True)


def make(tree: Tree, copies: Mapping[str, Path]) -> None:
    """Of those of our files that exist."""
    for path, copy in copies.items():
        if (tree.root / path).is_file() and copy.resolve() != tree.root / path:
            write_atomically(copy, (tree.root / path).read_bytes())
