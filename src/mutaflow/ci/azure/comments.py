"""`comment`: brings a pull request's threads, summary and status into line with the last run.

A new survivor gets a thread on its line. The thread is closed once the survivor is killed or
accepted, and reopened if it returns. A thread's text is always ours, but its status is ours only
until a person replies or changes it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from mutaflow.ci import summary
from mutaflow.ci.azure.client import PullRequest, RequestRejected, Thread
from mutaflow.ci.outcome import RunEnding, RunOutcome, first_on_each_line
from mutaflow.model.text import Text, counted
from mutaflow.reports.findings import Finding, Findings
from mutaflow.system import git
from mutaflow.system.console import show
from mutaflow.system.printable import one_line

_ACTIVE, _FIXED, _CLOSED = "active", "fixed", "closed"
_CLOSING_NOTES = {
    _FIXED: "**This mutant no longer survives:** a test kills it, or its code has changed.\n\n---\n\n",
    _CLOSED: "**This mutant is now accepted in the baseline.**\n\n---\n\n",
}
"""What we put before a thread's text for each status. It shows later that no person closed it."""
_STATES = {
    RunEnding.PASSED: "succeeded",
    RunEnding.FAILED: "failed",
    RunEnding.UNGATED: "notApplicable",
}
_SUMMARY = "summary"

_Threads = Mapping[str, Thread]
"""Our threads, by the ids of their survivors."""


@dataclass
class Commenter:
    root: Path
    outcome: RunOutcome
    pull_request: PullRequest
    most_threads: int
    rejected: list[RequestRejected] = field(default_factory=list)
    """The requests that the service rejected. The others were sent all the same."""
    _counts: Counter[str] = field(default_factory=Counter)
    """How many threads were opened, updated, reopened and closed."""

    def perform(self) -> None:
        iterations = self.pull_request.iterations()
        commit = self.pull_request.source_commit
        built = [push for push in iterations if push.source_ref_commit.commit_id == commit]
        if built and built[-1].id != iterations[-1].id:
            newer = "The pull request has a newer commit than this build's."
            show(f"{newer} Its own build will comment.")
            return
        iteration = iterations[-1].id if iterations else None

        threads = self._own_threads()
        summary_thread = threads.pop(_SUMMARY, None)
        findings = self.outcome.findings
        if findings and findings.tells_what_is_new:
            self._update_threads(threads, findings)
            self._open_threads(threads, findings, iteration)
        self._write_summary(summary_thread)
        self._set_status(iteration)

        counts = self._counts.items()
        done = ", ".join(f"{counted(number, 'thread')} {what}" for what, number in counts if number)
        show(f"Commented on the pull request: {done or 'no thread changed'}.", **self._counts)

    def _own_threads(self) -> dict[str, Thread]:
        """This folder's threads. Several pipelines may comment on one pull request."""
        prefix = self._key("")
        threads = self.pull_request.threads().items()
        return {key[len(prefix) :]: thread for key, thread in threads if key.startswith(prefix)}

    def _update_threads(self, threads: _Threads, findings: Findings) -> None:
        if judged := {f"/{self.outcome.path(file)}" for file in findings.only_files}:
            threads = {survivor: thread for survivor, thread in threads.items() if thread.path in judged}
        for update in _updates(threads, self.outcome.new, findings):
            what = {None: "updated", _ACTIVE: "reopened"}.get(update.status, "closed")
            with self._going_on_if_rejected():
                has_changed = self.pull_request.update(update.thread, update.text, update.status)
                self._counts[what] += has_changed

    def _open_threads(self, threads: _Threads, findings: Findings, iteration: int | None) -> None:
        new = self.outcome.new
        wanted = _needing_a_thread(threads, new, findings, self.most_threads)
        tracking_ids = self.pull_request.tracking_ids(iteration) if wanted and iteration else {}
        for finding in wanted:
            path = f"/{self.outcome.path(finding.file)}"
            position = _position(self.root, finding, self.pull_request.source_commit)
            fields = {"status": _ACTIVE, "threadContext": {"filePath": path, **position}}
            if path in tracking_ids:  # a file that is not changed has no id
                fields["pullRequestThreadContext"] = {
                    "changeTrackingId": tracking_ids[path],
                    "iterationContext": {  # equal iterations mean the whole pull request
                        "firstComparingIteration": iteration,
                        "secondComparingIteration": iteration,
                    },
                }
            with self._going_on_if_rejected():
                self.pull_request.open_thread(self._key(finding.id), _text_of(finding, new), fields)
                self._counts["opened"] += 1

    def _write_summary(self, thread: Thread | None) -> None:
        """Writes the summary thread. It has no status, so no policy waits for it to be resolved."""
        link = f"[The run and its reports](<{self.pull_request.build_url}>)"
        text = f"{summary.summary(self.outcome)}\n{link}"
        with self._going_on_if_rejected():
            if thread and thread.opening:
                self.pull_request.update(thread, text)
            else:
                self.pull_request.open_thread(self._key(_SUMMARY), text, {})

    def _set_status(self, iteration: int | None) -> None:
        name = one_line("-".join(filter(None, ["gate", *self.outcome.folder.split("/")])))
        state = _STATES.get(self.outcome.ending, "error")
        with self._going_on_if_rejected():
            self.pull_request.set_status(name, state, summary.one_line(self.outcome), iteration)

    def _key(self, name: str) -> str:
        return f"/{self.outcome.folder}//{name}"

    @contextmanager
    def _going_on_if_rejected(self) -> Iterator[None]:
        try:
            yield
        except RequestRejected as error:
            self.rejected.append(error)


