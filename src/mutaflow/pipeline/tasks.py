"""A checked pipeline as doit tasks, and the way in which doit is given them.

Each step becomes one task. Its `needs` are the `task_dep`, and the inputs and outputs of its plan
are the `file_dep` and `targets`. doit orders the tasks, decides which are up to date, and runs the
others. Four of its extension points are ours:

- the loader (`_Loader`), which hands it the tasks and the three below;
- the checker (`freshness.ContentChecker`), which compares files by content;
- the backend (`state.TaskState`), which holds what each task depended on when it last succeeded;
- the reporter (`_Reporter`), which tells a stage that it was skipped, and saves after each task.
"""

import io
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from doit.cmd_base import DoitCmdBase, TaskLoader2
from doit.cmd_run import Run as RunCommand
from doit.dependency import Dependency
from doit.reporter import ZeroReporter
from doit.task import Task

from mutaflow.api import Project
from mutaflow.model.errors import Interrupted, MutaflowError, RunFailed, Untrusted
from mutaflow.pipeline import boundary, cleaning, freshness
from mutaflow.pipeline.contexts import contexts_of
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.selection import Selection
from mutaflow.pipeline.stage_code import summary_of
from mutaflow.pipeline.stages import Step, preparing, reach
from mutaflow.pipeline.state import TaskState
from mutaflow.stage import Context, NothingToDo
from mutaflow.system import cancellation, console, processes, services
from mutaflow.system.run import Run

_RUNS_TESTS = ("build", "smoke", "mutate", "extras", "changed", "verify", "improve")
_FOLDED_IN_A_CI_LOG = ("doctor", "build", "smoke", "mutate")
_SECONDS_TO_UNWIND = 5


def may_lack_a_file(run: Run, step: Step, failure: MutaflowError) -> bool:
    """Whether the cause of a failure may be an ignored file that the workspace does not hold.

    `doctor` is the first to load a Stryker config, and one that does not load is a usage error.
    """
    tests_failed = step.uses in _RUNS_TESTS and isinstance(failure, RunFailed | Untrusted)
    return (tests_failed or step.uses == "doctor") and run.tree.lacks_ignored_files


@dataclass
class Outcome:
    """How the tasks of one run ended."""

    finished: list[Step] = field(default_factory=list)
    failed: list[tuple[Step, boundary.Failure]] = field(default_factory=list)

    def has_result(self) -> bool:
        """Whether this run's own report stands, and only a user's stage failed."""
        for step, failure in self.failed:
            if step.code.built_in or isinstance(failure, Interrupted):
                return False
        return bool(self.failed) and any(step.uses == "report" for step in self.finished)


