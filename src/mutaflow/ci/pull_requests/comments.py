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
from mutaflow.ci.outcome import RunOutcome, first_on_each_line
from mutaflow.ci.pull_requests.protocol import ACTIVE, CLOSED, FIXED, PullRequest, Thread, ThreadPlace
from mutaflow.ci.rest import RequestRejected
from mutaflow.model.text import Text, counted
from mutaflow.reports.findings import Finding, Findings
from mutaflow.system import git
from mutaflow.system.console import show
from mutaflow.system.printable import one_line

_CLOSING_NOTES = {
    FIXED: "**This mutant no longer survives:** a test kills it, or its code has changed.\n\n---\n\n",
    CLOSED: "**This mutant is now accepted in the baseline.**\n\n---\n\n",
}
"""What we put before a thread's text for each status. It shows later that no person closed it."""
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
    _may_not_resolve: bool = False

    def perform(self) -> None:
        if self.pull_request.has_newer_commit():
            newer = "The pull request has a newer commit than this build's."
            show(f"{newer} Its own build will comment.")
            return

        threads = self._own_threads()
        summary_thread = threads.pop(_SUMMARY, None)
        findings = self.outcome.findings
        if findings and findings.tells_what_is_new:
            self._update_threads(threads, findings)
            self._open_threads(threads, findings)
        self._write_summary(summary_thread)
        self._show_ending()

        counts = self._counts.items()
        done = ", ".join(f"{counted(number, 'thread')} {what}" for what, number in counts if number)
        show(f"Commented on the pull request: {done or 'no thread changed'}.", **self._counts)
        if self._may_not_resolve:
            show("This token may not resolve or reopen threads. On GitHub, that takes `contents: write`.")

    def _own_threads(self) -> dict[str, Thread]:
        """This folder's threads. Several pipelines may comment on one pull request."""
        prefix = self._key("")
        threads = self.pull_request.threads().items()
        return {key[len(prefix) :]: thread for key, thread in threads if key.startswith(prefix)}

    def _update_threads(self, threads: _Threads, findings: Findings) -> None:
        if judged := set(map(self.outcome.path, findings.only_files)):
            threads = {survivor: thread for survivor, thread in threads.items() if thread.path in judged}
        for update in _updates(threads, self.outcome.new, findings):
            thread, status = threads[update.survivor], update.status
            with self._going_on_if_rejected():
                if status and not self.pull_request.set_thread_status(thread, status):
                    status, self._may_not_resolve = None, True
                # The text goes last, as it is our record of having set the status.
                is_reworded = self._reword(update.survivor, thread, update.text)
                what = {None: "updated", ACTIVE: "reopened"}.get(status, "closed")
                self._counts[what] += is_reworded or bool(status)

    def _open_threads(self, threads: _Threads, findings: Findings) -> None:
        pull_request, path = self.pull_request, self.outcome.path
        new = [finding for finding in self.outcome.new if pull_request.takes_threads_on(path(finding.file))]
        for finding in _needing_a_thread(threads, new, findings, self.most_threads):
            place = _place(self.root, finding, path(finding.file), pull_request.source_commit)
            with self._going_on_if_rejected():
                pull_request.open_thread(self._key(finding.id), _text_of(finding, new), place)
                self._counts["opened"] += 1

    def _write_summary(self, thread: Thread | None) -> None:
        link = f"[The run and its reports](<{self.pull_request.build_url}>)"
        text = f"{summary.summary(self.outcome)}\n{link}"
        with self._going_on_if_rejected():
            if thread and thread.opening:
                self._reword(_SUMMARY, thread, text)
            else:
                self.pull_request.open_thread(self._key(_SUMMARY), text, None)

    def _reword(self, name: str, thread: Thread, text: str) -> bool:
        """Sets a thread's text, and returns whether it was another."""
        if differs := thread.text.strip() != text.strip():
            self.pull_request.set_text(self._key(name), thread, text)
        return differs

    def _show_ending(self) -> None:
        name = one_line("-".join(filter(None, ["gate", *self.outcome.folder.split("/")])))
        with self._going_on_if_rejected():
            self.pull_request.show_ending(name, self.outcome.ending, summary.one_line(self.outcome))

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
    survivor: str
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
        closed_as, body = _without_closing_note(thread.text)
        is_as_we_left_it = thread.has_status(closed_as or ACTIVE) and not thread.has_reply
        if survivor in still_new:
            status = ACTIVE
            text = _text_of(listed[survivor], new) if survivor in listed else body
        else:
            status = CLOSED if survivor in accepted else FIXED
            text = _CLOSING_NOTES[status] + body
        sets_status = is_as_we_left_it and not thread.has_status(status)
        updates.append(_ThreadUpdate(survivor, text, status if sets_status else None))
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


def _place(root: Path, finding: Finding, in_repository: str, source_commit: str) -> ThreadPlace:
    """A survivor's place in the source branch's own file, which is what a reviewer sees.

    The build ran on a merge with the target branch. If the line came from that branch alone, the
    thread is on the whole file.
    """
    path, (start, end) = root / finding.file, finding.location
    merged = _lines(path.read_bytes()) if path.is_file() else []
    source = []
    if source_commit.isalnum():
        source = _lines(git.content(root, source_commit, f"./{finding.file}"))
    differs = merged and source and merged != source
    line = _line_in_source(start.line, merged, source) if differs else start.line
    if line is None:
        return ThreadPlace(in_repository)

    width = len(Text(merged[start.line - 1])) if start.line <= len(merged) else start.column
    last = end.column if end.line == start.line else max(start.column, width + 1)
    return ThreadPlace(in_repository, line, (start.column, last))


def _lines(data: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in data.splitlines()]


def _line_in_source(line: int, merged: list[str], source: list[str]) -> int | None:
    for in_merged, in_source, length in SequenceMatcher(None, merged, source).get_matching_blocks():
        if in_merged < line <= in_merged + length:
            return line - in_merged + in_source
    return None
