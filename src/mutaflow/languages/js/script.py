"""How the project's test script starts its test frameworks. That is observed, and not read from the script's text.

The script runs once, with helpers/spy.cjs in each Node process. A process that turns out to be a test framework
records its arguments, variables and folder, and ends at once. So wrappers, nested scripts and shims all count.
"""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mutaflow.languages.js import build, workspaces
from mutaflow.languages.js.build import installed_for
from mutaflow.languages.js.config import config_of, framework_arguments
from mutaflow.languages.js.frameworks import FRAMEWORKS, HELPERS, Framework
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.projects import SCRIPTS, is_test
from mutaflow.languages.js.tools import node_env, preloading
from mutaflow.model.config import Target
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import environment, own_code, processes, reaper, secrets
from mutaflow.system.files import digest, digest_of, read_record, remove, write_atomically
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace, workspace

NPM_TEST = ("npm", "test")
_HOME, _TEMP = "<folder of the workspace>", "<temporary folder>"
_OF_COVERAGE_TOOLS = ("NODE_V8_COVERAGE", "NYC_", "NODE_PRELOAD_")
_OF_THE_MOMENT = ("_", "PWD", "OLDPWD", "SHLVL", reaper.VARIABLE)


@dataclass(frozen=True)
class FrameworkLaunch:
    """One start of a test framework."""

    framework: str
    node: tuple[str, ...]
    """Node, and its own options."""
    entry: str
    args: tuple[str, ...]
    cwd: str
    env: dict[str, str] = field(default_factory=dict)
    """The variables that the script set."""

    @property
    def row(self) -> Framework:
        return FRAMEWORKS[self.framework]

    @property
    def argv(self) -> list[str]:
        return [*self.node, self.entry, *self.args, *self.row.adds]

    def placed(self, space: Workspace) -> "FrameworkLaunch":
        """The same launch in this workspace."""
        return self._with({_HOME: str(space.top.parent), _TEMP: str(space.temp)})

    def unplaced(self, space: Workspace) -> "FrameworkLaunch":
        return self._with({str(space.top.parent): _HOME, str(space.temp): _TEMP})

    def _with(self, replacements: Mapping[str, str]) -> "FrameworkLaunch":
        def moved(text: str) -> str:
            for old, new in replacements.items():
                text = text.replace(old, new)
            return text

        node, args = tuple(map(moved, self.node)), tuple(map(moved, self.args))
        env = {name: moved(value) for name, value in self.env.items()}
        return FrameworkLaunch(self.framework, node, moved(self.entry), args, moved(self.cwd), env)


@dataclass(frozen=True)
class TestScript:
    """How a target's tests are run."""

    __test__ = False  # keeps pytest from collecting it

    line: str
    """The project's own command, as a person would type it."""
    command: tuple[str, ...]
    """It is empty where the Stryker config, and not a script, says how the framework is started."""
    launches: tuple[FrameworkLaunch, ...] = ()
    """These run all that the command tests. There are none if that cannot be said."""
    why_none: str = ""
    """Completes "because ..."."""
    replaces_script: bool = False
    """There is a test script, and the Stryker config gives the framework other arguments than it does."""


@until_refresh
def script_of(run: Run, target: Target) -> TestScript:
    return _cached(run, target)


def env_for(run: Run, target: Target, space: Workspace) -> dict[str, str | None]:
    """The variables for a command of the project's, with its packages' programs and its package manager on PATH."""
    project = workspaces.project_folder(space, target)
    folders = [folder / "node_modules" / ".bin" for folder in (project, *project.parents)]
    folders = [folder for folder in folders if folder.is_relative_to(space.top.parent)]
    packages = installed_for(run, target).packages
    installer = build.installer_of(run.tree, packages)
    if any(installer in script for script in packages.project.scripts.values()):
        folders += build.programs_of(run, packages, installer)
    path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    # pnpm would take the workspace's links for a broken install, and mend it.
    no_install = {f"{tool}_config_verify_deps_before_run": "false" for tool in ("npm", "pnpm")}
    return {**node_env(), **space.env, **no_install, "npm_config_loglevel": "error", "PATH": path}


def in_shell(command: str) -> tuple[str, ...]:
    return ("cmd", "/d", "/s", "/c", command) if sys.platform == "win32" else ("sh", "-c", command)


