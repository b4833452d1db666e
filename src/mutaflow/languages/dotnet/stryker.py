"""The one run of stock Stryker.NET. It makes and compiles every mutant, and tests none.

Stryker insists on running some test project first, so it gets a dummy one. That spares it the real tests.
"""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.dotnet import compiler, guards, tool, toolchain, workspaces
from mutaflow.languages.dotnet import log as logs
from mutaflow.languages.dotnet import report as reports
from mutaflow.languages.dotnet.building import Build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.options import Options
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import RedFlagRaised
from mutaflow.system import processes
from mutaflow.system.files import remove, write_atomically
from mutaflow.system.run import Run

_DUMMY_PROJECT = Path(__file__).parent / "msbuild/DummyTests.csproj"


@dataclass(frozen=True)
class Output:
    """The files that Stryker left."""

    report: Path
    library: Path
    """The project's DLL, with every mutant behind a switch."""


def make_mutants(run: Run, target: Target, build: Build, config: Options) -> Output:
    space, chosen = build.space, tool.choose(run.tree, target)
    guards.enforce(guards.too_old(chosen.version))
    program, folder = tool.program_of(chosen, run), space.private / "stryker"
    remove(folder)
    tests = _dummy_project(folder / "tests")
    projects = {
        "project": os.path.normpath(space.root / build.graph.source.path),
        "test-projects": [str(tests)],
        "target-framework": build.graph.source.framework or None,
    }
    write_atomically(folder / "config.json", json.dumps({"stryker-config": {**config, **projects}}))
    # Most of this run is the JIT's work on Roslyn. With the last run's list of methods, another core does it ahead.
    profile = {"DOTNET_MultiCoreJitProfile": str(space.private / "jit")}
    run.count("engine_invocations")
    ended = processes.run(
        [program, "--config-file", folder / "config.json", "--output", folder, "--skip-version-check"],
        cwd=tests.parent,
        env={**workspaces.env_for_tools(space), **build.hook, **profile, "NO_COLOR": "1"},
        log=run.log(f"{target.name}-stryker-{space.top.parent.name}"),
        max_silence=target.max_silence,
    )
    log = workspaces.as_the_user_sees(ended.output, space)
    guards.enforce(guards.ended_badly(ended.code, log))
    output = Output(folder / "reports/mutation-report.json", tests.parent / "bin" / build.original.name)
    _require_report(output.report, space.relative, log)
    if logs.is_foreign(log):
        what = (
            "Stryker's log no longer parses, so its warnings go unseen. "
            "The report is still checked; to be rid of this, use Stryker.NET 4.16 to 5.1."
        )
        run.emit(RedFlagRaised(what, target.name))
    return output


def _dummy_project(folder: Path) -> Path:
    try:
        program = compiler.compiled("DummyTests")
    except Unsupported as error:
        raise RunFailed(error.why, toolchain.INSTALL) from None
    for file in (program, program.with_suffix(".runtimeconfig.json")):
        write_atomically(folder / "bin" / file.name, file.read_bytes())
    return Path(shutil.copy(_DUMMY_PROJECT, folder))


def _require_report(file: Path, relative: Callable[[str], str], log: str) -> None:
    try:
        report = reports.parse(file.read_bytes(), relative)
    except FileNotFoundError:
        raise guards.no_report(log, "missing") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise guards.no_report(log, "cut short or malformed") from None
    if not report.files:
        raise guards.no_report(log, "empty")
