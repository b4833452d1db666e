"""Handing the tasks to doit's runner."""

import io
import time

from doit.control import TaskControl
from doit.reporter import ZeroReporter
from doit.runner import MThreadRunner, Runner

from mutaflow.pipeline.stages import preparing
from mutaflow.pipeline.tasks import Job, Work
from mutaflow.system import processes

_SECONDS_TO_UNWIND = 5


class _Saver(ZeroReporter):  # type: ignore[misc]
    """Jobs speak for themselves. This saves the state after each, which doit would do only at the end."""

    def __init__(self, work: Work) -> None:
        super().__init__(io.StringIO(), {})
        self._work = work

    def add_success(self, task: object) -> None:
        self._work.state.backend.dump()


def run_all(work: Work) -> None:
    """Failures end up in `work.outcome`. It raises those of a precheck, and a signal."""
    for step in work.selection.steps:
        work.jobs[step.name].precheck()
    makers_of_source = preparing(work.pipeline.stages)
    if first := [step.name for step in work.selection.steps if step.stage in makers_of_source]:
        _run(work, first)
        work.run.begin_again()
    if not work.outcome.failed:
        _run(work, list(work.selection.names))


def _run(work: Work, names: list[str]) -> None:
    selection = work.selection
    control = TaskControl(work.tasks(Job.skip))
    control.process(names)
    settings = work.state, _Saver(work), selection.keep_going
    runner = MThreadRunner(*settings, num_process=selection.threads) if selection.threads > 1 else Runner(*settings)
    try:
        code = runner.run_all(control.task_dispatcher())
    finally:
        _let_threads_unwind(work)
    processes.raise_if_signalled()
    if code and not work.outcome.failed:
        raise RuntimeError(f"doit ended with {code}, though no stage failed")


def _let_threads_unwind(work: Work) -> None:
    """After a signal their children are dead, but they may still be saving what was finished."""
    deadline = time.monotonic() + _SECONDS_TO_UNWIND
    for job in work.jobs.values():
        if job.busy.acquire(timeout=max(0, deadline - time.monotonic())):
            job.busy.release()
