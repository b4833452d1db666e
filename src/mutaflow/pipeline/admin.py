"""The admin commands, which look at tasks and run none: `list`, `info`, `forget` and `clean`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

from doit.cmd_base import DoitCmdBase
from doit.cmd_clean import Clean
from doit.cmd_forget import Forget
from doit.cmd_list import List
from doit.task import Task

from mutaflow.model.errors import MutaflowError
from mutaflow.pipeline import cleaning, freshness
from mutaflow.pipeline.load import load
from mutaflow.pipeline.printing import Printer
from mutaflow.pipeline.projects import project_of
from mutaflow.pipeline.selection import select, tasks_named
from mutaflow.pipeline.stages import reach
from mutaflow.pipeline.tasks import Outcome, StepTask, Work
from mutaflow.system import console, lock, workers
from mutaflow.system.files import make_ignored_folder

_MOST_SHOWN = 100
"""`info` cuts a list off after this many lines."""


def configure(parser: ArgumentParser) -> None:
    """Adds the arguments of one of the four. Each `dest` is the name of the same option in doit."""

    def switch(flags: str, dest: str, help: str) -> None:
        parser.add_argument(*flags.split(), dest=dest, action="store_true", help=help)

    command = parser.get_default("command")
    if command == "info":
        parser.usage = "%(prog)s [TASK...] [the flags of a run]"
        parser.set_defaults(forwards=True)
        return
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="a stage or a task; by default, all")
    if command == "list":
        switch("--all", "subtasks", "list the stages' tasks too")
        switch("-s --status", "status", "U is up to date, and R would run")
        switch("--deps", "list_deps", "list every task with the files that it depends on")
        switch("-q --quiet", "quiet", "only the names")
        switch("-p --private", "private", "list names that start with _ too")
        parser.add_argument("--sort", choices=("definition", "name"), default="definition", help="the order")
    elif command == "forget":
        parser.epilog = "The ledger keeps its verdicts."
        switch("-s --follow-sub", "forget_sub", "and the tasks that they need")
        switch("-a --all", "forget_all", "every task, even one that the pipeline no longer has")
    else:
        parser.epilog = "It never deletes the baseline, an edited file, or anything behind a link."
        switch("-n --dry-run", "dryrun", "only say what would be deleted")
        switch("-c --clean-dep", "cleandep", "and the outputs of the tasks that they need")
        switch("-a --clean-all", "cleanall", "the outputs of every task")
        switch("--forget", "cleanforget", "forget the tasks too")


def main(arguments: Namespace) -> None:
    commands = {"list": _list, "info": _info, "forget": _forget, "clean": _clean}
    with _opened(arguments) as work:
        commands[arguments.command](work, arguments)


@contextmanager
def _opened(arguments: Namespace) -> Iterator[Work]:
    pipeline = load(arguments.pipeline)
    project = project_of(pipeline, Printer(), workers.budget())
    run = project.run
    writes = arguments.command in ("forget", "clean")
    with lock.exclusive(make_ignored_folder(run.state), arguments.command, run.emit) if writes else nullcontext():
        # A plan may depend on what else the command runs, so `info` takes the words of a run.
        selection = select(pipeline, arguments.forwarded if arguments.command == "info" else [])
        yield Work(pipeline, project, selection, Outcome(), run.workers)


def _call_doit(work: Work, command: type[DoitCmdBase], arguments: Namespace, tasks: Callable[[], list[Task]]) -> str:
    names = tasks_named(arguments.tasks, work.needs)
    options = {name: value for name, value in vars(arguments).items() if name not in ("command", "tasks")}
    _, output = work.call_doit(command, names, tasks, **options)
    return output


def _show_lines(output: str) -> None:
    for line in output.splitlines():
        console.show(line.rstrip())


class _Statuses:
    """Asks doit whether tasks are up to date, and puts its reasons beside ours."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._own_reasons: dict[str, list[str]] = {}
        tasks = work.doit_tasks(lambda _: {"uptodate": [self._is_up_to_date]})
        self.tasks: dict[str, Task] = {task.name: task for task in tasks}
        self.reasons_to_run = cache(self._reasons_to_run)

    def _is_up_to_date(self, task: Task, values: freshness.Hashes) -> bool:
        try:
            reasons = self._work.steps[task.name].declare(task, values)
        except MutaflowError as error:
            reasons = [f"it cannot be planned yet: {error.what}"]
        self._own_reasons[task.name] = reasons
        return not reasons

    def _reasons_to_run(self, name: str) -> list[str]:
        database = self._work.database
        status = database.get_status(self.tasks[name], self.tasks, get_log=True)
        reasons = self._own_reasons[name]
        dependencies = self._work.steps[name].dependencies
        if dependencies and database.get_values(name):
            reasons = [*_changed_inputs(status.reasons, dependencies), *reasons]
        if status.status != "up-to-date" and not reasons:
            reasons = [f"output {path} is gone" for path in status.reasons["missing_target"]]
        return reasons


