"""A command from its lock to its last line: it opens the project, and records how it ended."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from mutaflow.api import Project
from mutaflow.model.errors import Exit, Interrupted, MutaflowError, RunFailed, Untrusted
from mutaflow.model.events import Listener
from mutaflow.pipeline import boundary, tasks
from mutaflow.pipeline.load import Pipeline, find, load
from mutaflow.pipeline.printing import Printer
from mutaflow.pipeline.projects import project_of
from mutaflow.pipeline.selection import Selection, is_a_gate, select
from mutaflow.pipeline.stages import preparing
from mutaflow.pipeline.tasks import Outcome, Work, may_lack_a_file
from mutaflow.reports import last_run, outputs
from mutaflow.reports.last_run import LastRun
from mutaflow.system import console, processes, services, workers
from mutaflow.system.files import make_ignored_folder
from mutaflow.system.printable import printable
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

_LEAVES_NO_RESULT = (Exit.RUN_FAILED, Exit.UNTRUSTED, Exit.INTERRUPTED, Exit.TERMINATED)


def load_for(start: Path, command: str) -> Pipeline:
    """Loads the pipeline. A mistake in the file is recorded as the way in which `command` ended."""
    file = find(start)
    with _early_end_recorded(file.parent, command, time.monotonic()):
        return load(file)


# Running stages


def load_and_execute(start: Path, argv: Sequence[str]) -> Exit:
    pipeline = load_for(start, " ".join(argv))
    typed_in = Path.cwd()
    with chdir(pipeline.root):  # as doit does, so that a user's stage finds the same under both
        return execute(pipeline, argv, typed_in)


def execute(pipeline: Pipeline, argv: Sequence[str], typed_in: Path | None = None) -> Exit:
    """Runs the tasks that a command line names. Any error has been printed when it returns."""
    began = time.monotonic()
    try:
        with _early_end_recorded(pipeline.root, " ".join(argv), began):
            selection, budget = select(pipeline, argv, typed_in), workers.budget()
        with console.json_answer(selection.as_json) as answer, _published(pipeline.root, selection):
            run_selection(pipeline, selection, budget, began, Printer(), answer)
    except (Exception, Interrupted) as error:
        return boundary.tell(error).exit
    return Exit.OK


def run_selection(
    pipeline: Pipeline,
    selection: Selection,
    budget: int,
    began: float,
    listener: Listener,
    answer: Callable[[str], None] = lambda document: None,
    *,
    tells_at_once: bool = False,
) -> None:
    """Runs the selected tasks with so many workers. It prints and records a failure, and raises it.

    With `tells_at_once` it prints one before it has checked whether an ignored file would mend it.
    That check takes whole runs of the tests.
    """
    # A target's slices take turns in its workspace, each with all of the target's workers.
    side_by_side = min(selection.threads, len(pipeline.targets) or selection.threads)
    project = project_of(pipeline, listener, max(1, budget // side_by_side))
    command, outcome = " ".join(selection.names), Outcome()
    with _exclusive(project, command), _recorded(project.run, command, began, outcome.has_result):
        try:
            while True:
                work = Work(pipeline, project, selection, outcome, budget)
                tasks.run_all(work)
                if tells_at_once:
                    _tell_failures(outcome)
                if not _finds_needed_files(work):
                    break
                project.refresh()
                outcome.failed.clear()
                outcome.finished.clear()
        finally:
            _tell_failures(outcome)
        if selection.as_json:
            _answer_with_the_gate(project.run, answer)
        if outcome.failed:
            raise max((failure for _, failure in outcome.failed), key=lambda failure: failure.exit)


def _tell_failures(outcome: Outcome) -> None:
    for _, failure in outcome.failed:
        if isinstance(failure, MutaflowError):
            boundary.tell(failure)


def _answer_with_the_gate(run: Run, answer: Callable[[str], None]) -> None:
    """Prints the verdict of this run's gate, if the run came so far."""
    from mutaflow.reports import brief, findings

    found = findings.load(run.root) if outputs.is_current(run, outputs.FINDINGS) else None
    if found and found.gate:
        answer(json.dumps(brief.of_gate(found)))