# Which threads to open, reword, close and reopen


@dataclass(frozen=True)
class _ThreadUpdate:
    thread: Thread
    text: str
    status: str | None
    """The status to set, or None to leave it."""


def _needing_a_thread(
    threads: _Threads,
    new: Sequence[Finding],
    findings: Findings,
    most_threads: int,
) -> list[Finding]:
    """The new survivors to open a thread for, at most one on a line.

    A thread that a person resolved or deleted still holds its line, and counts towards the limit.
    """
    taken = {finding.spot for finding in new if finding.id in threads}
    room = max(0, most_threads - len(threads.keys() & findings.new_ids))
    return [finding for finding in first_on_each_line(new) if finding.spot not in taken][:room]


def _updates(threads: _Threads, new: Sequence[Finding], findings: Findings) -> list[_ThreadUpdate]:
    """The text and the status that each thread should have now."""
    listed = {finding.id: finding for finding in new}
    still_new, accepted = set(findings.new_ids), set(findings.accepted_ids)
    updates = []
    for survivor, thread in threads.items():
        if not thread.opening:
            continue
        closed_as, body = _without_closing_note(thread.opening.content or "")
        is_as_we_left_it = thread.status == (closed_as or _ACTIVE) and not thread.has_reply
        if survivor in still_new:
            status = _ACTIVE
            text = _text_of(listed[survivor], new) if survivor in listed else body
        else:
            status = _CLOSED if survivor in accepted else _FIXED
            text = _CLOSING_NOTES[status] + body
        sets_status = is_as_we_left_it and thread.status != status
        updates.append(_ThreadUpdate(thread, text, status if sets_status else None))
    return updates


def _text_of(finding: Finding, new: Sequence[Finding]) -> str:
    where, mutator = summary.inside(finding.name), summary.code(finding.mutator)
    paragraphs = [f"**New survivor**{where}, by {mutator}:", summary.survivor(finding)]
    if others := sum(other.spot == finding.spot for other in new) - 1:
        paragraphs.append(f"This line has {counted(others, 'more new survivor')}.")
    paragraphs.append(
        f"Add a test, and try it with `mutaflow check {finding.id}`. "
        f'If the change makes no difference, run `mutaflow accept {finding.id} --reason "..."`.'
    )
    return "\n\n".join(paragraphs)


def _without_closing_note(text: str) -> tuple[str | None, str]:
    """The status that we closed a thread with, if we did, and the rest of its text."""
    for status, note in _CLOSING_NOTES.items():
        if text.startswith(note):
            return status, text.removeprefix(note)
    return None, text


# Where a thread goes


def _position(root: Path, finding: Finding, source_commit: str) -> dict[str, object]:
    """A survivor's position in the source branch's own file, which is what a reviewer sees.

    The build ran on a merge with the target branch. If the line came from that branch alone, the
    position is empty, and the thread is on the whole file.
    """
    path, (start, end) = root / finding.file, finding.location
    merged = _lines(path.read_bytes()) if path.is_file() else []
    source = []
    if source_commit.isalnum():
        source = _lines(git.content(root, source_commit, f"./{finding.file}"))
    differs = merged and source and merged != source
    line = _line_in_source(start.line, merged, source) if differs else start.line
    if line is None:
        return {}

    # The spec says that offsets start at 0, and its examples start at 1. Only 1 is valid for both.
    width = len(Text(merged[start.line - 1])) if start.line <= len(merged) else start.column
    last = end.column if end.line == start.line else max(start.column, width + 1)
    return {
        "rightFileStart": {"line": line, "offset": start.column},
        "rightFileEnd": {"line": line, "offset": last},
    }


def _lines(data: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in data.splitlines()]


def _line_in_source(line: int, merged: list[str], source: list[str]) -> int | None:
    for in_merged, in_source, length in SequenceMatcher(None, merged, source).get_matching_blocks():
        if in_merged < line <= in_merged + length:
            return line - in_merged + in_source
    return None