def _changed_inputs(doit_reasons: dict[str, Any], dependencies: freshness.Dependencies) -> list[str]:
    changes = dict.fromkeys(doit_reasons["changed_file_dep"], "changed")
    changes |= dict.fromkeys(doit_reasons["added_file_dep"], "is new")
    changes |= dict.fromkeys(doit_reasons["removed_file_dep"], "is gone")
    for path in changes:
        if dependencies.file_dep.get(path) == freshness.MISSING:
            changes[path] = "is gone"
    return [f"input {path} {change}" for path, change in sorted(changes.items())]


def _list(work: Work, arguments: Namespace) -> None:
    def tasks() -> list[Task]:
        statuses = _Statuses(work)
        for name, task in statuses.tasks.items():
            if task.has_subtask and arguments.status:  # by itself, doit calls no group up to date
                steps = work.pipeline.stages[name].steps
                is_up_to_date = bool(steps) and not any(statuses.reasons_to_run(step.name) for step in steps)
                task.update_deps({"uptodate": [is_up_to_date]})
            elif not task.has_subtask and arguments.list_deps:
                statuses.reasons_to_run(name)  # which gives the task its `file_dep`
        return list(statuses.tasks.values())

    arguments.subtasks |= arguments.list_deps  # a group has no files of its own
    _show_lines(_call_doit(work, List, arguments, tasks))


def _forget(work: Work, arguments: Namespace) -> None:
    _show_lines(_call_doit(work, Forget, arguments, lambda: work.doit_tasks(lambda _: {})))


def _clean(work: Work, arguments: Namespace) -> None:
    """doit chooses the tasks and their order. We delete, as doit would print an error as a traceback."""
    chosen: list[StepTask] = []

    def callbacks(task: StepTask) -> dict[str, object]:
        return {"clean": [lambda dryrun: chosen.append(task)]}

    _call_doit(work, Clean, arguments, lambda: work.doit_tasks(callbacks))
    for task in chosen:
        try:
            with task.blamed():
                plan = freshness.plan_of(task.step, task.context)
        except MutaflowError as error:
            console.warn(f'"{task.step.name}" was not cleaned: {error.what}')
            continue
        cleaning.clean(work.run, task.step, plan, work.pipeline.own_files, dry_run=arguments.dryrun)


def _info(work: Work, arguments: Namespace) -> None:
    statuses = _Statuses(work)

    class Info(DoitCmdBase):  # type: ignore[misc]
        """Takes the place of doit's `info`, which can only say that an `uptodate` check is false."""

        def _execute(self, pos_args: list[str]) -> None:
            for name in pos_args:
                steps = [step for step in work.pipeline.steps if name in (step.name, step.stage)]
                if not steps:
                    console.show(f"{name}\nstatus     : nothing to do, as there is no target")
                for step in steps:
                    _describe(work, statuses, step.name)

    work.call_doit(Info, work.selection.names, lambda: list(statuses.tasks.values()))


def _describe(work: Work, statuses: _Statuses, name: str) -> None:
    task = statuses.tasks[name]
    reasons = statuses.reasons_to_run(name)
    status = "run" if reasons else "up-to-date"
    needed = reach(task.task_dep, work.needs)
    stale = [other for other in work.steps if other in needed and statuses.reasons_to_run(other)]
    file_dep = list(task.file_dep)

    lines = [name, f"status     : {status}", *_bullets("*", reasons)]
    for title, tasks in {"task_dep": task.task_dep, "runs first": stale}.items():
        if tasks:
            lines.append(f"{title:11}: {', '.join(tasks)}")
    if file_dep:
        lines += ["file_dep   :", *_bullets("-", file_dep, f". `mutaflow list --deps {name}` lists all")]
    if task.targets:
        lines += ["targets    :", *_bullets("-", task.targets)]
    fields = {"reasons": reasons, "file_dep": file_dep, "targets": task.targets}
    console.show("\n".join(lines), task=name, status=status, **fields)


def _bullets(sign: str, items: Sequence[str], how_to_see_all: str = "") -> list[str]:
    lines = [f" {sign} {item}" for item in items[:_MOST_SHOWN]]
    if len(items) > _MOST_SHOWN:
        lines.append(f"   ... and {len(items) - _MOST_SHOWN:,} more{how_to_see_all}")
    return lines
