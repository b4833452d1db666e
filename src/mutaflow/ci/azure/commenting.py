"""Brings a pull request's threads, summary and status into line with the last run."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mutaflow.ci import summary
from mutaflow.ci.azure import threads
from mutaflow.ci.azure.placing import position
from mutaflow.ci.azure.pull_request import PullRequest, Thread
from mutaflow.ci.azure.rest import Rejected
from mutaflow.ci.outcome import Ending, Outcome
from mutaflow.model.text import counted
from mutaflow.reports.findings import Findings
from mutaflow.system.console import show
from mutaflow.system.printable import one_line

_STATES = {Ending.PASSED: "succeeded", Ending.FAILED: "failed", Ending.UNGATED: "notApplicable"}
_SUMMARY = "summary"


@dataclass
class Commenting:
    root: Path
    outcome: Outcome
    pull_request: PullRequest
    cap: int
    rejected: list[Rejected] = field(default_factory=list)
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
        for each in threads.updates(ours, self.outcome.new, found):
            what = {None: "updated", threads.ACTIVE: "reopened"}.get(each.status, "closed")
            with self._going_on():
                self._done[what] += self.pull_request.update(each.thread, each.text, each.status)

    def _open_threads(self, ours: Mapping[str, Thread], found: Findings, iteration: int | None) -> None:
        new = self.outcome.new
        wanted = threads.to_open(ours, new, found, self.cap)
        tracked = self.pull_request.tracking_ids(iteration) if wanted and iteration else {}
        for each in wanted:
            path = f"/{self.outcome.path(each.file)}"
            place = {"filePath": path, **position(self.root, each, self.pull_request.source_commit)}
            more: dict[str, object] = {"status": threads.ACTIVE, "threadContext": place}
            if path in tracked:  # a file that is not changed has no id; equal iterations mean the whole pull request
                compared = {"firstComparingIteration": iteration, "secondComparingIteration": iteration}
                more["pullRequestThreadContext"] = {"changeTrackingId": tracked[path], "iterationContext": compared}
            with self._going_on():
                self.pull_request.open_thread(self._key(each.id), threads.text_of(each, new), more)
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
        except Rejected as error:
            self.rejected.append(error)
