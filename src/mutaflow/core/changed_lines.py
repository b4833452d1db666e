"""The diff: the files and lines that differ from the merge base with a git ref.

Uncommitted and untracked files count too, as do those in submodules.
Nothing here writes to the user's repository or tree.
"""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import Match, SequenceMatcher
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from mutaflow.core.scope import UNCOMMITTED
from mutaflow.core.target_model import TargetModel
from mutaflow.model.errors import UsageError
from mutaflow.model.program import DeclarationKey
from mutaflow.model.text import Text
from mutaflow.system import git
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import PatchedTree, Tree

_MODES_OF_FILES = ("100644", "100755")
_MODE_OF_A_SUBMODULE = "160000"
"""Git's only other mode is that of a link."""


class OldFile(NamedTuple):
    """A file of the merge base that has been edited, moved or deleted."""

    repository: Path
    """The top of the checkout, or of the submodule that holds it."""
    commit: str
    in_git: str
    """Its path from there."""
    mode: int


@dataclass(frozen=True)
class Diff:
    """How a tree differs from a commit. Its paths are the tree's."""

    tree: Tree
    old: Mapping[str, OldFile]
    origins: Mapping[str, str]
    """For each new or edited file, its path in the commit. That is empty for a new one."""
    _contents: dict[str, bytes] = field(default_factory=dict)

    @property
    def paths(self) -> frozenset[str]:
        """Every path at which something differs, on either side."""
        return frozenset({*self.old, *self.origins})

    @property
    def deleted(self) -> frozenset[str]:
        """The paths that only the commit has, those of moved files included."""
        return frozenset(path for path in self.old if path not in self.tree.files)

    def path_now(self, old_path: str) -> str:
        """Where a file of the commit is now. It is empty if the file was deleted."""
        if old_path not in self.old:
            return old_path
        return next((path for path, origin in self.origins.items() if origin == old_path), "")

    def old_content(self, path: str) -> bytes:
        if path not in self._contents:
            old = self.old[path]
            self._contents[path] = git.content(old.repository, old.commit, old.in_git)
        return self._contents[path]


class EarlierTree(PatchedTree):
    """The tree as it was at the diff's commit. Its old files exist only in memory and workspaces."""

    HAS_GENERATED_TESTS = False

    def __init__(self, diff: Diff) -> None:
        super().__init__(diff.tree, {path: diff.old_content(path) for path in diff.old})
        self._old = diff.old
        added = diff.origins.keys() - diff.old.keys()
        self.files = {path: key for path, key in self.files.items() if path not in added}

    def mode(self, path: str) -> int:
        return self._old[path].mode if path in self._old else super().mode(path)


def merge_base(root: Path, ref: str) -> str:
    if ref == UNCOMMITTED:
        return _last_commit(root)
    _require_a_repository(root, ref)
    is_shallow = git.ask(root, "rev-parse", "--is-shallow-repository").output.strip() == "true"

    # CI services name the target as `refs/heads/x`, and check out only remote branches.
    branch = re.sub("^(refs/heads/|refs/remotes/origin/|origin/)", "", ref)
    remote = f"refs/remotes/origin/{branch}"
    commit = _commit(root, ref) or _commit(root, remote)
    if not commit:
        fetch = "git fetch --unshallow" if is_shallow else "git fetch"
        remedy = f"Correct `--since`, or run: {fetch} origin {branch}:{remote}"
        raise UsageError(f'git does not know "{ref}" in this clone', remedy)

    base = git.ask(root, "merge-base", commit, "HEAD")
    if base.code:
        remedy = "Name a ref of the same history."
        if is_shallow:
            remedy = "The clone is shallow; run: git fetch --unshallow"
        raise UsageError(f'"{ref}" and HEAD have no common ancestor in this clone', remedy)
    return base.output.strip()


