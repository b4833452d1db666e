"""The lines that differ from the merge base with a git ref, uncommitted and untracked files included."""

import re
import shutil
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from mutaflow.core.target_model import TargetModel
from mutaflow.model.errors import UsageError
from mutaflow.system import git
from mutaflow.system.tree import Tree


def merge_base(root: Path, ref: str) -> str:
    if not ref:
        raise UsageError("`changed` needs a branch or commit to compare with", "Add `--since main`, for example.")
    if not shutil.which("git"):
        raise UsageError("`changed` needs git, which was not found", "Install it, or put it on PATH.")
    if (inside := git.ask(root, "rev-parse", "--verify", "HEAD")).code:
        raise UsageError(
            f"`changed` needs a git repository with a commit in it, and git cannot read one in {root}",
            "Commit your code first, or run `verify`, which needs no git.",
            inside.errors.splitlines()[:1],
        )
    shallow = git.ask(root, "rev-parse", "--is-shallow-repository").output.strip() == "true"
    branch = re.sub("^(refs/heads/|refs/remotes/origin/|origin/)", "", ref)
    # CI services name the target as `refs/heads/x`, and check out a detached head with remote branches only.
    commit = next(filter(None, (_commit(root, name) for name in (ref, f"refs/remotes/origin/{branch}"))), None)
    if not commit:
        fetch = f"git fetch {'--unshallow ' if shallow else ''}origin {branch}:refs/remotes/origin/{branch}"
        raise UsageError(f'git does not know "{ref}" in this clone', f"Correct `--since`, or run: {fetch}")
    if (base := git.ask(root, "merge-base", commit, "HEAD")).code:
        remedy = "The clone is shallow; run: git fetch --unshallow" if shallow else "Name a ref of the same history."
        raise UsageError(f'"{ref}" and HEAD have no common ancestor in this clone', remedy)
    return base.output.strip()


def changed_lines(target_model: TargetModel, base: str) -> dict[str, list[range]]:
    """Lines are compared here, not by git: the engine's line breaks decide, and a line ending is no change."""
    tree = target_model.tree
    top = Path(git.ask(tree.root, "rev-parse", "--show-toplevel").output.rstrip("\n"))
    before = dict(_changed_files(tree, top, base))
    found = {}
    for file in target_model.layout.sources:
        if file in before:
            old = git.content(top, base, before[file]) if before[file] else b""
            texts = target_model.engine.read(old), target_model.text(file)
            if ranges := _new_ranges(*([text.line(n + 1) for n in range(text.line_count)] for text in texts)):
                found[file] = ranges
    return found


def _commit(root: Path, name: str) -> str:
    return git.ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}").output.strip()


def _changed_files(tree: Tree, top: Path, base: str) -> Iterable[tuple[str, str]]:
    """Today's path as we name it, and the path in the base as git does; that is empty for a new file."""
    fields = iter(_fields(top, "diff", "--name-status", "--find-renames", "--no-ext-diff", "-z", base, "--"))
    deleted: list[str] = []
    added = _fields(top, "ls-files", "--others", "--exclude-standard", "-z")
    for status in fields:
        old = next(fields)
        new = next(fields) if status[0] in "RC" else old
        if status in ("A", "D"):
            (added if status == "A" else deleted).append(new)
        else:
            yield tree.relative(top / new), old
    # git sees no rename until the new file is staged.
    moved = {Path(path).name: path for path in deleted}
    yield from ((tree.relative(top / path), moved.get(Path(path).name, "")) for path in added)


def _fields(top: Path, *arguments: str) -> list[str]:
    answer = git.ask(top, *arguments)
    if answer.code:
        raise UsageError("git could not list the changed files", "Fix the repository.", answer.errors.splitlines()[:3])
    return answer.output.split("\0")[:-1]


def _new_ranges(old: Sequence[str], new: Sequence[str]) -> list[range]:
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [range(start + 1, end + 1) for kind, _, _, start, end in blocks if kind in ("insert", "replace")]
