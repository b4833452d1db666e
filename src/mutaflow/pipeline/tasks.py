"""A checked pipeline as doit tasks."""

import io
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from doit.control import TaskControl
from doit.dependency import Dependency
from doit.exceptions import TaskFailed
from doit.reporter import ZeroReporter
from doit.runner import MThreadRunner, Runner
from doit.task import Task

from mutaflow.model.errors import Interrupted, MutaflowError, RunFailed, Untrusted
from mutaflow.pipeline import boundary, created, freshness
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.selection import Selection, needs_of
from mutaflow.pipeline.stage_code import last_words
from mutaflow.pipeline.stages import Step, downstream, preparing, upstream
from mutaflow.pipeline.state import State
from mutaflow.stage import Context
from mutaflow.system import console, processes, services
from mutaflow.system.run import Run

_RUNS_TESTS = ("build", "smoke", "mutate", "extras", "changed", "improve")


def may_lack_a_file(run: Run, step: Step, failure: MutaflowError) -> bool:
    """Whether the cause may be an ignored file that the workspace does not hold.

    `doctor` is the first to load a Stryker config, and one that does not load is a usage error.
    """
    is_of_tests = step.uses == "doctor" or (step.uses in _RUNS_TESTS and isinstance(failure, RunFailed | Untrusted))
    return is_of_tests and run.tree.lacks_ignored_files


@dataclass
class Outcome:
    """How the tasks of one run ended."""

    finished: list[Step] = field(default_factory=list)
    failed: list[tuple[Step, boundary.Failure]] = field(default_factory=list)

    def has_result(self) -> bool:
        """Whether this run's own report stands, and only a user's stage failed."""
        users_alone = all(not step.code.built_in and not isinstance(why, Interrupted) for step, why in self.failed)
        return bool(self.failed) and users_alone and any(step.uses == "report" for step in self.finished)


class Job:
    """One step in one run: the callbacks of its doit task."""

    def __init__(self, step: Step, context: Context, work: "Work") -> None:
        self.step = step
        self.context = context
        self.busy = threading.Lock()
        self._work = work
        self._before: freshness.Before | None = None
        """None until the step has been looked at, and if it has already failed."""

    def precheck(self) -> None:
        if self.step.code.precheck:
            with self.blamed():
                self.step.code.precheck(self.context)

    def reasons(self) -> list[str]:
        """Why the step would run now."""
        with self.blamed():
            self._before = freshness.look(self.step, self.context)
            return freshness.reasons(self._before, self._work.state.get_values(self.step.name), self.context)

    def skip(self) -> bool:
        """Skips the step if it is up to date. doit cannot take an error here, so `act` then fails at once."""
        if any(step is self.step for step in self._work.outcome.finished):
            return True
        try:
            if self.reasons() or self._work.selection.always:
                return False
            console.say(f"{self.step.name}: up to date", task=self.step.name, status="skipped")
            if self.step.code.skipped:
                with self.blamed():
                    self.step.code.skipped(self.context)
        except Exception as error:
            self._before = None
            self._fail(error)
            return False
        self._work.outcome.finished.append(self.step)
        return True

    def act(self) -> Any:
        with self.busy:
            if self._before is None:
                return TaskFailed(self.step.name)
            try:
                with self._work.turn(self.step), self._work.fold(self.step):
                    return dict(self._run(self._before))
            except (Exception, Interrupted) as error:
                self._fail(error)
                return TaskFailed(self.step.name)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turns an exception in a user's Python stage into an error that names it."""
        try:
            yield
        except MutaflowError:
            raise
        except (Exception, SystemExit) as error:
            if self.step.code.built_in or not self.step.uses:
                raise
            log = self.context.output / "logs" / f"{self.step.stage}.error.log"
            what = f'stage "{self.step.stage}" failed: {last_words(error, self.step.code.file)}'
            raise RunFailed(what, boundary.keep_traceback(error, log)) from None

    def _run(self, before: freshness.Before) -> freshness.Record:
        name, began = self.step.name, time.monotonic()
        processes.raise_if_interrupted()
        self._work.state.remove(name)  # a run that is killed half way has not succeeded
        self._work.state.backend.dump()
        console.say(f"{name}: running", task=name, status="running")
        for path in before.missing:
            console.warn(f'the input {path} of "{name}" does not exist, so it is never skipped')
        watched = nullcontext() if self.step.code.built_in else created.recording(self.context.run, before.plan)
        with watched, self.blamed():
            self.step.code.run(self.context)
        record = freshness.after(self.step, before, self.context)
        seconds = round(time.monotonic() - began, 1)
        console.say(f"{name}: done in {seconds} s", task=name, status="done", seconds=seconds)
        self._work.outcome.finished.append(self.step)
        return record

    def _fail(self, error: BaseException) -> None:
        """A signal is told once, for the whole run. A failure that an ignored file may mend is told if none does."""
        failure = boundary.explained(error, self.context.output / "logs" / "error.log")
        if isinstance(failure, MutaflowError) and not may_lack_a_file(self.context.run, self.step, failure):
            boundary.tell(failure)
        self._work.outcome.failed.append((self.step, failure))


