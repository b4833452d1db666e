"""Jobs: long work that a client starts, and then polls. They run one at a time, in one thread."""

import itertools
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from mutaflow.model import events
from mutaflow.model.errors import UsageError
from mutaflow.reports.brief import Json
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.tree import EditedDuringRun

Work = Callable[[events.Listener], Json]

_MOST_WAITING = 8
_MOST_KEPT = 32
_MOST_TRIES = 3
_MOST_WARNINGS = 5


@dataclass
class Job:
    id: str
    question: Hashable
    token: CancelToken = field(default_factory=CancelToken)
    answer: Future[Json] = field(default_factory=Future)
    began: float = field(default_factory=time.monotonic)
    warnings: list[str] = field(default_factory=list)
    is_asked_again: bool = False
    """Whether its question came again while it ran. A file may have been added in between."""
    _doing: str = "waiting for an earlier job"
    _done: int = 0
    _total: int | None = None

    @property
    def progress(self) -> str:
        return f"{self._doing}, {self._done} of {self._total}" if self._total else self._doing

    def perform(self, work: Work) -> Json:
        """An edit during the work starts it again, as the client wants an answer on the files as they are."""
        self._doing = "starting"
        tries = 0
        with self.token.governing():
            while True:
                self.is_asked_again, self.warnings, tries = False, [], tries + 1
                try:
                    answer = work(self._follow)
                    if not self.is_asked_again:
                        return answer
                except EditedDuringRun:
                    if tries >= _MOST_TRIES:
                        raise

    def _follow(self, event: events.Event) -> None:
        match event:
            case events.PhaseBegan() | events.ProgressBegan():
                self._doing = f"{event.target}: {event.phase.name.lower().replace('_', ' ')}".removeprefix(": ")
                self._done, self._total = 0, event.total if isinstance(event, events.ProgressBegan) else None
            case events.ProgressMade():
                self._done += 1
            case events.WaitingForLock():
                self._doing, self._total = f"waiting for {event.holder or 'another run'}", None
            case events.Warned() if event.what not in self.warnings and len(self.warnings) < _MOST_WARNINGS:
                self.warnings.append(event.what)


class Jobs:
    def __init__(self, executor: ThreadPoolExecutor) -> None:
        self._executor = executor
        self._jobs: dict[str, Job] = {}
        self._numbers = itertools.count(1)

    def start(self, question: Hashable, work: Work) -> Job:
        """A new job, unless one for the same question is under way."""
        unfinished = [job for job in self._jobs.values() if not job.answer.done()]
        if same := [job for job in unfinished if job.question == question and not job.token.is_cancelled]:
            same[0].is_asked_again = True
            return same[0]
        if len(unfinished) >= _MOST_WAITING:
            ids = ", ".join(job.id for job in unfinished)
            raise UsageError(f"the jobs {ids} are not done yet", "Wait for one with `poll`, or cancel one.")
        job = Job(str(next(self._numbers)), question)
        job.answer = self._executor.submit(job.perform, work)
        self._jobs[job.id] = job
        for old in [other for other in self._jobs.values() if other.answer.done()][:-_MOST_KEPT]:
            del self._jobs[old.id]
        return job

    def named(self, name: str) -> Job:
        if name not in self._jobs:
            raise UsageError(f'there is no job "{name}"', "Call the tool again: its work so far is kept.")
        return self._jobs[name]

    def cancel_all(self) -> None:
        for job in list(self._jobs.values()):
            job.token.cancel()


@contextmanager
def running() -> Iterator[Jobs]:
    """Leaving the block cancels every job, and waits until their children have ended."""
    with ThreadPoolExecutor(1) as executor:
        jobs = Jobs(executor)
        try:
            yield jobs
        finally:
            jobs.cancel_all()
