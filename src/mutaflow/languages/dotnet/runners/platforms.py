"""Sets up a test project's isolated runs, under the platform that was chosen for it."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from mutaflow.languages.dotnet import frameworks
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.config import StrykerOptions
from mutaflow.languages.dotnet.projects import EvaluatedProject
from mutaflow.languages.dotnet.runners import run_settings
from mutaflow.languages.dotnet.runners.isolated import AssemblyLaunch, Platform
from mutaflow.languages.dotnet.runners.mtp import Mtp
from mutaflow.languages.dotnet.runners.probe import ProbeMap
from mutaflow.languages.dotnet.runners.results import AssemblyRunner
from mutaflow.languages.dotnet.runners.sandbox import Sandbox
from mutaflow.languages.dotnet.runners.vstest import VsTest
from mutaflow.languages.dotnet.runners.workers import RunnerMaker
from mutaflow.languages.dotnet.tools import version_numbers
from mutaflow.system.tree import Tree

# How a target's tests are run, chosen from its evaluated projects and the user's settings.


VSTEST_HOST = "microsoft.testplatform.testhost"
_MTP = "microsoft.testing.platform"


def global_json_asks_for_mtp(tree: Tree, project: EvaluatedProject) -> bool:
    """Whether `dotnet test` runs on Microsoft.Testing.Platform in this project's folder."""
    import json5

    folder = tree.root.joinpath(PurePosixPath(project.path)).resolve().parent
    files = (above / "global.json" for above in (folder, *folder.parents) if above.is_relative_to(tree.top.resolve()))
    nearest = next((file for file in files if file.is_file()), None)
    try:
        return bool(nearest and json5.loads(nearest.read_text("utf-8-sig"))["test"]["runner"].lower() == _MTP)
    except (ValueError, LookupError, TypeError, AttributeError):
        return False


def runs_under_vstest(project: EvaluatedProject, asks_for_mtp: bool) -> bool:
    """Whether the project's own `dotnet test` hands its tests to VSTest. `asks_for_mtp` is what global.json says."""
    framework = project.test_framework
    has_adapter = framework is frameworks.UNKNOWN or framework.adapter.lower() in project.packages
    # From version 2 on, Microsoft.Testing.Platform fails the VSTest target of SDK 10.
    refuses = version_numbers(project.packages.get(_MTP, "")) >= (2,) and version_numbers(project.sdk) >= (10,)
    leaves_vstest = project.is_mtp_application and (asks_for_mtp or project.redirects_to_mtp or refuses)
    return VSTEST_HOST in project.packages and has_adapter and not leaves_vstest


def platform_of(project: EvaluatedProject, options: StrykerOptions, asks_for_mtp: bool) -> Platform | None:
    """The platform of the project's isolated runs, or None if its tests run on neither."""
    if not runs_under_vstest(project, asks_for_mtp):
        return Platform.MTP if project.is_mtp_application else None
    # Only MTP shows which test of a program reaches a mutant, but only VSTest reads all of its run settings.
    shows_more = project.test_framework.is_a_program and not project.run_settings
    is_wanted = shows_more or options.get("test-runner") == "mtp"
    return Platform.MTP if project.is_mtp_application and is_wanted else Platform.VSTEST


def launch_of(
    build: Build,
    project: EvaluatedProject,
    test_filter: str,
    env: Mapping[str, str],
    scratch: Path,
    stop: threading.Event,
) -> AssemblyLaunch:
    """The assembly where it was built. The variables of its run settings hold for every framework and platform."""
    settings = build.run_settings_of(project)
    env = {**env, **run_settings.read(settings, project.test_framework).env}
    return AssemblyLaunch(build.space.root / project.assembly, env, scratch, stop, test_filter, settings)


def runner_of(
    project: EvaluatedProject, platform: Platform, launch: AssemblyLaunch, probe: ProbeMap | None = None
) -> AssemblyRunner:
    framework = project.test_framework
    if platform is Platform.MTP:
        return Mtp(launch, framework.takes_vstest_options, project.console, probe)
    return VsTest(launch, probe, sees_each_test=bool(framework.adapter) and not framework.is_a_program)


def prepare(project: EvaluatedProject, platform: Platform, test_filter: str) -> RunnerMaker:
    def make_runner(sandbox: Sandbox, stop: threading.Event) -> AssemblyRunner:
        launch = launch_of(sandbox.build, project, test_filter, sandbox.env, sandbox.scratch, stop)
        return runner_of(project, platform, replace(launch, assembly=sandbox.assembly_of(project)), sandbox.probe)

    return make_runner
