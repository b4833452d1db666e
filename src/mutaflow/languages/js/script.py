"""Finds out how the project's test script starts its test frameworks, by watching it run.

The script runs once, with helpers/observer.cjs in each Node process. A process that turns out to be
a test framework records its arguments, variables and folder, and ends at once. That is a launch.
Any other Node process, such as a linter or a wrapper, is a step. Nothing is read from the script's
text, so wrappers, nested scripts and shims all count.
"""

import json
import os
import posixpath
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mutaflow.languages.js import workspaces
from mutaflow.languages.js.build import command_env, in_shell, installation_for
from mutaflow.languages.js.config import Config, config_of, framework_arguments
from mutaflow.languages.js.frameworks import FRAMEWORKS, HELPERS, STRYKER_RUNNERS, Framework
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.projects import SCRIPTS, is_test, project_folder
from mutaflow.languages.js.tools import preload_option
from mutaflow.model.config import Target
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import environment, processes, reaper, secrets, store
from mutaflow.system.files import digest, digest_of, read_json, remove, write_atomically
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace, workspace

_HOME = "<folder of the workspace>"
_TEMP = "<temporary folder>"
_NO_DRIVER = "its tests use no framework that has a driver"
_COVERAGE_VARIABLES = ("NODE_V8_COVERAGE", "NYC_", "NODE_PRELOAD_")
"""The prefixes of the variables that coverage tools set."""
TRANSIENT_VARIABLES = ("_", "PWD", "OLDPWD", "SHLVL", reaper.VARIABLE)


@dataclass(frozen=True)
class FrameworkLaunch:
    """One start of a test framework by the test script."""

    framework: str
    node: tuple[str, ...]
    """Node, and its own options."""
    entry: str
    """The framework's main file. It is empty for a part of Node."""
    args: tuple[str, ...]
    cwd: str
    env: dict[str, str] = field(default_factory=dict)
    """The variables that the script set."""

    @property
    def row(self) -> Framework:
        return FRAMEWORKS[self.framework]

    @property
    def argv(self) -> list[str]:
        return [*self.node, *filter(None, [self.entry]), *self.args, *self.row.added_flags]

    def in_workspace(self, space: Workspace) -> "FrameworkLaunch":
        """The same launch, with this workspace's paths in place of the placeholders."""
        return self._replacing({_HOME: str(space.top.parent), _TEMP: str(space.temp)})

    def with_placeholders(self, space: Workspace) -> "FrameworkLaunch":
        """The same launch without this workspace's paths, so that any worker can use it."""
        return self._replacing({str(space.top.parent): _HOME, str(space.temp): _TEMP})

    def _replacing(self, replacements: Mapping[str, str]) -> "FrameworkLaunch":
        def moved(text: str) -> str:
            for old, new in replacements.items():
                text = text.replace(old, new)
            return text

        return replace(
            self,
            node=tuple(map(moved, self.node)),
            entry=moved(self.entry),
            args=tuple(map(moved, self.args)),
            cwd=moved(self.cwd),
            env={name: moved(value) for name, value in self.env.items()},
        )


@dataclass(frozen=True)
class TestScript:
    """How a target's tests are run."""

    __test__ = False  # keeps pytest from collecting it

    line: str
    """The project's own command, as a person would type it."""
    command: tuple[str, ...]
    """Its arguments. There are none where the Stryker config says how the framework starts."""
    launches: tuple[FrameworkLaunch, ...] = ()
    """The launches that together run all that the command tests, or none if that is unsure."""
    why_no_driver: str = ""
    """Why no drivers run the launches. It completes "because ..."."""
    side_steps: tuple[str, ...] = ()
    """The steps that load no source and write nothing, where another step does run the sources."""
    replaces_script: bool = False
    """Whether the Stryker config gives the framework other arguments than a test script does."""


NPM_TEST = TestScript("npm test", ("npm", "test"))


@until_refresh
def script_of(run: Run, target: Target) -> TestScript:
    """The target's test script. It is observed again only after a change that could affect it."""
    path = run.tree.home / "js-test-script" / f"{digest(target.name)}.json"
    record, key = store.CachedRecord(path, TestScript), _cache_key(run, target)
    if saved := record.load(key):
        return saved
    script = _find_script(run, target)
    # A script may hand a secret on under another name. A model's tests must then get its mask, and
    # all other tests its value, so neither is saved.
    if run.tree.HAS_GENERATED_TESTS:
        return script
    text = json.dumps(asdict(script))
    if secrets.masked(text) == text:
        record.save(script, key)
    else:
        record.remove()
    return script


