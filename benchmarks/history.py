"""Edits replayed from a project's git history."""

from itertools import pairwise
from pathlib import Path

from benchmarks.commands import git, git_paths
from benchmarks.errors import BenchmarkError
from benchmarks.trees import Changes, Edit

CODE = ("*.cs", "*.js", "*.jsx", "*.cjs", "*.mjs", "*.ts", "*.tsx", "*.cts", "*.mts", "*.vue")
REPLAYED = (*CODE, "*.snap")
"""Project and lock files stay as they are today, because the installed packages and SDK are today's."""


def replay(root: Path, count: int) -> list[Edit]:
    """The last `count` commits that changed code, oldest first; each starts where the one before ended."""
    log = git(root, "log", "--first-parent", "--reverse", f"--max-count={count + 1}", "--format=%h", "--", *REPLAYED)
    commits = log.decode().split()
    if len(commits) <= count:
        raise BenchmarkError(f"{root} has too few commits that change code; lower --replay, or fetch more history")
    trees = [(commit, _tree_at(root, commit)) for commit in commits]
    return [Edit(f"commit {commit}", after=after, before=before) for (_, before), (commit, after) in pairwise(trees)]


def _tree_at(root: Path, commit: str) -> Changes:
    def differing(kinds: str) -> list[str]:
        options = ["--name-only", "--no-renames", "--relative", f"--diff-filter={kinds}"]
        return git_paths(root, "diff", *options, commit, "--", *REPLAYED)

    added_since = dict.fromkeys(differing("A"))
    return {**added_since, **{path: git(root, "show", f"{commit}:./{path}") for path in differing("MD")}}
