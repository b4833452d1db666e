"""Jobs: long work that a client starts, and then polls. They run one at a time, in one thread."""

import itertools
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from mutaflow.model.errors import UsageError
from mutaflow.reports.brief import Json
from mutaflow.system.cancellation import CancelToken

Work = Callable[[Callable[[str], None]], Json]
"""It gives the answer, and is handed a function that takes a few words on its progress."""

_MOST_WAITING = 8
_MOST_KEPT = 32


@dataclass
class Job:
    id: str
    question: Hashable
    token: CancelToken = field(default_factory=CancelToken)
    answer: Future[Json] = field(default_factory=Future)
    began: float = field(default_factory=time.monotonic)
    progress: str = "waiting for an earlier job"
    is_asked_again: bool = False
    """Whether its question came again while it ran. A file may have been added in between."""

    def perform(self, work: Work) -> Json:
        with self.token.governing():
            while True:
                self.is_asked_again, self.progress = False, "starting"
                answer = work(self._note)
                if not self.is_asked_again:
                    return answer

    def _note(self, progress: str) -> None:
        self.progress = progress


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
