"""The project under measurement: its files, edits to them, and the copies where those are made."""

import argparse
import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from benchmarks.commands import BenchmarkError, git, git_paths
from benchmarks.stock import Stock, StrykerJs, StrykerNet, find_test_project

Changes = Mapping[str, bytes | None]
"""How a tree differs from the given project: new content by path, or None for a deleted file."""


@dataclass(frozen=True)
class Edit:
    name: str
    after: Changes
    before: Changes = field(default_factory=dict)


def read_files(root: Path) -> dict[str, bytes]:
    """Every file that git does not ignore."""
    paths = git_paths(root, "ls-files", "--cached", "--others", "--exclude-standard")
    return {path: (root / path).read_bytes() for path in paths if (root / path).is_file()}


def content_key(files: Mapping[str, bytes], changes: Changes, *options: str) -> str:
    tree = {**files, **changes}
    present = {path: data for path, data in tree.items() if data is not None}
    digests = sorted((path, hashlib.sha256(data).hexdigest()) for path, data in present.items())
    return hashlib.sha256(repr((digests, options)).encode()).hexdigest()[:24]


class ProjectCopy:
    """A fresh copy of a project, with its installed packages and its history."""

    def __init__(self, project: Path, root: Path) -> None:
        shutil.copytree(project, root, symlinks=True)
        self.root = root.resolve()
        self._project = project
        self._changes: Changes = {}

    def switch_to(self, changes: Changes) -> None:
        """Touches only the files that differ, as an editor would."""
        undone = {path: _content(self._project / path) for path in self._changes}
        for path, data in {**undone, **changes}.items():
            _write(self.root / path, data)
        self._changes = changes


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _write(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    elif data != _content(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


# Edits replayed from a project's git history


CODE = ("*.cs", "*.js", "*.jsx", "*.cjs", "*.mjs", "*.ts", "*.tsx", "*.cts", "*.mts", "*.vue")
REPLAYED = (*CODE, "*.snap")
"""The files that are replayed. Project and lock files are not: they must fit what is installed."""


def replay(root: Path, count: int) -> list[Edit]:
    """The last `count` commits that changed code, oldest first. Each starts where the last ended."""
    options = ["--first-parent", "--reverse", f"--max-count={count + 1}", "--format=%h"]
    commits = git(root, "log", *options, "--", *REPLAYED).decode().split()
    if len(commits) <= count:
        what = f"{root} has too few commits that change code"
        raise BenchmarkError(f"{what}; lower --replay, or fetch more history")
    steps = pairwise(_tree_at(root, commit) for commit in commits)
    return [
        Edit(f"commit {commit}", after=after, before=before)
        for commit, (before, after) in zip(commits[1:], steps, strict=True)
    ]


def _tree_at(root: Path, commit: str) -> Changes:
    def differing(kinds: str) -> list[str]:
        options = ["--name-only", "--no-renames", "--relative", f"--diff-filter={kinds}"]
        return git_paths(root, "diff", *options, commit, "--", *REPLAYED)

    added_since = dict.fromkeys(differing("A"))
    changed_since = {path: git(root, "show", f"{commit}:./{path}") for path in differing("MD")}
    return {**added_since, **changed_since}


# The project as the command line describes it


@dataclass(frozen=True)
class MeasuredProject:
    root: Path
    files: dict[str, bytes]
    mutate: tuple[str, ...]
    stock: Stock

    def key(self, changes: Changes) -> str:
        return content_key(self.files, changes, *self.mutate)


def add_project_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--mutate",
        nargs="+",
        default=[],
        metavar="GLOB",
        help="only these files, from the project's root",
    )
    add(
        "--tests",
        metavar="CSPROJ",
        help="the test project, from the project's root, if there are several",
    )
    add(
        "--dotnet-stryker",
        default="dotnet-stryker",
        metavar="PATH",
        help="stock Stryker.NET (default: from PATH)",
    )
    add(
        "--concurrency",
        type=int,
        default=2,
        metavar="N",
        help="workers, for every tool alike (default: 2)",
    )
    add(
        "--allowance",
        type=int,
        default=30,
        metavar="S",
        help="seconds of slack in a reference run (default: 30)",
    )
    add("--edits", type=int, default=10, metavar="N", help="edits to generate (default: 10)")
    add("--seed", type=int, default=1, help="decides which edits are generated (default: 1)")


def load_project(root: Path, options: argparse.Namespace) -> MeasuredProject:
    files = read_files(root)
    stock: Stock
    if "package.json" in files and not options.tests:
        stock = StrykerJs(options.concurrency, options.mutate)
    else:
        tests = options.tests or find_test_project(root)
        stock = StrykerNet(options.concurrency, options.mutate, options.dotnet_stryker, tests)
    return MeasuredProject(root.resolve(), files, tuple(options.mutate), stock)