def _finds_needed_files(work: Work) -> bool:
    return any(
        work.project.finds_needed_files(failure, work.steps[step.name].context.targets_in_play)
        for step, failure in work.outcome.failed
        if isinstance(failure, MutaflowError) and may_lack_a_file(work.run, step, failure)
    )


@contextmanager
def _published(root: Path, selection: Selection) -> Iterator[None]:
    """In a CI service, a run with a report or a gate shows how it ended, unless a signal ended it."""
    is_declined = os.environ.get("MUTAFLOW_PUBLISH", "").lower() in ("false", "0")
    has_a_report = any(step.uses == "report" or is_a_gate(step, selection.flags) for step in selection.steps)
    try:
        yield
    finally:
        if services.listening() and has_a_report and not is_declined:
            from mutaflow.ci.publishing import publish_unasked

            processes.raise_if_interrupted()
            publish_unasked(root)


# The commands that are no stages


class StartAgain(BaseException):
    """Asks for the command to run again, as the tree now takes an ignored file that tests need."""


@contextmanager
def opened(pipeline: Pipeline, command: str, recorded: bool = True) -> Iterator[Project]:
    """The project, for one command. Raise to end that with another code than 0."""
    project = project_of(pipeline, Printer(), workers.budget())
    record = _recorded(project.run, command, time.monotonic()) if recorded else nullcontext()
    with _exclusive(project, command), record:
        try:
            yield project
        except (RunFailed, Untrusted) as failure:
            if project.finds_needed_files(failure, project.targets):
                raise StartAgain from None
            raise


def prepared(start: Path, command: str) -> Pipeline | Exit:
    """The pipeline as `mutate` will find it, once the user's stages that make source have run.

    If one of them fails, that has been printed, and this gives its exit code.
    """
    pipeline = load_for(start, command)
    if makers_of_source := sorted(preparing(pipeline.stages)):
        return load_and_execute(start, makers_of_source) or load(start)
    return pipeline


# last-run.json


@contextmanager
def _exclusive(project: Project, command: str) -> Iterator[None]:
    with ExitStack() as stack:
        with _early_end_recorded(project.run.root, command, time.monotonic()):
            stack.enter_context(project.exclusive(command))
        yield


@contextmanager
def _recorded(
    run: Run,
    command: str,
    began: float,
    has_result: Callable[[], bool] = lambda: False,
) -> Iterator[None]:
    """Records how the block ends. An error is printed, and raised again."""
    try:
        # After a kill or a full disk, an older record must not stay.
        (run.root / outputs.LAST_RUN).unlink(missing_ok=True)
        make_ignored_folder(run.output)
        yield
    except (Exception, Interrupted) as error:
        failure = boundary.tell(error, run.output / "logs" / "error.log")
        if failure.exit in _LEAVES_NO_RESULT and not has_result():
            outputs.discard(run)
        if boundary.is_left_untold(failure):
            raise
        with suppress(OSError):  # the first error is the one to tell
            _record(run, command, failure.exit, began, str(failure))
        raise failure from None
    _record(run, command, Exit.OK, began)


@contextmanager
def _early_end_recorded(root: Path, command: str, began: float) -> Iterator[None]:
    """Records a command that fails before it has a project to work on."""
    try:
        yield
    except Exception:
        with _recorded(Run(Tree(root), 1), command, began):
            raise


def _record(run: Run, command: str, code: Exit, began: float, error: str = "") -> None:
    facts: dict[str, Any] = {
        "command": command,
        "exit_code": int(code),
        "seconds": round(time.monotonic() - began, 3),
        "tested": int(run.tally["tested"]),
        "reused": int(run.tally["reused"]),
        "spot_checked": int(run.tally["spot_checked"]),
        "engine_invocations": int(run.tally["engine_invocations"]),
        "testing_seconds": round(run.tally["testing_seconds"], 3),
    }
    ended = LastRun(
        **facts,
        error=printable(error),
        has_findings=outputs.is_current(run, outputs.FINDINGS),
        build=services.build(),
    )
    last_run.write(run.root, ended)
    console.show(f"tested {ended.tested}, reused {ended.reused}", **facts)
