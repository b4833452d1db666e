"""How the last run ended, and what its pull request changes about its own gate.

This is read from the run's files and from git alone. It must work with a broken pipeline.yaml, and
it runs none of the user's code.
"""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path

from mutaflow.core import baseline
from mutaflow.core.baseline import Baseline, BaselineEntry
from mutaflow.core.changed_lines import merge_base
from mutaflow.core.recognition import not_renamed
from mutaflow.model.errors import Exit, UsageError
from mutaflow.reports import findings, last_run
from mutaflow.reports.findings import Finding, Findings
from mutaflow.reports.last_run import Effort, LastRun, effort
from mutaflow.system import git, services
from mutaflow.system.run import BASELINE

_NO_RECORD = LastRun(
    "",
    Exit.RUN_FAILED,
    error="mutaflow left no record of a run: it was not started, or was killed. Read the steps above.",
)


class RunEnding(StrEnum):
    """How a run ended. The values are those of the output variable `result`."""

    PASSED = "passed"
    FAILED = "failed"
    UNGATED = "ungated"
    ERROR = "error"
    REFUSED = "refused"


@dataclass(frozen=True)
class PullRequestChanges:
    files: frozenset[str] = frozenset()
    """The changed files, by their paths from the top of the repository."""
    added: Sequence[BaselineEntry] = ()
    """The survivors that the pull request adds to the baseline."""
    unknown: str = ""
    """Why the baselines could not be compared, if they could not."""


@dataclass(frozen=True)
class RunOutcome:
    run: LastRun
    findings: Findings | None
    """The run's scores and survivors. They are None unless it ended with a result."""
    effort: Effort
    changes: PullRequestChanges | None
    """The pull request's changes, or None if there is no pull request."""
    folder: str
    """The folder of pipeline.yaml, from the top of the repository."""

    @property
    def ending(self) -> RunEnding:
        match self.run.exit_code:
            case Exit.OK if self.findings and self.findings.gate:
                return RunEnding.PASSED
            case Exit.OK:
                return RunEnding.UNGATED
            case Exit.GATE_FAILED:
                return RunEnding.FAILED
            case Exit.UNTRUSTED:
                return RunEnding.REFUSED
        return RunEnding.ERROR

    @property
    def new(self) -> list[Finding]:
        """The new survivors, most useful first. Those in changed files come before all others."""
        if not self.findings or not self.findings.tells_what_is_new:
            return []
        changed = self.changes.files if self.changes else frozenset()
        return sorted(self.findings.new, key=lambda finding: self.path(finding.file) not in changed)

    @property
    def new_count(self) -> int | None:
        """How many survivors are new, which may be more than `new` lists. None is "not known"."""
        if not self.findings or not self.findings.tells_what_is_new:
            return None
        return len(self.findings.new_ids)

    @property
    def is_partial(self) -> bool:
        return bool(self.findings and self.findings.partial)

    def path(self, file: str) -> str:
        """A file's path from the top of the repository, which is how the services name it."""
        return posixpath.normpath(posixpath.join(self.folder, file))


def read(root: Path, base: str = "") -> RunOutcome:
    """The outcome of the last run. `base` is a git ref that stands for a pull request's target."""
    run = _last_run(root)
    has_a_result = run.has_findings and run.exit_code in (Exit.OK, Exit.GATE_FAILED)
    return RunOutcome(
        run=run,
        findings=findings.load(root) if has_a_result else None,
        effort=effort(root, run.tested, run.reused),
        changes=_changes(root, base),
        folder=git.output_of(root, "rev-parse", "--show-prefix").removesuffix("/"),
    )


def first_on_each_line(survivors: Iterable[Finding]) -> list[Finding]:
    first: dict[tuple[str, int], Finding] = {}
    for finding in survivors:
        first.setdefault(finding.spot, finding)
    return list(first.values())


def _last_run(root: Path) -> LastRun:
    """This build's last run. An agent that is not cleaned may still hold an earlier build's."""
    run = last_run.read(root) or _NO_RECORD
    is_of_another_build = run.build and services.build() not in ("", run.build)
    return _NO_RECORD if is_of_another_build else run


# What the pull request changes


def _changes(root: Path, ref: str) -> PullRequestChanges | None:
    """The changes since `ref`, or else since the pull request's target. None with neither."""
    service = services.current()
    target = ref or (os.environ.get(service.TARGET, "") if service else "")
    if not target:
        return None
    merged_into = _target_of_merge(root, service) if service and not ref else ""
    try:
        base = merged_into or merge_base(root, target)
    except UsageError:
        why = f"this clone has no commit in common with {target}"
        return PullRequestChanges(unknown=f"{why}. Check out with a depth of 2 or more")

    diff = git.ask(root, "diff", "--name-only", "--no-relative", "--no-renames", "-z", base, "--")
    files = frozenset(diff.output.split("\0")[:-1])
    try:
        text = git.content(root, base, f"./{BASELINE}").decode("utf-8-sig", "replace")
        current = baseline.load(root)
        previous = baseline.parse(text) if text else Baseline()
    except UsageError as error:
        return PullRequestChanges(files, unknown=f"one of the two cannot be read: {error.what}")
    return PullRequestChanges(files, added(previous, current or Baseline()))


def _target_of_merge(root: Path, service: services.Service) -> str:
    """The target's commit, if the service has checked out its own merge of the pull request."""
    commits = git.output_of(root, "rev-parse", "HEAD", "HEAD^1", "HEAD^2")
    if not commits or not fnmatchcase(os.environ.get(service.REF, ""), "refs/pull/*/merge"):
        return ""
    head, target, _ = commits.split()
    return target if os.environ.get(service.COMMIT, head) == head else ""


def added(previous: Baseline, current: Baseline) -> list[BaselineEntry]:
    """The entries that a baseline has gained.

    As at the gate, each entry stands for one mutant. So one that followed its code through a move
    or a refactoring is not added, and a copy is.
    """
    left = _unmatched(previous.entries, current.entries, _file_and_id)
    arrived = _unmatched(current.entries, previous.entries, _file_and_id)
    without_marks = [entry for entry in left if not entry.mark]
    arrived = _unmatched(arrived, without_marks, lambda entry: entry.id)
    return not_renamed(arrived, previous, current)


def _file_and_id(entry: BaselineEntry) -> Hashable:
    return entry.file, entry.id


def _unmatched(
    entries: Sequence[BaselineEntry],
    others: Sequence[BaselineEntry],
    key: Callable[[BaselineEntry], Hashable],
) -> list[BaselineEntry]:
    """The entries that are left over once each of the `others` has taken one with its key."""
    available = Counter(map(key, others))
    unmatched = []
    for entry in entries:
        available[key(entry)] -= 1
        if available[key(entry)] < 0:
            unmatched.append(entry)
    return unmatched
