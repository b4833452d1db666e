"""A run from its lock to its last line."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from mutaflow.model.config import Target
from mutaflow.model.errors import Exit, Interrupted, MutaflowError, RunFailed, Untrusted
from mutaflow.pipeline import boundary, tasks
from mutaflow.pipeline.load import Pipeline, find, load
from mutaflow.pipeline.selection import Selection, select
from mutaflow.pipeline.tasks import Outcome, Work, may_lack_a_file
from mutaflow.reports import last_run, outputs
from mutaflow.reports.last_run import LastRun
from mutaflow.system import cache, console, lock, logs, processes, services, workers
from mutaflow.system.files import make_ignored_folder
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

_LEAVES_NO_RESULT = (Exit.RUN_FAILED, Exit.UNTRUSTED, Exit.INTERRUPTED, Exit.TERMINATED)


class StartAgain(BaseException):
    """The tests failed for want of an ignored file, which the tree now takes. The command is to be run again."""


def execute(pipeline: Pipeline, argv: Sequence[str]) -> Exit:
    """Runs the tasks that a command line names. Any error has been printed when it returns."""
    began = time.monotonic()
    try:
        with _refusal_recorded(pipeline.root, " ".join(argv), began):
            selection, budget = select(pipeline, argv), workers.budget()
        with _published(pipeline.root, selection):
            _execute(pipeline, selection, budget, began)
    except (Exception, Interrupted) as error:
        return boundary.tell(error).exit
    return Exit.OK


def load_for(start: Path, command: str) -> Pipeline:
    """A mistake in the file is recorded as the way in which `command` ended."""
    file = find(start)
    with _refusal_recorded(file.parent, command, time.monotonic()):
        return load(file)


def load_and_execute(start: Path, argv: Sequence[str]) -> Exit:
    pipeline = load_for(start, " ".join(argv))
    with chdir(pipeline.root):  # as doit does, so that a user's stage finds the same under both
        return execute(pipeline, argv)


@contextmanager
def opened(pipeline: Pipeline, command: str, recorded: bool = True) -> Iterator[Run]:
    """A run for a command that is no stage. It holds the lock, as even a look at a target may use its workspace.

    Raise to end it with another code than 0: the error is printed, and raised again.
    """
    run = Run(pipeline.tree, workers.budget())
    record = _recorded(run, command, time.monotonic(), has_result=lambda: False) if recorded else nullcontext()
    with _locked(run, command), record:
        _tidy(pipeline)
        try:
            yield run
        except (RunFailed, Untrusted) as failure:
            if _finds_needed_files(run, pipeline.targets, failure):
                raise StartAgain from None
            raise
    _remember(run.tree)


def _execute(pipeline: Pipeline, selection: Selection, budget: int, began: float) -> None:
    # A target's slices take turns in its workspace, each with all of the target's workers.
    side_by_side = min(selection.threads, len(pipeline.targets) or selection.threads)
    run, command = Run(pipeline.tree, max(1, budget // side_by_side)), " ".join(selection.names)
    outcome = Outcome()
    with _locked(run, command), _recorded(run, command, began, outcome.has_result):
        _tidy(pipeline)
        try:
            tasks.run_all(Work(pipeline, run, selection, outcome, budget))
            while any(
                _finds_needed_files(run, [step.target] if step.target else pipeline.targets, failure)
                for step, failure in outcome.failed
                if isinstance(failure, MutaflowError) and may_lack_a_file(run, step, failure)
            ):
                run.begin_again()
                outcome.failed.clear()
                outcome.finished.clear()
                tasks.run_all(Work(pipeline, run, selection, outcome, budget))
        finally:
            for _, failure in outcome.failed:
                if isinstance(failure, MutaflowError):
                    boundary.tell(failure)
        if outcome.failed:
            raise max((failure for _, failure in outcome.failed), key=lambda failure: failure.exit)


def _finds_needed_files(run: Run, targets: Sequence[Target], failure: MutaflowError) -> bool:
    from mutaflow.core import needed_files

    is_found = any(needed_files.learn(run, target, failure) for target in targets)
    if not is_found and failure in run.held_flags:
        console.red_flag(run.held_flags.pop(failure))
    return is_found


def _tidy(pipeline: Pipeline) -> None:
    """Before the run, so that even one that is killed has removed the copies of deleted files."""
    with suppress(OSError):  # a cache that cannot be written is reported by whatever needs it
        cache.tidy(pipeline.tree, [target.name for target in pipeline.targets])


@contextmanager
def _published(root: Path, selection: Selection) -> Iterator[None]:
    """In a CI service, a run that leads to a report shows how it ended, unless a signal ended it."""
    wanted = services.listening() and os.environ.get("MUTAFLOW_PUBLISH", "").lower() not in ("false", "0")
    try:
        yield
    finally:
        if wanted and any(step.uses in ("report", "verify") for step in selection.steps):
            from mutaflow.ci.publishing import publish_unasked

            processes.raise_if_interrupted()
            publish_unasked(root)


@contextmanager
def _locked(run: Run, command: str) -> Iterator[None]:
    with ExitStack() as stack:
        with _refusal_recorded(run.root, command, time.monotonic()):
            waited = stack.enter_context(lock.exclusive(make_ignored_folder(run.state), command))
        if waited:
            run.begin_again()
        stack.callback(_mask_logs, run)
        yield


def _mask_logs(run: Run) -> None:
    for log in run.logs:
        with suppress(FileNotFoundError):
            logs.mask_in_place(log)


@contextmanager
def _recorded(run: Run, command: str, began: float, has_result: Callable[[], bool]) -> Iterator[None]:
    try:
        (run.root / outputs.LAST_RUN).unlink(missing_ok=True)  # after a kill or a full disk, an older one must not stay
        make_ignored_folder(run.output)
        yield
    except (Exception, Interrupted) as error:
        failure = boundary.tell(error, run.output / "logs" / "error.log")
        if failure.exit in _LEAVES_NO_RESULT and not has_result():
            outputs.discard(run)
        with suppress(OSError):  # the first error is the one to tell
            _close(run, command, failure.exit, began, str(failure))
        raise failure from None
    _close(run, command, Exit.OK, began)


@contextmanager
def _refusal_recorded(root: Path, command: str, began: float) -> Iterator[None]:
    """Records a command that ends before it has a run."""
    try:
        yield
    except Exception:
        with _recorded(Run(Tree(root), 1), command, began, has_result=lambda: False):
            raise


def _close(run: Run, command: str, code: Exit, began: float, error: str = "") -> None:
    facts: dict[str, Any] = {
        "command": command,
        "exit_code": int(code),
        "seconds": round(time.monotonic() - began, 3),
        "tested": int(run.tally["tested"]),
        "reused": int(run.tally["reused"]),
        "engine_invocations": int(run.tally["engine_invocations"]),
        "testing_seconds": round(run.tally["testing_seconds"], 3),
    }
    has_findings = outputs.is_current(run, outputs.FINDINGS)
    ended = LastRun(**facts, error=console.printable(error), has_findings=has_findings, build=services.build())
    last_run.write(run.root, ended)
    _remember(run.tree)
    console.show(f"tested {ended.tested}, reused {ended.reused}", **facts)


def _remember(tree: Tree) -> None:
    with suppress(OSError):  # it only saves time
        tree.remember()
