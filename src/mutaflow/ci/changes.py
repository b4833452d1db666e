"""What a pull request changes about its own gate."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from mutaflow.core import baseline
from mutaflow.core.baseline import BaselineEntry
from mutaflow.core.changed_lines import merge_base
from mutaflow.model.errors import UsageError
from mutaflow.system import git, services
from mutaflow.system.run import BASELINE


@dataclass(frozen=True)
class Changes:
    files: frozenset[str] = frozenset()
    """From the top of the repository."""
    added: Sequence[BaselineEntry] = ()
    """The survivors that it adds to the baseline."""
    unknown: str = ""
    """Why that cannot be told."""


def changes(root: Path, ref: str = "") -> Changes | None:
    """None if there is neither a pull request nor a `ref` to compare with."""
    service = services.current()
    target = ref or (os.environ.get(service.TARGET, "") if service else "")
    if not target:
        return None
    try:
        base = (service and not ref and _first_parent(root, service)) or merge_base(root, target)
    except UsageError:
        return Changes(unknown=f"this clone has no commit in common with {target}. Check out with a depth of 2 or more")
    listed = git.ask(root, "diff", "--name-only", "--no-relative", "--no-renames", "-z", base, "--").output
    files = frozenset(listed.split("\0")[:-1])
    try:
        before, now = git.content(root, base, f"./{BASELINE}").decode("utf-8-sig", "replace"), baseline.load(root)
        return Changes(files, added(baseline.parse(before).entries if before else (), now.entries if now else ()))
    except UsageError as error:
        return Changes(files, unknown=f"one of the two cannot be read: {error.what}")


def added(before: Sequence[BaselineEntry], now: Sequence[BaselineEntry]) -> list[BaselineEntry]:
    """As at the gate, each entry stands for one mutant: one that moved to another file is not added, and a copy is."""
    before, now = _unmatched(before, now, _in_place), _unmatched(now, before, _in_place)
    return _unmatched(now, before, lambda entry: entry.id)


def _in_place(entry: BaselineEntry) -> Hashable:
    return entry.file, entry.id


def _unmatched(
    entries: Sequence[BaselineEntry], others: Sequence[BaselineEntry], key: Callable[[BaselineEntry], Hashable]
) -> list[BaselineEntry]:
    free, left = Counter(map(key, others)), []
    for entry in entries:
        free[key(entry)] -= 1
        if free[key(entry)] < 0:
            left.append(entry)
    return left


def _first_parent(root: Path, service: services.Service) -> str:
    """The target, if what is checked out is the service's own merge of the pull request into it."""
    answer = git.ask(root, "rev-parse", "HEAD", "HEAD^1", "HEAD^2")
    if answer.code or not fnmatchcase(os.environ.get(service.REF, ""), "refs/pull/*/merge"):
        return ""
    head, target, _ = answer.output.split()
    return target if os.environ.get(service.COMMIT, head) == head else ""
