"""doit's commands that run no task: `list`, `info`, `forget` and `clean`."""

import io
import os
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from doit.cmd_base import TaskLoader2
from doit.cmd_clean import Clean
from doit.cmd_forget import Forget
from doit.cmd_list import List
from doit.cmdparse import CmdParseError
from doit.exceptions import InvalidCommand

from mutaflow.model.errors import MutaflowError, UsageError
from mutaflow.pipeline import created, freshness, hashes
from mutaflow.pipeline.load import Pipeline
from mutaflow.pipeline.selection import needs_of, select, tasks_named
from mutaflow.pipeline.stages import reach
from mutaflow.pipeline.tasks import Job, Outcome, Work
from mutaflow.system import console, lock, workers
from mutaflow.system.files import make_ignored_folder
from mutaflow.system.run import OUTPUT, STATE, Run

_DOITS = {"list": List, "forget": Forget, "clean": Clean}


def perform(pipeline: Pipeline, command: str, argv: Sequence[str]) -> None:
    run = Run(pipeline.tree, workers.budget())
    writes = command in ("forget", "clean")
    with lock.exclusive(make_ignored_folder(run.state), command) if writes else nullcontext():
        # A plan may depend on what else the command runs, so statuses are those of a run with the same words.
        work = Work(pipeline, run, select(pipeline, argv if command == "info" else []), Outcome(), run.workers)
        if command == "info":
            _info(work)
        else:
            _delegate(work, command, argv)


class _Loader(TaskLoader2):  # type: ignore[misc]
    def __init__(self, work: Work) -> None:
        super().__init__()
        self._work = work

    def load_doit_config(self) -> dict[str, object]:
        return {"default_tasks": list(self._work.pipeline.stages), "sort": "definition"}

    def load_tasks(self, cmd: object, pos_args: list[str]) -> list[Any]:
        tasks_named(pos_args, needs_of(self._work.pipeline))
        tasks = self._work.tasks(lambda job: not _reasons(job))
        for task in tasks:
            if job := self._work.jobs.get(task.name):
                task.clean = partial(_clean, self._work.pipeline, job)
            else:  # by itself, doit calls no group up to date
                task.uptodate = [check for each in tasks if each.subtask_of == task.name for check in each.uptodate]
        return tasks


def _delegate(work: Work, name: str, argv: Sequence[str]) -> None:
    command = _DOITS[name](task_loader=_Loader(work), bin_name="mutaflow")
    command.dep_manager, command.outstream = work.state, io.StringIO()
    try:
        command.parse_execute(list(argv))
    except (CmdParseError, InvalidCommand) as error:
        raise UsageError(str(error).strip(), f"See `mutaflow {name} --help`.") from None
    for line in command.outstream.getvalue().splitlines():
        console.show(line.rstrip())


def _reasons(job: Job) -> list[str]:
    try:
        return job.reasons()
    except MutaflowError as error:
        return [f"it cannot be planned yet: {error.what}"]


def _info(work: Work) -> None:
    needs = needs_of(work.pipeline)
    for name in work.selection.names:
        jobs = [job for job in work.jobs.values() if name in (job.step.name, job.step.stage)]
        if not jobs:
            console.show(f"{name}\nstatus     : nothing to do, as there is no target")
        for job in jobs:
            earlier = reach(needs[job.step.name], needs)
            _describe(job, needs[job.step.name], [each for each in work.jobs.values() if each.step.name in earlier])


def _describe(job: Job, needs: Sequence[str], earlier: Sequence[Job]) -> None:
    reasons = _reasons(job)
    status = "run" if reasons else "up-to-date"
    lists = {
        "needs": needs,
        "runs first": [each.step.name for each in earlier if _reasons(each)],
        "inputs": job.step.inputs,
        "outputs": job.step.outputs,
    }
    lines = [job.step.name, f"status     : {status}", *(f" * {reason}" for reason in reasons)]
    lines += [f"{title:11}: {', '.join(items)}" for title, items in lists.items() if items]
    console.show("\n".join(lines), task=job.step.name, status=status, reasons=reasons)


def _clean(pipeline: Pipeline, job: Job, _: object, dry_run: bool) -> None:
    try:
        with job.blamed():
            plan = freshness.plan_of(job.step, job.context)
    except MutaflowError as error:
        console.warn(f'"{job.step.name}" was not cleaned: {error.what}')
        return
    root, name = pipeline.root, job.step.name
    outputs = hashes.on_disk(root, (*plan.outputs, *plan.shared)) if plan.cleanable else []
    ours = {path for path in outputs if job.step.code.built_in and path.startswith((f"{OUTPUT}/", f"{STATE}/"))}
    written = ours | created.unedited(job.context.run, outputs)
    for path in sorted(written):
        file = root / path
        behind_no_link = file.parent.resolve() == file.parent  # nor above the root, as resolving removes `..`
        if behind_no_link and file not in (root / own for own in pipeline.own_files):
            console.show(f"{name}: {'would remove' if dry_run else 'removing'} {path}")
            if not dry_run:
                file.unlink()
                with suppress(OSError):  # it stops at the first folder that holds something
                    os.removedirs(file.parent)
    if kept := [path for path in outputs if path not in written]:
        others = f" and {len(kept) - 1} more" if kept[1:] else ""
        console.show(f"{name}: keeping {kept[0]}{others}, which it did not create, or which changed since")