@until_refresh
def diff_since(run: Run, ref: str) -> Diff:
    """The diff with the merge base of a ref. Files that are no part of the tree are left out."""
    tree, commit = run.tree, merge_base(run.root, ref)
    top = Path(git.ask(tree.root, "rev-parse", "--show-toplevel").output.rstrip("\n"))
    old: dict[str, OldFile] = {}
    origins: dict[str, str] = {}
    for before, after in _changes(top, commit):
        origin = tree.relative(before.repository / before.in_git) if before else ""
        if before and _belonged_to(tree, origin, before.repository / before.in_git):
            old[origin] = before
        if after and (path := tree.relative(after)) in tree.files:
            origins[path] = origin if origin in old else ""

    # git sees no rename until the new file is staged.
    gone = old.keys() - tree.files.keys() - set(origins.values())
    moved_from = {Path(path).name: path for path in sorted(gone)}
    for path in [path for path, origin in origins.items() if not origin]:
        origins[path] = path if path in old else moved_from.get(Path(path).name, "")
    return Diff(tree, old, origins)


def changed_lines(model: TargetModel, diff: Diff) -> dict[str, list[range]]:
    """The new and edited lines of each source."""
    found = {}
    for file in diff.origins.keys() & set(model.layout.sources):
        gaps = ((above.b + above.size, below.b) for above, below in pairwise(_compared(model, diff, file)))
        if ranges := [range(start + 1, end + 1) for start, end in gaps if start < end]:
            found[file] = ranges
    return found


def lines_now(model: TargetModel, diff: Diff, file: str) -> dict[int, int]:
    """For each line of an edited file that is unchanged, its number now by its number before."""
    blocks = _compared(model, diff, file)
    return {old + step: new + step for old, new, size in blocks for step in range(1, size + 1)}


def hashes_before(model: TargetModel, diff: Diff, files: Iterable[str]) -> dict[DeclarationKey, str]:
    """The hash that each declaration of these files had in the diff's commit, under its file's path now."""
    edited = (file for file in files if diff.origins.get(file))
    texts = {file: model.decoded(file, diff.old_content(diff.origins[file])) for file in edited}
    nodes = model.program.rewritten(texts).nodes if texts else ()
    return {(node.file, node.name): node.hash for node in nodes if node.file in texts}


def _compared(model: TargetModel, diff: Diff, file: str) -> list[Match]:
    """We compare lines ourselves: the engine says where they break, and an ending is no change."""
    origin = diff.origins[file]
    old = model.decoded(file, diff.old_content(origin) if origin else b"")
    return unchanged_blocks(_lines(old), _lines(model.text(file)))


def unchanged_blocks(old: Sequence[str], new: Sequence[str]) -> list[Match]:
    """The runs of lines that both texts have. The first and the last are at the ends, and may be empty.

    An insertion often fits in several places, as a new function may take the `}` of the one above
    it. It gets the place where it starts a paragraph, so that no neighbour counts as changed.
    """
    blocks = [Match(0, 0, 0), *SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()]
    for index in range(1, len(blocks)):
        above, below = blocks[index - 1], blocks[index]
        start, end = above.b + above.size, below.b
        if above.a + above.size == below.a and start < end:
            by = _best_shift(new, start, end, above.size, below.size)
            blocks[index - 1] = above._replace(size=above.size + by)
            blocks[index] = Match(below.a + by, below.b + by, below.size - by)
    return blocks


def _best_shift(lines: Sequence[str], start: int, end: int, room_above: int, room_below: int) -> int:
    """How far down to move an insertion: to a paragraph's start, the least indented, and then the lowest."""

    def fitness(by: int) -> tuple[bool, int, int]:
        at = start + by
        first = next((line for line in lines[at : end + by] if line.strip()), "")
        starts_a_paragraph = not (at and lines[at - 1].strip() and lines[at].strip())
        return starts_a_paragraph, len(first.lstrip()) - len(first), by

    up = takewhile(lambda by: lines[start + by] == lines[end + by], range(-1, -room_above - 1, -1))
    down = takewhile(lambda by: lines[start + by - 1] == lines[end + by - 1], range(1, room_below + 1))
    return max((0, *up, *down), key=fitness)