class Work:
    """The jobs of one command, and what they share."""

    def __init__(self, pipeline: Pipeline, run: Run, selection: Selection, outcome: Outcome, budget: int) -> None:
        self.pipeline = pipeline
        self.run = run
        self.selection = selection
        self.state = Dependency(State, run.state / "tasks.json")
        self.outcome = outcome
        self._engines = threading.Semaphore(budget)
        self._planned = frozenset((step.uses, step.unit) for step in selection.steps)
        self._declared = pipeline.declared
        self.jobs: Mapping[str, Job] = {step.name: Job(step, self._context(step), self) for step in pipeline.steps}

    def turn(self, step: Step) -> AbstractContextManager[object]:
        """However many threads `-n` asks for, no more engines run at once than the budget has workers."""
        return self._engines if step.code.built_in and step.target else nullcontext()

    def fold(self, step: Step) -> AbstractContextManager[object]:
        """In a CI service's log. Results stay in sight, and tasks that run side by side cannot be told apart."""
        is_legwork = step.uses in ("doctor", "build", "smoke", "mutate") or not step.code.built_in
        return services.group(step.name) if is_legwork and self.selection.threads == 1 else nullcontext()

    def tasks(self, up_to_date: Callable[[Job], bool]) -> list[Task]:
        needs, tasks = needs_of(self.pipeline), []
        for stage in self.pipeline.stages.values():
            grouped = stage.name not in self.jobs
            if grouped:
                tasks.append(Task(stage.name, None, task_dep=needs[stage.name], has_subtask=True, doc=stage.summary))
            tasks += [
                Task(
                    step.name,
                    [self.jobs[step.name].act],
                    task_dep=needs[step.name],
                    uptodate=[(up_to_date, [self.jobs[step.name]])],
                    subtask_of=stage.name if grouped else None,
                    doc=step.code.summary,
                    io={"capture": False},  # capturing swaps sys.stdout, under every thread
                )
                for step in stage.steps
            ]
        return tasks

    def _context(self, step: Step) -> Context:
        return Context(
            run=self.run,
            name=step.stage,
            slices=self.pipeline.slices,
            target=step.target,
            slice=step.slice,
            options=step.options,
            flags=self.selection.flags_of(step),
            planned=self._planned,
            upstream=upstream(self.pipeline.stages, step.stage),
            downstream=downstream(self.pipeline.stages, step.stage),
            declared=self._declared,
        )


# Handing the tasks to doit's runner.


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
        _run_with_doit(work, first)
        work.run.begin_again()
    if not work.outcome.failed:
        _run_with_doit(work, list(work.selection.names))


def _run_with_doit(work: Work, names: list[str]) -> None:
    selection = work.selection
    control = TaskControl(work.tasks(Job.skip))
    control.process(names)
    settings = work.state, _Saver(work), selection.keep_going
    runner = MThreadRunner(*settings, num_process=selection.threads) if selection.threads > 1 else Runner(*settings)
    try:
        code = runner.run_all(control.task_dispatcher())
    finally:
        _let_threads_unwind(work)
    processes.raise_if_interrupted()
    if code and not work.outcome.failed:
        raise RuntimeError(f"doit ended with {code}, though no stage failed")


def _let_threads_unwind(work: Work) -> None:
    """After a signal their children are dead, but they may still be saving what was finished."""
    deadline = time.monotonic() + _SECONDS_TO_UNWIND
    for job in work.jobs.values():
        if job.busy.acquire(timeout=max(0, deadline - time.monotonic())):
            job.busy.release()
