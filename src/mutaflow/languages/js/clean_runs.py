"""Runs the tests with nothing instrumented, under Stryker's own runner and the user's settings for it."""

import json
import os
import re
from collections.abc import Generator
from dataclasses import replace

from mutaflow.languages.js import guards, workspaces
from mutaflow.languages.js.config import PLUGIN_FOLDER
from mutaflow.languages.js.events import FAILED, SKIPPED, Event
from mutaflow.languages.js.installed import installed_for
from mutaflow.languages.js.invocation import Ended, Launch, invoked
from mutaflow.languages.js.launch import launch_for
from mutaflow.languages.js.node import node_env
from mutaflow.languages.js.options import Mode
from mutaflow.languages.protocol import Job
from mutaflow.model.clean_runs import CleanRun, CompileError
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.mutants import Test
from mutaflow.system import processes
from mutaflow.system.run import Run
from mutaflow.system.workspace import Workspace

_ERROR = re.compile(r"^(\S.*?)\((\d+),\d+\): error (.*)", re.MULTILINE)


def clean_runs(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    with workspaces.reserved(run, target) as name:
        launch = _launch(launch_for(run, Job(target, ()), name, Mode(bare=True)), times, seconds)
        if errors := _type_errors(run, target, launch):
            yield CleanRun(errors=errors)
        run.count("engine_invocations")
        yield from _results(launch, times)


def _launch(launch: Launch, times: int, seconds: float) -> Launch:
    options = {
        **launch.options,
        "testRunner": "mutaflow-clean",
        "appendPlugins": [str(PLUGIN_FOLDER / each) for each in ("plugin.mjs", "clean-runs.mjs")],
        "disableBail": True,
        "concurrency": 1,
        "dryRunTimeoutMinutes": (times + 1) * seconds / 60,
    }
    runner = launch.order["runner"]
    assert isinstance(runner, dict)
    order = {**launch.order, "cleanRuns": times, "runner": {**runner, "related": False, "warm": False}}
    return replace(launch, options=options, order=order, max_silence=seconds)


def _results(launch: Launch, times: int) -> list[CleanRun]:
    output = ""
    with invoked(launch) as invocation:
        try:
            invocation.until_plan()  # there will be none
        except Ended as ended:
            output = ended.output.replace(f"{launch.space.root}{os.sep}", "")
        except RunFailed:
            return [CleanRun(aborted=f"the tests did not end within {launch.max_silence:.0f} s")]
    file = invocation.folder / "clean-runs.jsonl"
    lines = file.read_bytes().splitlines() if file.exists() else []
    results = [_parsed(json.loads(line), launch.space) for line in lines]
    return results[:times] if len(results) >= times else [CleanRun(aborted="\n".join(guards.relevant_lines(output)))]


def _parsed(result: Event, space: Workspace) -> CleanRun:
    def relative(text: str) -> str:
        return text.replace(f"{space.root}{os.sep}", "")

    tests: dict[Test, str] = {}
    for raw in (each for each in result.get("tests", ()) if each["status"] != SKIPPED):
        file = space.relative(raw["fileName"]) if raw.get("fileName") else None
        test = Test(raw["name"], raw["name"], file)
        failure = relative(raw.get("failureMessage") or "it failed") if raw["status"] == FAILED else ""
        tests[test] = tests.get(test) or failure
    return CleanRun(tests, unloadable=relative(result.get("errorMessage") or ""))


def _type_errors(run: Run, target: Target, launch: Launch) -> tuple[CompileError, ...]:
    """Test runners strip types unchecked, so only the project's own compiler can tell."""
    typescript = installed_for(run, target).find("typescript")
    if not typescript or not (launch.cwd / "tsconfig.json").exists():
        return ()
    argv: processes.Argv = ["node", typescript / "bin" / "tsc", "--noEmit", "--pretty", "false"]
    env, log = node_env() | launch.space.env, run.log(f"{target.name}-tsc")
    output = processes.run(argv, cwd=launch.cwd, log=log, env=env, max_silence=target.max_silence).output
    return tuple(
        CompileError(launch.space.relative(launch.cwd / file), int(line), message)
        for file, line, message in _ERROR.findall(output)
    )
