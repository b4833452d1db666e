import threading

import pytest

from mutaflow.model.errors import Cancelled, UsageError
from mutaflow.servers import jobs
from mutaflow.system import cancellation


def until_cancelled(report):
    is_cancelled = threading.Event()
    with cancellation.current().calling(is_cancelled.set):
        cancellation.raise_if_cancelled()
        is_cancelled.wait()
    raise Cancelled


def test_a_question_that_comes_again_joins_its_job_which_then_looks_once_more():
    began, go_on, looks = threading.Event(), threading.Event(), []

    def work(report):
        looks.append(began.set())
        go_on.wait()
        return {"looks": len(looks)}

    with jobs.running() as running:
        job = running.start("a", work)
        began.wait()
        assert running.start("a", work) is job
        go_on.set()
        assert job.answer.result() == {"looks": 2}
        assert running.start("a", work) is not job


def test_few_jobs_may_wait_and_all_end_with_the_server():
    with jobs.running() as running:
        started = [running.start(number, until_cancelled) for number in range(8)]
        with pytest.raises(UsageError, match="not done yet"):
            running.start("more", until_cancelled)
    assert all(isinstance(job.answer.exception(), Cancelled) for job in started)
