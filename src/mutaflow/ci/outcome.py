"""How the last run ended, from its files alone: this must work with a broken pipeline.yaml, and run no user's code."""

import os
import posixpath
import shutil
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path

from mutaflow.core import baseline
from mutaflow.core.baseline import BaselineEntry
from mutaflow.core.changed_lines import merge_base
from mutaflow.model.errors import Exit, UsageError
from mutaflow.reports import findings, last_run
from mutaflow.reports.findings import Finding, Findings
from mutaflow.reports.last_run import Effort, LastRun, effort
from mutaflow.system import git, services
from mutaflow.system.run import BASELINE

# What a pull request changes about its own gate.


@dataclass(frozen=True)
class PullRequestChanges:
    files: frozenset[str] = frozenset()
    """From the top of the repository."""
    added: Sequence[BaselineEntry] = ()
    """The survivors that it adds to the baseline."""
    unknown: str = ""
    """Why that cannot be told."""


def changes(root: Path, ref: str = "") -> PullRequestChanges | None:
    """None if there is neither a pull request nor a `ref` to compare with."""
    service = services.current()
    target = ref or (os.environ.get(service.TARGET, "") if service else "")
    if not target:
        return None
    try:
        base = (service and not ref and _first_parent(root, service)) or merge_base(root, target)
    except UsageError:
        return PullRequestChanges(
            unknown=f"this clone has no commit in common with {target}. Check out with a depth of 2 or more"
        )
    listed = git.ask(root, "diff", "--name-only", "--no-relative", "--no-renames", "-z", base, "--").output
    files = frozenset(listed.split("\0")[:-1])
    try:
        before, now = git.content(root, base, f"./{BASELINE}").decode("utf-8-sig", "replace"), baseline.load(root)
        return PullRequestChanges(
            files, added(baseline.parse(before).entries if before else (), now.entries if now else ())
        )
    except UsageError as error:
        return PullRequestChanges(files, unknown=f"one of the two cannot be read: {error.what}")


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


class RunEnding(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNGATED = "ungated"
    ERROR = "error"
    REFUSED = "refused"


_NO_RECORD = LastRun(
    "",
    Exit.RUN_FAILED,
    error="mutaflow left no record of a run: it was not started, or was killed. Read the steps above.",
)


@dataclass(frozen=True)
class RunOutcome:
    run: LastRun
    findings: Findings | None
    """None unless there is a result to stand behind."""
    effort: Effort
    changes: PullRequestChanges | None
    """None outside a pull request."""
    folder: str
    """That of pipeline.yaml, from the top of the repository."""

    @property
    def ending(self) -> RunEnding:
        if self.run.exit_code == Exit.OK:
            return RunEnding.PASSED if self.findings and self.findings.gate else RunEnding.UNGATED
        others: dict[int, RunEnding] = {Exit.GATE_FAILED: RunEnding.FAILED, Exit.UNTRUSTED: RunEnding.REFUSED}
        return others.get(self.run.exit_code, RunEnding.ERROR)

    @property
    def new(self) -> list[Finding]:
        """The most useful first, and before all those in files that the pull request changes, as its diff has them."""
        if not self.findings or not self.findings.has_baseline:
            return []
        changed = self.changes.files if self.changes else frozenset()
        return sorted(self.findings.new, key=lambda each: self.path(each.file) not in changed)

    @property
    def new_count(self) -> int | None:
        return len(self.findings.new_ids) if self.findings and self.findings.has_baseline else None

    def path(self, file: str) -> str:
        """From the top of the repository, as the services name files."""
        return posixpath.normpath(posixpath.join(self.folder, file))


def read(root: Path, base: str = "") -> RunOutcome:
    run = _last_run(root)
    found = findings.load(root) if run.has_findings and run.exit_code in (Exit.OK, Exit.GATE_FAILED) else None
    return RunOutcome(run, found, effort(root, run.tested, run.reused), changes(root, base), _folder(root))


def one_a_line(found: list[Finding]) -> list[Finding]:
    first: dict[tuple[str, int], Finding] = {}
    for each in found:
        first.setdefault(each.spot, each)
    return list(first.values())


def _last_run(root: Path) -> LastRun:
    """An agent that is not cleaned may still hold the record of an earlier build."""
    run = last_run.read(root) or _NO_RECORD
    return _NO_RECORD if run.build and services.build() not in ("", run.build) else run


def _folder(root: Path) -> str:
    return git.ask(root, "rev-parse", "--show-prefix").output.strip(f"/{os.linesep}") if shutil.which("git") else ""