class StepTask:
    """One step in one command: the callbacks of its doit task."""

    def __init__(self, step: Step, context: Context, work: "Work") -> None:
        self.step = step
        self.context = context
        self.busy = threading.Lock()
        self.dependencies: freshness.Dependencies | None = None
        """None until the step has been planned, and if it may not run."""
        self._work = work
        self._values: freshness.Hashes = {}
        self._token = cancellation.current()
        """The command's token, which doit's threads do not inherit."""

    def precheck(self) -> None:
        if self.step.code.precheck:
            with self.blamed():
                self.step.code.precheck(self.context)

    def declare(self, task: Task, saved: freshness.Hashes) -> list[str]:
        """Gives the task its `file_dep` and `targets`, and returns any other reasons to run it.

        They cannot be given when the task is made, as a plan may read what earlier tasks write.
        That also keeps doit from ordering tasks by their files: only `needs` orders them.
        """
        checker = self._work.database.checker
        with self.blamed():
            self.dependencies = freshness.dependencies_of(self.step, self.context, checker)
            reasons = freshness.reasons_to_run(self.dependencies, saved, self.context.run.tree)
        task.file_dep = self.dependencies.file_dep.keys()  # a set that keeps its order
        task.targets = list(self.dependencies.targets)
        checker.turn_to(self.dependencies)
        return reasons

    def is_up_to_date(self, task: Task, values: freshness.Hashes) -> bool:
        """The task's `uptodate` check. doit cannot take an error here, so `act` then fails at once."""
        task.value_savers.append(self._values_to_save)
        self.dependencies = None
        if self._work.is_blocked(self.step):
            return False
        try:
            return not self.declare(task, values)
        except Exception as error:
            self.dependencies = None
            self._fail(error)
            return False

    def act(self) -> bool:
        """The task's action. It returns whether the stage succeeded."""
        with self.busy:
            if self.dependencies is None:
                return False
            try:
                with self._token.governing(), self._work.turn(self.step), self._work.fold(self.step):
                    self._run(self.dependencies)
            except (Exception, Interrupted) as error:
                self._fail(error)
                return False
            return True

    def skip(self) -> None:
        """Calls the stage's `skipped`, once doit has found the task up to date."""
        name = self.step.name
        console.say(f"{name}: up to date", task=name, status="skipped")
        try:
            if self.step.code.skipped:
                with self.blamed():
                    self.step.code.skipped(self.context)
        except Exception as error:
            self._fail(error)
            self._work.failed_while_skipped.add(name)
            self._work.forget(self.step)
        else:
            self._work.outcome.finished.append(self.step)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turns an exception in a user's Python stage into an error that names the stage."""
        try:
            yield
        except MutaflowError:
            raise
        except (Exception, SystemExit) as error:
            if self.step.code.built_in or not self.step.uses:
                raise
            log = self.context.output / "logs" / f"{self.step.stage}.error.log"
            what = f'stage "{self.step.stage}" failed: {summary_of(error, self.step.code.file)}'
            raise RunFailed(what, boundary.keep_traceback(error, log)) from None

    def _run(self, dependencies: freshness.Dependencies) -> None:
        name, run = self.step.name, self.context.run
        began = time.monotonic()
        processes.raise_if_interrupted()
        self._work.forget(self.step)  # a run that is killed half way has not succeeded
        console.say(f"{name}: running", task=name, status="running")
        for path in dependencies.missing:
            console.warn(f'the input {path} of "{name}" does not exist, so it is never skipped')

        noting = cleaning.noting_created_files(run, dependencies.plan)
        with nullcontext() if self.step.code.built_in else noting, self.blamed():
            returned = self.step.code.run(self.context)

        self._values = freshness.values_to_save(self.step, dependencies, run.tree)
        seconds = round(time.monotonic() - began, 1)
        fields = {"task": name, "status": "done", "seconds": seconds}
        if isinstance(returned, NothingToDo):
            console.say(f"{name}: nothing to do: {returned.why}", **fields)
        elif console.prints_json():  # a person sees that it is done from what comes next
            console.say(f"{name}: done in {seconds} s", **fields)
        self._work.outcome.finished.append(self.step)

    def _values_to_save(self) -> freshness.Hashes:
        """The task's value saver. doit calls it just before it asks the checker what to save."""
        self._work.database.checker.turn_to(self.dependencies)
        return self._values

    def _fail(self, error: BaseException) -> None:
        """Records a failure, and prints it unless the run will do so.

        The run prints a signal once, and a failure that an ignored file may mend if none does.
        """
        failure = boundary.explained(error, self.context.output / "logs" / "error.log")
        run = self.context.run
        if isinstance(failure, MutaflowError) and not may_lack_a_file(run, self.step, failure):
            boundary.tell(failure)
        self._work.outcome.failed.append((self.step, failure))


class Work:
    """The tasks of one command, and what they share."""

    database: Dependency
    """doit's dependency manager, from the moment that doit loads the tasks."""

    def __init__(
        self, pipeline: Pipeline, project: Project, selection: Selection, outcome: Outcome, budget: int
    ) -> None:
        self.pipeline = pipeline
        self.project = project
        self.run = project.run
        self.selection = selection
        self.outcome = outcome
        self.needs = selection.needs
        self.failed_while_skipped: set[str] = set()
        self._engines = threading.Semaphore(budget)
        contexts = contexts_of(pipeline, project, selection)
        self.steps: Mapping[str, StepTask] = {
            step.name: StepTask(step, contexts[step.name], self) for step in pipeline.steps
        }

    def doit_tasks(self, callbacks: Callable[[StepTask], dict[str, object]]) -> list[Task]:
        """A task for each step that has not finished, and a group for each stage with `each`.

        `callbacks` gives the attributes of a step's task that the command needs, such as `uptodate`.
        """
        finished = {step.name for step in self.outcome.finished}

        def task_dep(name: str) -> list[str]:
            return [need for need in self.needs[name] if need not in finished]

        tasks = []
        for stage in self.pipeline.stages.values():
            group = None if stage.name in self.steps else stage.name
            if group:
                tasks.append(Task(group, None, task_dep=task_dep(group), has_subtask=True, doc=stage.summary))
            for step in stage.steps:
                if step.name in finished:
                    continue
                step_task = self.steps[step.name]
                task = Task(
                    step.name,
                    [step_task.act],
                    task_dep=task_dep(step.name),
                    subtask_of=group,
                    doc=step.code.summary,
                    io={"capture": False},  # capturing swaps sys.stdout, under every thread
                    meta={"step": step_task, "work": self},
                    **callbacks(step_task),
                )
                tasks.append(task)
        return tasks

    def call_doit(
        self, command: type[DoitCmdBase], names: Sequence[str], tasks: Callable[[], list[Task]], **options: object
    ) -> tuple[int | None, str]:
        """Runs one of doit's commands on the named tasks, and returns its exit code and output.

        The command is built as `doit.api.run_tasks` builds it. That function would also read the
        user's pyproject.toml, and `DoitMain` would print an error as a traceback and swallow it.
        """
        our_command = type(command.__name__, (_NoPlugIns, command), {})
        instance = our_command(task_loader=_Loader(self, tasks, options))
        instance.outstream = output = io.StringIO()
        return instance.parse_execute(list(names)), output.getvalue()

    def forget(self, step: Step) -> None:
        self.database.remove(step.name)
        self.save()

    def save(self) -> None:
        self.database.backend.dump()

    def is_blocked(self, step: Step) -> bool:
        """Whether a failure in some stage's `skipped`, of which doit knows nothing, stops this step."""
        if not self.failed_while_skipped:
            return False
        needed = reach([step.name], self.needs)
        return not self.selection.keep_going or bool(needed & self.failed_while_skipped)

    def turn(self, step: Step) -> AbstractContextManager[object]:
        """A step's turn to use an engine. Whatever `-n` says, no more run at once than there are workers."""
        return self._engines if step.code.built_in and step.target else nullcontext()

    def fold(self, step: Step) -> AbstractContextManager[object]:
        """A folded section of a CI service's log, for a step whose output is no result.

        Tasks that run side by side get none, as their lines cannot be told apart.
        """
        is_folded = step.uses in _FOLDED_IN_A_CI_LOG or not step.code.built_in
        return services.group(step.name) if is_folded and self.selection.threads == 1 else nullcontext()