def settings_of(run: Run, target: Target) -> list[str]:
    """The files that a tool may load as it starts: all but the sources, the tests and their data."""
    layout = layout_of(run, target)
    files = run.tree.files.keys() & {*layout.settings, *layout.build_inputs}
    files.update(path for path in set(layout.code).difference(layout.sources) if not is_test(path))
    files.update(path for path in run.tree.files if posixpath.basename(path).startswith(".env"))
    return sorted(files)


def _cache_key(run: Run, target: Target) -> str:
    """A hash of all that a script may depend on, but for the text of the sources and the tests."""
    layout = layout_of(run, target)
    installation = installation_for(run, target)
    files = {*settings_of(run, target), *(run.tree.files.keys() & layout.data)}
    scripts = [text for package in installation.packages.all for text in package.scripts.values()]
    mentioned = " ".join(["PATH", "NODE_OPTIONS", *scripts])
    variables = {
        name: digest(value)
        for name, value in os.environ.items()
        if name in mentioned and name not in TRANSIENT_VARIABLES
    }
    return digest_of(
        [
            run.tree.digest(sorted(files)),
            [layout.code, layout.sources, dict(layout.tools), dict(layout.build_inputs), str(installation.top)],
            variables,
            config_of(run, target).effective_options,
        ]
    )


def _find_script(run: Run, target: Target) -> TestScript:
    config = config_of(run, target)
    if config.runner == "command":
        return _asked_for_by(config)
    script = NPM_TEST
    if "test" in installation_for(run, target).packages.project.scripts:
        run.emit(PhaseBegan(Phase.OBSERVING_TEST_SCRIPT, target.name))
        script = _with_launches(run, target, script)

    starts_no_framework = not script.launches and not script.why_no_driver
    if framework := STRYKER_RUNNERS.get(config.runner):
        top = Path(_HOME) / workspace(run.tree, "").top.name
        options = config.in_workspace(top).table(framework.options_key)
        arguments = framework_arguments(framework, options)
        if arguments or starts_no_framework:
            script = _started_directly(run, target, script, framework, arguments)
    elif not script.launches:
        script = replace(script, why_no_driver=_NO_DRIVER)
    if titles := [launch.row.title for launch in script.launches if not launch.row.has_driver]:
        script = replace(script, why_no_driver=f"mutaflow has no driver for {titles[0]}")

    node_options = config.strings("testRunnerNodeArgs")
    launches = [replace(launch, node=(*launch.node, *node_options)) for launch in script.launches]
    return replace(script, launches=tuple(launches))


def _asked_for_by(config: Config) -> TestScript:
    if command := str(config.table("commandRunner").get("command", "")):
        why = "the Stryker config asks for that"
        return TestScript(command, in_shell(command), why_no_driver=why)
    return replace(NPM_TEST, why_no_driver=_NO_DRIVER)


def _started_directly(
    run: Run,
    target: Target,
    script: TestScript,
    framework: Framework,
    arguments: Sequence[str],
) -> TestScript:
    """The framework with these arguments. If the script starts it too, its variables stay."""
    by_script = [launch for launch in script.launches if launch.framework == framework.name]
    bare = TestScript(framework.name, (framework.name,))
    launches = by_script or _with_launches(run, target, bare).launches
    if not launches:
        return replace(script, why_no_driver=f"{framework.name} could not be started")
    return TestScript(
        line=shlex.join([framework.name, *arguments]),
        command=(),
        launches=(replace(launches[0], args=tuple(arguments)),),
        replaces_script=bool(by_script),
    )


def shown(step: str) -> str:
    """A step's command line, with its paths from the top of the repository."""
    return re.sub(rf"{_HOME}[\\/][^\\/]+[\\/]", "", step)


# Observing a script