class ScriptObserver:
    """helpers/spy.cjs, set up for one run of a command."""

    def __init__(
        self,
        space: Workspace,
        env: Mapping[str, str | None],
        *,
        skip: bool,
        forgives: bool = False,
        left_out: Sequence[str] = (),
    ) -> None:
        """With `skip`, the frameworks run no test. Otherwise they only lose their rows' `drops`.

        Every other Node process is a step. `forgives` makes each one pass, and those in `left_out` end at once.
        """
        self._home = str(space.top.parent)
        self.folder = space.private / "spy"
        remove(self.folder)
        rows = [
            {"name": row.name, "packages": row.packages, "drops": row.drops, "adds": row.adds}
            for row in FRAMEWORKS.values()
        ]
        steps = [step.replace(_HOME, self._home) for step in left_out]
        order = {"frameworks": rows, "skip": skip, "forgives": forgives, "left_out": steps}
        write_atomically(self.folder / "order.json", json.dumps(order))
        self._option = preloading(HELPERS / "spy.cjs")
        self._stand_in_for_node(shutil.which("node") or "node")
        self.env = {**env, "PATH": f"{self.folder}{os.pathsep}{env['PATH']}", "MUTAFLOW_SPY": str(self.folder)}

    def records(self, name: str) -> list[Any]:
        file = self.folder / name
        return [json.loads(line) for line in file.read_bytes().splitlines()] if file.exists() else []

    def saw_a_failure(self) -> bool:
        runs = self.records("runs")
        return runs.count("started") > runs.count("passed")

    def failed_step(self) -> str | None:
        """The step that failed first, unless it only passed on the failure of a process that it started."""
        failed = self.records("failed")
        name = self.steps().get(failed[0]) if failed and not self.saw_a_failure() else None
        return name and name.replace(self._home, _HOME)

    def steps(self) -> dict[int, str]:
        """The command line of each step that started no other Node process, by its process id."""
        steps = self.records("steps")
        wrappers = {*self.records("wrappers"), *(step["parent"] for step in steps)}
        return {step["pid"]: step["name"] for step in steps if step["pid"] not in wrappers}

    def steps_that_only_log(self) -> list[str]:
        """The steps whose output no other step has read."""
        heard = {step["name"] for step in self.records("steps") if not step["only_logs"]}
        return [name.replace(self._home, _HOME) for name in self.steps().values() if name not in heard]

    def without_itself(self, value: str) -> str:
        """A variable's value as it would have been with no spy."""
        return value.replace(f"{self.folder}{os.pathsep}", "").replace(f"{self._option} ", "")

    def _stand_in_for_node(self, node: str) -> None:
        """Scripts often set NODE_OPTIONS themselves, so ours is added at the last moment."""
        if sys.platform == "win32":
            script = f'@setlocal\r\n@set NODE_OPTIONS={self._option} %NODE_OPTIONS%\r\n@"{node}" %*\r\n'
            write_atomically(self.folder / "node.cmd", script)
        else:
            script = f'NODE_OPTIONS={shlex.quote(self._option)}" $NODE_OPTIONS" exec {shlex.quote(node)} "$@"'
            write_atomically(self.folder / "node", f"#!/bin/sh\n{script}\n")
            (self.folder / "node").chmod(0o700)


def _cached(run: Run, target: Target) -> TestScript:
    file, key = run.tree.home / "js-test-script" / f"{digest(target.name)}.json", _key(run, target)
    saved = read_record(file, tuple[str, TestScript])
    if saved and saved[0] == key:
        return saved[1]
    script = _find(run, target)
    # A script may hand a secret on under another name. A model's tests must get its mask, and all others its value.
    if run.tree.HAS_GENERATED_TESTS:
        return script
    if secrets.masked(record := json.dumps([key, asdict(script)])) == record:
        write_atomically(file, record)
    else:
        remove(file)
    return script


def _key(run: Run, target: Target) -> str:
    """All that a script may depend on, but for the text of the sources and the tests."""
    layout, installed = layout_of(run, target), installed_for(run, target)
    others = [path for path in set(layout.code).difference(layout.sources) if not is_test(path)]
    others += [path for path in run.tree.files if path.rpartition("/")[2].startswith(".env")]
    scripts = " ".join(script for package in installed.packages.all for script in package.scripts.values())
    variables = {name: digest(value) for name, value in os.environ.items() if name in f"PATH NODE_OPTIONS {scripts}"}
    return digest_of(
        [
            run.tree.digest(sorted({*layout.settings, *layout.data, *others})),
            [layout.code, layout.sources, dict(layout.tools), str(installed.top)],
            {name: value for name, value in variables.items() if name not in _OF_THE_MOMENT},
            [config_of(run, target).options, own_code.digest()],
        ]
    )


