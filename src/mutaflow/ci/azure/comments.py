"""Where a thread goes. The build ran on a merge with the target, and a reviewer sees the source branch's own files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from mutaflow.ci import summary
from mutaflow.ci.azure.client import PullRequest, RequestRejected, Thread
from mutaflow.ci.outcome import RunEnding, RunOutcome, one_a_line
from mutaflow.ci.summary import code
from mutaflow.model.text import Text, counted
from mutaflow.reports.findings import Finding, Findings
from mutaflow.system import git
from mutaflow.system.console import show
from mutaflow.system.printable import one_line


def position(root: Path, finding: Finding, source_commit: str) -> dict[str, object]:
    """Empty, for a thread on the whole file, if the line came from the target branch alone."""
    path, (start, end) = root / finding.file, finding.location
    merged = _lines(path.read_bytes()) if path.is_file() else []
    source = _lines(git.content(root, source_commit, f"./{finding.file}")) if source_commit.isalnum() else []
    line = _same_line(start.line, merged, source) if merged and source and merged != source else start.line
    if line is None:
        return {}
    width = len(Text(merged[start.line - 1])) if start.line <= len(merged) else start.column
    # The spec says that offsets start at 0, and its examples start at 1. Only 1 is valid either way.
    last = end.column if end.line == start.line else max(start.column, width + 1)
    return {"rightFileStart": {"line": line, "offset": start.column}, "rightFileEnd": {"line": line, "offset": last}}


def _lines(data: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in data.splitlines()]


def _same_line(line: int, merged: list[str], source: list[str]) -> int | None:
    for here, there, length in SequenceMatcher(None, merged, source).get_matching_blocks():
        if here < line <= here + length:
            return line - here + there
    return None


# Which threads to open, reword, close and reopen. Their text is ours; their status, only until a person steps in.


ACTIVE = "active"
_FAREWELLS = {
    "fixed": "**This mutant no longer survives:** a test kills it, or its code has changed.\n\n---\n\n",
    "closed": "**This mutant is now accepted in the baseline.**\n\n---\n\n",
}
"""By the status that we close a thread with. One of them before its text tells that we, and no person, closed it."""


@dataclass(frozen=True)
class Update:
    thread: Thread
    text: str
    status: str | None


def to_open(threads: Mapping[str, Thread], new: Sequence[Finding], found: Findings, cap: int) -> list[Finding]:
    """`threads` is by survivor. One that a person resolved or deleted still holds its line, and counts to the cap."""
    taken = {each.spot for each in new if each.id in threads}
    room = cap - len(threads.keys() & found.new_ids)
    return [each for each in one_a_line(list(new)) if each.spot not in taken][: max(0, room)]


def updates(threads: Mapping[str, Thread], new: Sequence[Finding], found: Findings) -> list[Update]:
    told, still_new, accepted = {each.id: each for each in new}, set(found.new_ids), set(found.accepted_ids)
    wanted = []
    for survivor, thread in threads.items():
        if not thread.opening:
            continue
        closed_as, body = _without_farewell(thread.opening.content or "")
        if survivor in still_new:
            reopen = closed_as == thread.status and not thread.has_reply
            text = text_of(told[survivor], new) if survivor in told else body
            wanted.append(Update(thread, text, ACTIVE if reopen else None))
        else:
            status = "closed" if survivor in accepted else "fixed"
            is_as_we_left_it = thread.status == (closed_as or ACTIVE) and not thread.has_reply
            close = is_as_we_left_it and thread.status != status
            wanted.append(Update(thread, _FAREWELLS[status] + body, status if close else None))
    return wanted


def text_of(finding: Finding, new: Sequence[Finding]) -> str:
    others = sum(each.spot == finding.spot for each in new) - 1
    return "\n\n".join(
        [
            f"**New survivor**{summary.inside(finding.declaration)}, by {code(finding.mutator)}:",
            summary.survivor(finding),
            *([f"This line has {counted(others, 'more new survivor')}."] if others else []),
            f"Add a test, and try it with `mutaflow check {finding.id}`. If the change makes no difference, "
            f'run `mutaflow accept {finding.id} --reason "..."`.',
        ]
    )


def _without_farewell(text: str) -> tuple[str | None, str]:
    for status, farewell in _FAREWELLS.items():
        if text.startswith(farewell):
            return status, text.removeprefix(farewell)
    return None, text


# Brings a pull request's threads, summary and status into line with the last run.


_STATES = {RunEnding.PASSED: "succeeded", RunEnding.FAILED: "failed", RunEnding.UNGATED: "notApplicable"}
_SUMMARY = "summary"


@dataclass
class Commenter:
    root: Path
    outcome: RunOutcome
    pull_request: PullRequest
    cap: int
    rejected: list[RequestRejected] = field(default_factory=list)
    _done: Counter[str] = field(default_factory=Counter)

    def perform(self) -> None:
        iterations = self.pull_request.iterations()
        built = [each for each in iterations if each.source_ref_commit.commit_id == self.pull_request.source_commit]
        iteration = (built or iterations)[-1].id if iterations else None
        if iterations and iteration != iterations[-1].id:
            show("The pull request has a newer commit than this build's. Its own build will comment.")
            return
        # Several pipelines may comment on one pull request, each for a folder of its own.
        ours = {
            key.removeprefix(self._key("")): thread
            for key, thread in self.pull_request.threads().items()
            if key.startswith(self._key(""))
        }
        known_summary = ours.pop(_SUMMARY, None)
        if self.outcome.findings and self.outcome.findings.has_baseline:
            self._update_threads(ours, self.outcome.findings)
            self._open_threads(ours, self.outcome.findings, iteration)
        self._summarise(known_summary)
        self._set_status(iteration)
        done = ", ".join(f"{counted(number, 'thread')} {what}" for what, number in self._done.items() if number)
        show(f"Commented on the pull request: {done or 'no thread changed'}.", **self._done)

    def _update_threads(self, ours: Mapping[str, Thread], found: Findings) -> None:
        for each in updates(ours, self.outcome.new, found):
            what = {None: "updated", ACTIVE: "reopened"}.get(each.status, "closed")
            with self._going_on():
                self._done[what] += self.pull_request.update(each.thread, each.text, each.status)

    def _open_threads(self, ours: Mapping[str, Thread], found: Findings, iteration: int | None) -> None:
        new = self.outcome.new
        wanted = to_open(ours, new, found, self.cap)
        tracked = self.pull_request.tracking_ids(iteration) if wanted and iteration else {}
        for each in wanted:
            path = f"/{self.outcome.path(each.file)}"
            place = {"filePath": path, **position(self.root, each, self.pull_request.source_commit)}
            more: dict[str, object] = {"status": ACTIVE, "threadContext": place}
            if path in tracked:  # a file that is not changed has no id; equal iterations mean the whole pull request
                compared = {"firstComparingIteration": iteration, "secondComparingIteration": iteration}
                more["pullRequestThreadContext"] = {"changeTrackingId": tracked[path], "iterationContext": compared}
            with self._going_on():
                self.pull_request.open_thread(self._key(each.id), text_of(each, new), more)
                self._done["opened"] += 1

    def _summarise(self, known: Thread | None) -> None:
        """It has no status, so a policy that wants every comment resolved does not wait for it."""
        text = f"{summary.summary(self.outcome)}\n[The run and its reports](<{self.pull_request.build_url}>)"
        with self._going_on():
            if known and known.opening:
                self.pull_request.update(known, text)
            else:
                self.pull_request.open_thread(self._key(_SUMMARY), text, {})

    def _set_status(self, iteration: int | None) -> None:
        name = one_line("-".join(filter(None, ["gate", *self.outcome.folder.split("/")])))
        with self._going_on():
            state = _STATES.get(self.outcome.ending, "error")
            self.pull_request.set_status(name, state, summary.one_line(self.outcome), iteration)

    def _key(self, name: str) -> str:
        return f"/{self.outcome.folder}//{name}"

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            yield
        except RequestRejected as error:
            self.rejected.append(error)