class ScriptObserver:
    """helpers/observer.cjs, set up for one run of a command, and the records that it leaves."""

    def __init__(
        self,
        space: Workspace,
        env: Mapping[str, str | None],
        *,
        skip_tests: bool,
        ignore_failures: bool = False,
        skipped_steps: Sequence[str] = (),
    ) -> None:
        """Sets the observer up. A framework always loses the `dropped_flags` of its row.

        With `skip_tests`, a framework ends before it runs a test. With `ignore_failures`, every
        step passes. The `skipped_steps` end at once.
        """
        self.folder = space.private / "observer"
        self._home = str(space.top.parent)
        self._node_option = preload_option(HELPERS / "observer.cjs")
        request = {
            "frameworks": [asdict(framework) for framework in FRAMEWORKS.values()],
            "skip_tests": skip_tests,
            "ignore_failures": ignore_failures,
            "skipped_steps": [step.replace(_HOME, self._home) for step in skipped_steps],
        }
        remove(self.folder)
        write_atomically(self.folder / "request.json", json.dumps(request))
        self._write_node_shim(shutil.which("node") or "node")
        self.env = {
            **env,
            "PATH": f"{self.folder}{os.pathsep}{env['PATH']}",
            "MUTAFLOW_OBSERVER": str(self.folder),
        }

    def records(self, name: str) -> list[Any]:
        file = self.folder / name
        if not file.exists():
            return []
        return [json.loads(line) for line in file.read_bytes().splitlines()]

    def saw_a_framework_fail(self) -> bool:
        runs = self.records("runs")
        return runs.count("started") > runs.count("passed")

    def failed_step(self) -> str | None:
        """The step that failed first, unless it only passed on the failure of its own child."""
        failed = self.records("failed")
        if not failed or self.saw_a_framework_fail():
            return None
        step = self.steps().get(failed[0])
        return step and step.replace(self._home, _HOME)

    def steps(self) -> dict[int, str]:
        """The command line of each step that started no other Node process, by its process id."""
        steps = self.records("steps")
        wrappers = {*self.records("wrappers"), *(step["parent"] for step in steps)}
        return {step["pid"]: step["name"] for step in steps if step["pid"] not in wrappers}

    def steps_that_only_log(self, but: Collection[int]) -> list[str]:
        """The steps whose output no other step has read, but for those with these process ids."""
        read = {step["name"] for step in self.records("steps") if not step["only_logs"] or step["pid"] in but}
        unread = [step for step in self.steps().values() if step not in read]
        return [step.replace(self._home, _HOME) for step in unread]

    def launch(self, record: Mapping[str, Any], inherited: Mapping[str, str]) -> FrameworkLaunch:
        """The launch in a record, with only those variables that the script itself has set."""
        env = {}
        for name, value in record["env"].items():
            value = value.replace(f"{self.folder}{os.pathsep}", "")
            value = value.replace(f"{self._node_option} ", "")
            is_incidental = name in TRANSIENT_VARIABLES or name.startswith(_COVERAGE_VARIABLES)
            if value != inherited.get(name) and not is_incidental:
                env[name] = value
        return FrameworkLaunch(
            framework=record["framework"],
            node=tuple(record["node"]),
            entry=record["entry"],
            args=tuple(record["args"]),
            cwd=record["cwd"],
            env=env,
        )

    def _write_node_shim(self, node: str) -> None:
        """Puts a `node` on PATH that loads the observer. A script may set NODE_OPTIONS itself."""
        if sys.platform == "win32":
            options = f"@set NODE_OPTIONS={self._node_option} %NODE_OPTIONS%"
            script = f'@setlocal\r\n{options}\r\n@"{node}" %*\r\n'
            write_atomically(self.folder / "node.cmd", script)
        else:
            options = f'NODE_OPTIONS={shlex.quote(self._node_option)}" $NODE_OPTIONS"'
            script = f'#!/bin/sh\n{options} exec {shlex.quote(node)} "$@"\n'
            write_atomically(self.folder / "node", script)
            (self.folder / "node").chmod(0o700)


@dataclass(frozen=True)
class _Observation:
    """What a script did when its frameworks ran no test."""

    failed: bool = False
    launches: tuple[FrameworkLaunch, ...] = ()
    written_code: Sequence[str] = ()
    """The scripts that a step wrote before the last launch."""
    sources_run: Sequence[str] = ()
    """The sources that a step loaded."""
    unseen_steps: Sequence[str] = ()
    """The steps for which it is unknown what they loaded."""
    side_steps: tuple[str, ...] = ()
    """The steps that ran no source, and are known to have had no effect on the others."""

    @property
    def why_no_driver(self) -> str:
        """Why the launches alone would not test what the script does. It is empty if they would."""
        if self.written_code:
            example = self.written_code[0]
            return f"a step of that script writes code for the tests, such as {example}"
        if self.sources_run:
            example = self.sources_run[0]
            return f"that script runs {example} outside the test frameworks that have a driver"
        if self.unseen_steps:
            return f"that script starts `{self.unseen_steps[0]}`, which may run your sources"
        if self.failed and self.launches:
            return "a step of that script fails unless the tests have run"
        return ""


