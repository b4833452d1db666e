"""The lines that differ from the merge base with a git ref, uncommitted and untracked ones too."""

import re
import shutil
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from mutaflow.core.target_model import TargetModel
from mutaflow.model.errors import UsageError
from mutaflow.model.text import Text
from mutaflow.system import git
from mutaflow.system.tree import Tree


def merge_base(root: Path, ref: str) -> str:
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


def changed_lines(model: TargetModel, base: str) -> dict[str, list[range]]:
    """The new and edited lines of each source.

    We compare them ourselves: the engine decides where lines break, and a line ending is no change.
    """
    top = Path(git.ask(model.tree.root, "rev-parse", "--show-toplevel").output.rstrip("\n"))
    path_in_base = dict(_changed_files(model.tree, top, base))
    found = {}
    for file in model.layout.sources:
        if file in path_in_base:
            old = git.content(top, base, path_in_base[file]) if path_in_base[file] else b""
            if ranges := _new_ranges(_lines(model.engine.read(old)), _lines(model.text(file))):
                found[file] = ranges
    return found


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


def _commit(root: Path, name: str) -> str:
    options = ("--verify", "--quiet", "--end-of-options")
    return git.ask(root, "rev-parse", *options, f"{name}^{{commit}}").output.strip()


def _changed_files(tree: Tree, top: Path, base: str) -> Iterator[tuple[str, str]]:
    """Each file's path as we name it, and its path in the base, which is empty for a new file."""
    options = ("--name-status", "--find-renames", "--no-ext-diff", "-z")
    fields = iter(_fields(top, "diff", *options, base, "--"))
    deleted: list[str] = []
    added = _fields(top, "ls-files", "--others", "--exclude-standard", "-z")
    for status in fields:
        old = next(fields)
        new = next(fields) if status[0] in "RC" else old
        if status == "A":
            added.append(new)
        elif status == "D":
            deleted.append(old)
        else:
            yield tree.relative(top / new), old

    # git sees no rename until the new file is staged.
    moved_from = {Path(path).name: path for path in deleted}
    for path in added:
        yield tree.relative(top / path), moved_from.get(Path(path).name, "")


def _fields(top: Path, *arguments: str) -> list[str]:
    answer = git.ask(top, *arguments)
    if answer.code:
        evidence = answer.errors.splitlines()[:3]
        raise UsageError("git could not list the changed files", "Fix the repository.", evidence)
    return answer.output.split("\0")[:-1]


def _lines(text: Text) -> list[str]:
    return [text.line(number) for number in range(1, text.line_count + 1)]


def _new_ranges(old: Sequence[str], new: Sequence[str]) -> list[range]:
    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    new_parts = ((start, end) for kind, _, _, start, end in edits if kind in ("insert", "replace"))
    return [range(start + 1, end + 1) for start, end in new_parts]
