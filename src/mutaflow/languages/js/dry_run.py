"""Starts StrykerJS, follows it up to its plan, and holds the dry run against the guards."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.js import copies, guards, workspaces
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.events import Plan, parse_plan
from mutaflow.languages.js.installed import installed_for
from mutaflow.languages.js.invocation import Ended, Invocation, Launch, invoked
from mutaflow.languages.js.launch import launch_for
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.node import major, node_env, version_of
from mutaflow.languages.js.options import Mode
from mutaflow.languages.js.sources import project_files
from mutaflow.languages.protocol import Job
from mutaflow.model.errors import MutaflowError
from mutaflow.model.text import counted
from mutaflow.system import processes
from mutaflow.system.console import warn
from mutaflow.system.files import digest, digest_of, write_atomically
from mutaflow.system.run import Run

_SPAWNERS = (b"child_process", b"execa", b"worker_threads")


@dataclass(frozen=True)
class DryRun:
    launch: Launch
    invocation: Invocation
    plan: Plan


@contextmanager
def dry_run(run: Run, job: Job, name: str, mode: Mode) -> Iterator[DryRun]:
    launch = launch_for(run, job, name, mode)
    run.count("engine_invocations")
    try:
        with invoked(launch) as invocation:
            plan = parse_plan(invocation.until_plan(), launch.space.relative, _separator(run, job))
            yield DryRun(launch, invocation, plan)
            if _has_teardown(run, job):
                invocation.finish()
    except Ended as ended:
        raise _diagnosis(run, job, launch, ended) from None


def checked_dry_run(run: Run, job: Job, name: str, running: ExitStack) -> DryRun:
    """The tests run twice, unless these very tests are known to pass twice and the runner isolates them."""
    target, layout = job.target, layout_of(run, job.target)
    others = sorted({*layout.code, *layout.settings, *layout.data}.difference(layout.sources))
    memory = run.tree.home / "js-repeatable" / digest(target.name)
    state = digest_of([run.tree.digest(others), dict(layout.tools)])
    known = memory.exists() and memory.read_text() == state
    mode = Mode(repeat=config_of(run, target).runner == "mocha" or not known)
    dry = running.enter_context(dry_run(run, job, name, mode))
    if refusal := _refusal(run, job, dry):
        raise refusal
    if failures := dry.plan.unrelated_failures:
        if not _pass_on_their_own(run, job):
            raise guards.failing_tests(failures, str(dry.launch.log))
        warn(f"{target.name}: a test that imports no source fails when instrumented, and is left out: {failures[0]}")
    elif not known:
        _warn_of_files_not_run(run, job, dry.plan)
    write_atomically(memory, state)
    return dry


def _refusal(run: Run, job: Job, dry: DryRun) -> MutaflowError | None:
    whole = not job.carriers and set(layout_of(run, job.target).sources) <= set(job.files)
    files = sorted(dry.plan.files.keys() & run.tree.files.keys()) if whole else []
    spawning = [path for path in files if any(word in run.tree.read(path) for word in _SPAWNERS)]
    # Under Mocha, state that is only in memory is cured by a new process for each mutant.
    curable = config_of(run, job.target).runner == "mocha" and dry.plan.second_failures and not _tests_wrote(dry)
    return (
        guards.built_copy(copies.tripped(dry.launch.space))
        or guards.no_tests(dry.plan)
        or (None if curable else guards.state_left_behind(dry.plan))
        or guards.out_of_process(dry.plan, spawning)
    )


def _tests_wrote(dry: DryRun) -> bool:
    """A new or deleted file shows in the time of its folder."""
    space = dry.launch.space
    paths = [
        os.path.join(folder, name)
        for top in (space.top, space.temp)
        for folder, _, names in os.walk(top)
        if Path(folder) != dry.invocation.folder
        for name in (".", *names)
    ]
    return any(os.lstat(path).st_mtime >= dry.plan.began for path in paths)


def _warn_of_files_not_run(run: Run, job: Job, plan: Plan) -> None:
    own = set(project_files(run.tree, job.target).values()).intersection(layout_of(run, job.target).code)
    if missing := guards.files_not_run(plan, sorted(own)):
        what = counted(len(missing), "test file")
        warn(f"{job.target.name}: the test runner's configuration leaves out {what}: {', '.join(missing[:5])}")


def _diagnosis(run: Run, job: Job, launch: Launch, ended: Ended) -> MutaflowError:
    output = _vitest_output(run, job, launch) if guards.NOT_LOADED in ended.output else ended.output
    lines = guards.relevant_lines(output.replace(f"{launch.space.root}{os.sep}", ""))
    if not guards.tests_failed(ended.output) or guards.found_no_tests(output):
        return guards.failure(ended.code, output, str(launch.log))
    failure = guards.failing_tests(lines, str(launch.log))
    return guards.only_when_instrumented(failure) if _pass_on_their_own(run, job) else failure


def _pass_on_their_own(run: Run, job: Job) -> bool:
    """Runs the tests on the code as it is, to tell whose fault a failure is."""

    def attempt() -> bool:
        with workspaces.reserved(run, job.target) as name:
            launch = launch_for(run, Job(job.target, ()), name, Mode(bare=True))
            run.count("engine_invocations")
            try:
                with invoked(launch) as invocation:
                    return "unrelated" not in invocation.until_plan()
            except Ended:
                return False

    return run.once(("js tests pass", job.target.name), attempt)


def _vitest_output(run: Run, job: Job, launch: Launch) -> str:
    """Vitest's own words, which Stryker 9.6.1 drops."""
    vitest = installed_for(run, job.target).find("vitest") or Path()
    chosen = config_of(run, job.target).placed(launch.space.top).table("vitest")
    flags = [f"--{flag}={chosen[key]}" for key, flag in (("configFile", "config"), ("dir", "dir")) if key in chosen]
    argv = ["node", str(vitest / "vitest.mjs"), "run", "--reporter=dot", "--coverage.enabled=false", *flags]
    env = node_env() | launch.space.env
    return processes.run(argv, cwd=launch.cwd, log=launch.log, env=env, max_silence=launch.max_silence).output


def _separator(run: Run, job: Job) -> str:
    vitest = config_of(run, job.target).runner == "vitest" and installed_for(run, job.target).find("vitest")
    return " > " if vitest and major(version_of(vitest)) >= 5 else " "


def _has_teardown(run: Run, job: Job) -> bool:
    """Vitest undoes a global set-up only when it closes."""
    configs = (path for path in layout_of(run, job.target).settings if "vite" in path)
    return any(b"globalSetup" in run.tree.read(path) for path in configs)