def _with_launches(run: Run, target: Target, script: TestScript) -> TestScript:
    """The script with its launches, or with the reason why it has to run whole."""
    seen = _observe(run, target, script.command)
    skipped = seen.side_steps if seen.failed and not seen.sources_run else ()
    if seen.failed:
        # With no test run, a coverage threshold fails, and would hide the steps after it.
        seen = _observe(run, target, script.command, ignore_failures=True, skipped_steps=skipped)
    if seen.why_no_driver:
        side_steps = (*skipped, *seen.side_steps) if seen.sources_run else ()
        return replace(script, why_no_driver=seen.why_no_driver, side_steps=side_steps)
    return replace(script, launches=seen.launches)


def _observe(
    run: Run,
    target: Target,
    command: Sequence[str],
    *,
    ignore_failures: bool = False,
    skipped_steps: Sequence[str] = (),
) -> _Observation:
    with workspaces.reserved(run) as name:
        space = workspaces.for_tests(run, target, name, {})
        # Some frameworks watch for edits unless they are in CI.
        env = {**command_env(run, target, space), "CI": "true"}
        if not shutil.which(command[0], path=env["PATH"]):
            return _Observation()
        observer = ScriptObserver(
            space,
            env,
            skip_tests=True,
            ignore_failures=ignore_failures,
            skipped_steps=skipped_steps,
        )
        before = workspaces.state_of(space)
        coverage = observer.folder / "coverage"
        ended = processes.run(
            command,
            cwd=project_folder(space, target),
            log=run.log(f"{target.name}-test-script"),
            env={**observer.env, "NODE_V8_COVERAGE": str(coverage)},
            max_silence=target.max_silence,
        )

        records = observer.records("launches")
        inherited = environment.for_child(space.top, env)
        launches = [observer.launch(record, inherited) for record in records]
        last_launch = max((record["at"] for record in records), default=0) / 1000
        changed = before.changes()
        written = [path for path in changed if _is_older_code(space.top / path, last_launch)]
        run_by = _sources_run(coverage, space, layout_of(run, target).sources)
        sources_run = sorted(set[str]().union(*run_by.values()))
        unseen = _steps_without_coverage(observer, coverage)
        before.remove_changes()
        # A step that runs sources is a test, and may write reports.
        has_effects = any(map(_is_code, changed)) if run_by else changed or unseen
        observation = _Observation(
            failed=bool(ended.code),
            launches=tuple(launch.with_placeholders(space) for launch in launches),
            written_code=written,
            sources_run=sources_run,
            unseen_steps=[workspaces.with_user_paths(step, space) for step in unseen],
            side_steps=() if has_effects else tuple(observer.steps_that_only_log(but=run_by)),
        )
        remove(observer.folder)
    return observation


def _is_code(path: str) -> bool:
    return path.endswith(SCRIPTS)


def _is_older_code(path: Path, time: float) -> bool:
    return _is_code(path.name) and path.is_file() and path.stat().st_mtime <= time


def _sources_run(coverage: Path, space: Workspace, sources: Sequence[str]) -> dict[int, set[str]]:
    """The sources that V8 has compiled, by the id of the process. A linter or `tsc` only reads them."""
    source_at: dict[str, str] = {}
    for source in sources:
        path = Path(os.path.normpath(space.root / source))
        source_at |= dict.fromkeys((path.as_uri(), str(path), f"file://{path}"), source)
    found: dict[int, set[str]] = {}
    for file in coverage.glob("coverage-*.json"):
        scripts = (read_json(file, dict[str, Any]) or {}).get("result", ())
        for url in source_at.keys() & {script["url"].partition("?")[0] for script in scripts}:
            found.setdefault(int(file.name.split("-")[1]), set()).add(source_at[url])
    return found


def _steps_without_coverage(observer: ScriptObserver, coverage: Path) -> list[str]:
    """The steps that a signal ended, such as a server. V8 reports nothing for those."""
    reported = {file.name.split("-")[1] for file in coverage.glob("coverage-*.json")}
    return [step for pid, step in observer.steps().items() if str(pid) not in reported]
