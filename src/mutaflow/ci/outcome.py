"""How the last run ended, from its files alone: this must work with a broken pipeline.yaml, and run no user's code."""

import os
import posixpath
import shutil
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mutaflow.ci.changes import Changes, changes
from mutaflow.model.errors import Exit
from mutaflow.reports import findings, last_run
from mutaflow.reports.findings import Finding, Findings
from mutaflow.reports.last_run import Effort, LastRun, effort
from mutaflow.system import git, services


class Ending(StrEnum):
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
class Outcome:
    run: LastRun
    findings: Findings | None
    """None unless there is a result to stand behind."""
    effort: Effort
    changes: Changes | None
    """None outside a pull request."""
    folder: str
    """That of pipeline.yaml, from the top of the repository."""

    @property
    def ending(self) -> Ending:
        if self.run.exit_code == Exit.OK:
            return Ending.PASSED if self.findings and self.findings.gate else Ending.UNGATED
        others: dict[int, Ending] = {Exit.GATE_FAILED: Ending.FAILED, Exit.UNTRUSTED: Ending.REFUSED}
        return others.get(self.run.exit_code, Ending.ERROR)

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


def read(root: Path, base: str = "") -> Outcome:
    run = _last_run(root)
    found = findings.load(root) if run.has_findings and run.exit_code in (Exit.OK, Exit.GATE_FAILED) else None
    return Outcome(run, found, effort(root, run.tested, run.reused), changes(root, base), _folder(root))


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