def _require_a_repository(root: Path, ref: str) -> None:
    if not ref:
        what = "`changed` needs a branch or commit to compare with"
        raise UsageError(what, "Add `--since main`, for example.")
    if not shutil.which("git"):
        what = "`changed` needs git, which was not found"
        raise UsageError(what, "Install it, or put it on PATH.")
    head = git.ask(root, "rev-parse", "--verify", "HEAD")
    if head.code:
        raise UsageError(
            f"`changed` needs a git repository with a commit in it, and git cannot read one in {root}",
            "Commit your code first, or run `verify`, which needs no git.",
            head.errors.splitlines()[:1],
        )


def _last_commit(root: Path) -> str:
    """HEAD. Before the first commit it is the empty tree, which git knows without storing it."""
    if not shutil.which("git") or git.ask(root, "rev-parse", "--show-toplevel").code:
        what = f"it takes git to tell what has changed, and git cannot read a repository in {root}"
        raise UsageError(what, "Install git, or run `git init`.")
    return _commit(root, "HEAD") or _empty_tree(root)


def _empty_tree(root: Path) -> str:
    return git.ask(root, "hash-object", "-t", "tree", "--stdin").output.strip()


def _commit(root: Path, name: str) -> str:
    options = ("--verify", "--quiet", "--end-of-options")
    return git.ask(root, "rev-parse", *options, f"{name}^{{commit}}").output.strip()


def _changes(top: Path, commit: str) -> Iterator[tuple[OldFile | None, Path | None]]:
    """Each changed file as it was, if it was there, and its place now, if it still is."""
    # The raw list also holds the files whose dates alone differ, as after a copy of the clone.
    counts = _fields(top, "diff", "--numstat", "--no-renames", "--no-ext-diff", "-z", commit, "--")
    differing = {line.split("\t", 2)[2] for line in counts}
    options = ("--raw", "--no-abbrev", "--find-renames", "--ignore-submodules=none", "--no-ext-diff", "-z")
    fields = iter(_fields(top, "diff", *options, commit, "--"))
    for head in fields:
        mode, mode_now, old_id, _, status = head.removeprefix(":").split()
        before = next(fields)
        after = next(fields) if status[0] in "RC" else before
        if mode_now == _MODE_OF_A_SUBMODULE:
            yield from _changes_in_a_submodule(top / after, old_id)
        elif status == "A" or (status == "T" and mode not in _MODES_OF_FILES):
            yield None, top / after
        elif mode in _MODES_OF_FILES and after in differing:
            yield OldFile(top, commit, before, int(mode, 8)), None if status == "D" else top / after
    for path in _fields(top, "ls-files", "--others", "--exclude-standard", "-z"):
        yield None, top / path


def _changes_in_a_submodule(top: Path, commit: str) -> Iterator[tuple[OldFile | None, Path | None]]:
    """All its files are new if it lacks the commit that it was at, or is new itself."""
    if (top / ".git").exists():
        yield from _changes(top, _commit(top, commit) or _empty_tree(top))


def _belonged_to(tree: Tree, path: str, place: Path) -> bool:
    """Whether a file of the commit would be in the tree. Our own files, which exist, are not."""
    return path in tree.files or (place.is_relative_to(tree.top) and not place.is_file())


def _fields(top: Path, *arguments: str) -> list[str]:
    answer = git.ask(top, *arguments)
    if answer.code:
        evidence = answer.errors.splitlines()[:3]
        raise UsageError("git could not list the changed files", "Fix the repository.", evidence)
    return answer.output.split("\0")[:-1]


def _lines(text: Text) -> list[str]:
    return [text.line(number) for number in range(1, text.line_count + 1)]
