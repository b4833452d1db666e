"""Copies of our reports, in the places where the old scripts put theirs.

`copies` always maps the path of one of our reports to the place of its copy.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from mutaflow.system.files import digest_of_files, write_atomically
from mutaflow.system.tree import Tree


def remove_old(tree: Tree, copies: Mapping[str, Path]) -> None:
    """Removes an earlier run's copies, which must neither pass for this run's nor count as the tests' data."""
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
    """Copies those of the reports that exist."""
    for path, copy in copies.items():
        if (tree.root / path).is_file() and copy.resolve() != tree.root / path:
            write_atomically(copy, (tree.root / path).read_bytes())