class _NoPlugIns:
    """Keeps a command of doit from searching every installed package for plug-ins, twice."""

    def get_backends(self) -> dict[str, type]:
        return {"mutaflow": TaskState}

    def get_reporters(self) -> dict[str, type]:
        return {}


class _Loader(TaskLoader2):  # type: ignore[misc]
    """Gives doit what a dodo.py would: its DOIT_CONFIG and its tasks."""

    def __init__(self, work: Work, tasks: Callable[[], list[Task]], options: Mapping[str, object]) -> None:
        super().__init__()
        self._work = work
        self._tasks = tasks
        self._options = options

    def load_doit_config(self) -> dict[str, object]:
        return {
            "check_file_uptodate": freshness.ContentChecker,
            "backend": "mutaflow",
            "dep_file": str(self._work.run.state / "tasks.json"),
            "reporter": _Reporter,
            "default_tasks": list(self._work.pipeline.stages),
            **self._options,
        }

    def load_tasks(self, cmd: DoitCmdBase, pos_args: list[str]) -> list[Task]:
        self._work.database = cmd.dep_manager
        return self._tasks()


class _Reporter(ZeroReporter):  # type: ignore[misc]
    """Passes doit's events on to the steps, which print for themselves. A group has no `meta`."""

    def skip_uptodate(self, task: Task) -> None:
        if task.meta:
            task.meta["step"].skip()

    def add_success(self, task: Task) -> None:
        if task.meta:
            task.meta["work"].save()


def run_all(work: Work) -> None:
    """Runs the selected tasks. Their failures end up in `work.outcome`; a precheck's is raised."""
    selected = work.selection.steps
    for step in selected:
        work.steps[step.name].precheck()
    writes_source = preparing(work.pipeline.stages)
    if first := [step.name for step in selected if step.stage in writes_source]:
        _run(work, first)
        work.project.refresh()
    finished = {step.name for step in work.outcome.finished}
    names = dict.fromkeys((*work.selection.first, *work.selection.names))
    remaining = [name for name in names if name not in finished]
    if remaining and not work.outcome.failed:
        _run(work, remaining)


def _run(work: Work, names: list[str]) -> None:
    selection = work.selection
    try:
        code, _ = work.call_doit(
            RunCommand,
            names,
            lambda: work.doit_tasks(lambda step: {"uptodate": [step.is_up_to_date]}),
            always=selection.always,
            num_process=selection.threads if selection.threads > 1 else 0,
            par_type="thread",
            verbosity=0,
            **{"continue": selection.keep_going},
        )
    finally:
        _let_threads_unwind(work)
    processes.raise_if_interrupted()
    if code and not work.outcome.failed:
        raise RuntimeError(f"doit ended with {code}, though no stage failed")


def _let_threads_unwind(work: Work) -> None:
    """Waits for running steps. After a signal their children are dead, but they may still be saving."""
    deadline = time.monotonic() + _SECONDS_TO_UNWIND
    for step in work.steps.values():
        if step.busy.acquire(timeout=max(0, deadline - time.monotonic())):
            step.busy.release()
