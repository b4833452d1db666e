"""Sets up a test project's isolated runs, under the platform that was chosen for it."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mutaflow.languages.dotnet.building import Build
from mutaflow.languages.dotnet.choices import Platform
from mutaflow.languages.dotnet.projects import Project
from mutaflow.languages.dotnet.runners import run_settings
from mutaflow.languages.dotnet.runners.isolated import Launch
from mutaflow.languages.dotnet.runners.mtp import Mtp
from mutaflow.languages.dotnet.runners.probe import Probe
from mutaflow.languages.dotnet.runners.results import AssemblyRunner
from mutaflow.languages.dotnet.runners.sandbox import Sandbox
from mutaflow.languages.dotnet.runners.vstest import VsTest
from mutaflow.languages.dotnet.runners.workers import RunnerMaker


def launch_of(
    build: Build, project: Project, test_filter: str, env: Mapping[str, str], scratch: Path, stop: threading.Event
) -> Launch:
    """The assembly where it was built. The variables of its run settings hold for every framework and platform."""
    settings = build.run_settings_of(project)
    env = {**env, **run_settings.read(settings, project.test_framework).env}
    return Launch(build.space.root / project.assembly, env, scratch, stop, test_filter, settings)


def runner_of(project: Project, platform: Platform, launch: Launch, probe: Probe | None = None) -> AssemblyRunner:
    framework = project.test_framework
    if platform is Platform.MTP:
        return Mtp(launch, framework.takes_vstest_options, project.console, probe)
    return VsTest(launch, probe, sees_each_test=bool(framework.adapter) and not framework.is_a_program)


def prepare(project: Project, platform: Platform, test_filter: str) -> RunnerMaker:
    def make_runner(sandbox: Sandbox, stop: threading.Event) -> AssemblyRunner:
        launch = launch_of(sandbox.build, project, test_filter, sandbox.env, sandbox.scratch, stop)
        return runner_of(project, platform, replace(launch, assembly=sandbox.assembly_of(project)), sandbox.probe)

    return make_runner
