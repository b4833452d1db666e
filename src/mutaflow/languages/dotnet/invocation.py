"""One run of stock Stryker.NET in a built workspace, watched as it goes."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.dotnet import guards, tool, workspaces
from mutaflow.languages.dotnet import log as logs
from mutaflow.languages.dotnet import report as reports
from mutaflow.languages.dotnet.building import Build
from mutaflow.languages.dotnet.folder import Pristine
from mutaflow.languages.dotnet.options import Options
from mutaflow.languages.dotnet.report import Report
from mutaflow.model.config import Target
from mutaflow.system import console, processes
from mutaflow.system.files import remove, write_atomically
from mutaflow.system.processes import Env
from mutaflow.system.run import Run

_OUTPUT = "stryker"


@dataclass(frozen=True)
class Invoked:
    report: Report
    log: str
    """With paths as the user knows them."""
    worker_seconds: float
    """What testing the mutants cost, over all workers."""


def invoke(run: Run, target: Target, build: Build, config: Options) -> Invoked:
    """With the target's own tests. Leaves the instrumented DLL beside them."""
    build.uninstrument()
    with ExitStack() as stack:
        # Stryker runs tests beside the DLL, and a file that they leave there would decide later verdicts.
        for dll in build.mutated:
            stack.callback(Pristine(dll, "built").put_back)
        invoked = against([build.space.root / each.path for each in build.graph.tests], run, target, build, config, {})
    asked, built = [each.path for each in build.graph.tests], logs.built_test_projects(invoked.log)
    if 0 < len(built) < len(asked):  # counted first, since a console may garble a path
        guards.enforce(guards.projects_not_run(asked, built))
    return invoked


def against(tests: Sequence[Path], run: Run, target: Target, build: Build, config: Options, env: Env) -> Invoked:
    """With these test projects."""
    space, output = build.space, build.space.private / _OUTPUT
    program = tool.program_of(tool.choose(run.tree, target), run.tree)
    remove(output)
    write_atomically(output / "config.json", json.dumps({"stryker-config": {**config, **_projects(build, tests)}}))
    run.count("engine_invocations")
    with ExitStack() as stack:
        watch = _Watch(target.name, build, stack)
        ended = processes.run(
            [program, "--config-file", output / "config.json", "--output", output, "--skip-version-check"],
            cwd=_folder(tests[0].parent, output),
            env={**workspaces.env_of(space), **build.hook, **env, "NO_COLOR": "1"},
            log=run.log(f"{target.name}-stryker-{space.top.parent.name}"),
            max_silence=target.max_silence,
            watch=watch,
        )
    run.count("testing_seconds", watch.seconds)
    log = workspaces.as_the_user_sees(ended.output, space)
    guards.enforce(guards.ended_badly(ended.code, log))
    report = _report(report_file(build), space.relative, log)
    watch.flag_if_foreign(complete=True)
    return Invoked(report, log, watch.seconds * int(str(config["concurrency"])))


def report_file(build: Build) -> Path:
    """That of the workspace's last invocation."""
    return build.space.private / _OUTPUT / "reports/mutation-report.json"


def _projects(build: Build, tests: Sequence[Path]) -> dict[str, object]:
    return {
        "project": os.path.normpath(build.space.root / build.graph.source.path),
        "test-projects": list(map(os.path.normpath, tests)),
        "target-framework": build.graph.source.framework or None,
    }


def _folder(of_tests: Path, spare: Path) -> Path:
    """The test project's, unless Stryker would adopt a solution there."""
    return spare if any(of_tests.glob("*.sln")) or any(of_tests.glob("*.slnx")) else of_tests


def _report(file: Path, relative: Callable[[str], str], log: str) -> Report:
    try:
        report = reports.parse(file.read_bytes(), relative)
    except FileNotFoundError:
        raise guards.no_report(log, "missing") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise guards.no_report(log, "cut short or malformed") from None
    if not report.files:
        raise guards.no_report(log, "empty")
    return report


class _Watch:
    """Takes each new piece of the log."""

    def __init__(self, name: str, build: Build, stack: ExitStack) -> None:
        self._name, self._build, self._stack = name, build, stack
        self._log = ""
        self._instrumented = self._flagged = False
        self._advance: Callable[[str], None] | None = None
        self._shown = 0
        self._began = 0.0
        self.seconds = 0.0

    def __call__(self, piece: str) -> None:
        unread = self._log[self._log.rfind("\n") + 1 :] + piece
        self._log += piece
        if refusal := guards.doomed(unread):
            raise refusal
        self.flag_if_foreign(complete=False)
        if not self._instrumented and logs.INSTRUMENTED in unread:
            self._instrumented = True
            self._build.drop_backups()
        if self._instrumented and (progress := logs.progress(self._log)):
            self._show(*progress)

    def flag_if_foreign(self, *, complete: bool) -> None:
        if not self._flagged and logs.is_foreign(self._log, complete=complete):
            self._flagged = True
            console.red_flag(
                f"{self._name}: Stryker's log no longer parses, so its progress and warnings go unseen. "
                "The report is still checked; to be rid of this, use Stryker.NET 4.16 to 5.1."
            )

    def _show(self, total: int, outcomes: list[str]) -> None:
        if total and self._advance is None:
            self._advance = self._stack.enter_context(console.progress(f"{self._name}: Stryker", total))
            self._began = time.monotonic()
        while self._advance and self._shown < len(outcomes):
            self._advance(outcomes[self._shown])
            self._shown += 1
            self.seconds = time.monotonic() - self._began