def _find(run: Run, target: Target) -> TestScript:
    config, scripts = config_of(run, target), installed_for(run, target).packages.project.scripts
    framework = FRAMEWORKS.get(config.runner)
    if not framework:
        own = str(config.table("commandRunner").get("command", "")) if config.runner == "command" else ""
        why = "the Stryker config asks for that" if own else "its tests use no framework that has a driver"
        return TestScript(own or "npm test", in_shell(own) if own else NPM_TEST, why_none=why)
    script = TestScript("npm test", NPM_TEST)
    if "test" in scripts:
        run.emit(PhaseBegan(Phase.OBSERVING_TEST_SCRIPT, target.name))
        script = _observe(run, target, script)
    options = config.placed(Path(_HOME) / workspace(run.tree, "").top.name).table(framework.options_key)
    arguments = framework_arguments(framework, options)
    launches = [launch for launch in script.launches if launch.framework == framework.name]
    if arguments or not (script.launches or script.why_none):
        plain = launches or _observe(run, target, TestScript(framework.name, (framework.name,))).launches
        if not plain:
            return replace(script, why_none=f"{framework.name} could not be started")
        launch = replace(plain[0], args=tuple(arguments))
        script = TestScript(shlex.join([framework.name, *arguments]), (), (launch,), replaces_script=bool(launches))
    node_options = config.words("testRunnerNodeArgs")
    return replace(script, launches=tuple(replace(each, node=(*each.node, *node_options)) for each in script.launches))


def _observe(run: Run, target: Target, script: TestScript, seen: Sequence[str] | None = None) -> TestScript:
    """After a failure it runs the script again, and lets every step pass. The steps already `seen` then end at once."""
    forgives = seen is not None
    with workspaces.reserved(run, target) as name:
        space = workspaces.for_tests(run, target, name, {})
        # Some frameworks watch for edits unless they are in CI.
        env = {**env_for(run, target, space), "CI": "true"}
        if not shutil.which(script.command[0], path=env["PATH"]):
            return script
        spy = ScriptObserver(space, env, skip=True, forgives=forgives, left_out=seen or ())
        before = FolderState(space.top, workspaces.is_installed)
        coverage = spy.folder / "coverage"
        ended = processes.run(
            script.command,
            cwd=workspaces.project_folder(space, target),
            log=run.log(f"{target.name}-test-script"),
            env={**spy.env, "NODE_V8_COVERAGE": str(coverage)},
            max_silence=target.max_silence,
        )
        records = spy.records("launches")
        last_launch = max((record["at"] for record in records), default=0) / 1000
        written = [path for path in before.changes() if _is_script_written_before(space.top / path, last_launch)]
        ran = next(_sources_run(coverage, space, layout_of(run, target).sources), None)
        launches = tuple(
            _launch(record, spy, environment.for_child(space.top, env)).unplaced(space) for record in records
        )
        # V8 reports nothing for a process that a signal ends, as a server that a step has started.
        reported = {file.name.split("-")[1] for file in coverage.glob("coverage-*.json")}
        unseen = [step for pid, step in spy.steps().items() if str(pid) not in reported]
        has_effects = bool(before.remove_changes() or ran or unseen)
        without_effect = [] if has_effects else spy.steps_that_only_log()
        remove(spy.folder)
    if ended.code and not forgives:
        # With no test run, a coverage threshold fails, and would hide the steps after it.
        return _observe(run, target, script, without_effect)
    if written:
        return replace(script, why_none=f"a step of that script writes code for the tests, such as {written[0]}")
    if ran:
        return replace(script, why_none=f"that script runs {ran} outside the test frameworks that have a driver")
    if unseen:
        program = workspaces.as_the_user_sees(unseen[0], space)
        return replace(script, why_none=f"that script starts `{program}`, which may run your sources")
    if ended.code and launches:
        return replace(script, why_none="a step of that script fails unless the tests have run")
    return replace(script, launches=launches)


def _is_script_written_before(path: Path, time: float) -> bool:
    return path.name.endswith(SCRIPTS) and path.is_file() and path.stat().st_mtime <= time


def _sources_run(coverage: Path, space: Workspace, sources: Sequence[str]) -> Iterator[str]:
    """V8 lists every script that a process compiled. A linter or a type checker only reads the sources."""
    for file in sorted(coverage.glob("*.json")):
        urls = {
            script["url"].partition("?")[0] for script in (read_record(file, dict[str, Any]) or {}).get("result", ())
        }
        for source in sources:
            path = Path(os.path.normpath(space.root / source))
            if path.as_uri() in urls or str(path) in urls or f"file://{path}" in urls:
                yield source


def _launch(record: Mapping[str, Any], spy: ScriptObserver, inherited: Mapping[str, str]) -> FrameworkLaunch:
    variables = {name: spy.without_itself(value) for name, value in record["env"].items()}
    env = {
        name: value
        for name, value in variables.items()
        if value != inherited.get(name) and name not in _OF_THE_MOMENT and not name.startswith(_OF_COVERAGE_TOOLS)
    }
    return FrameworkLaunch(
        record["framework"], tuple(record["node"]), record["entry"], tuple(record["args"]), record["cwd"], env
    )
