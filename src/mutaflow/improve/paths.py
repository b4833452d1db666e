"""From the PATH arguments of a command to source files."""

from collections.abc import Collection, Sequence
from pathlib import Path

from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.system import globs
from mutaflow.system.tree import Tree


def paths_named(tree: Tree, given: Sequence[str], known: Collection[str]) -> frozenset[str]:
    """Each is a file, folder or glob, from the current folder or else from pipeline.yaml's. None at all means all."""
    return frozenset([file for path in given for file in _named(tree, path, known)] if given else known)


def _named(tree: Tree, path: str, known: Collection[str]) -> set[str]:
    for start in (Path.cwd(), tree.root):
        pattern = tree.relative((start / path).resolve())
        if found := {*globs.matching(known, [pattern]), *tree.under(pattern)}.intersection(known):
            return found
    longer = [each for each in known if each.endswith(f"/{path}")]
    hint = did_you_mean(path, longer[:1], cutoff=0) or did_you_mean(path, known, cutoff=0.8)
    remedy = hint or "Check the path, and the target's `mutate` and `exclude`."
    raise UsageError(f'"{path}" holds no file that is mutated', remedy)
