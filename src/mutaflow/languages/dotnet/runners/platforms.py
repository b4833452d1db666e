"""Which test platform runs a project's tests, and the set-up of its isolated runs."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mutaflow.languages.dotnet import frameworks
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.config import StrykerOptions
from mutaflow.languages.dotnet.projects import EvaluatedProject, global_json_value
from mutaflow.languages.dotnet.runners import run_settings
from mutaflow.languages.dotnet.runners.isolated import AssemblyLaunch, Platform
from mutaflow.languages.dotnet.runners.mtp import Mtp
from mutaflow.languages.dotnet.runners.probe import ProbeMap
from mutaflow.languages.dotnet.runners.results import AssemblyRunner
from mutaflow.languages.dotnet.runners.sandbox import Sandbox
from mutaflow.languages.dotnet.runners.vstest import VsTest
from mutaflow.languages.dotnet.runners.workers import RunnerMaker
from mutaflow.languages.dotnet.tools import version_numbers
from mutaflow.model.errors import UsageError
from mutaflow.system.tree import Tree

VSTEST_HOST = "microsoft.testplatform.testhost"
_MTP = "microsoft.testing.platform"


def global_json_asks_for_mtp(tree: Tree, project: EvaluatedProject) -> bool:
    """Whether `dotnet test` runs on Microsoft.Testing.Platform in this project's folder."""
    try:
        return global_json_value(tree, project.path, "test", "runner").lower() == _MTP
    except UsageError:  # MSBuild has got past this file, so it is ours to get past too
        return False


def runs_under_vstest(project: EvaluatedProject, asks_for_mtp: bool) -> bool:
    """Whether the project's own `dotnet test` hands its tests to VSTest.

    `asks_for_mtp` is what global.json says.
    """
    framework, packages = project.test_framework, project.packages
    has_adapter = framework is frameworks.UNKNOWN or framework.adapter.lower() in packages
    # From version 2 on, Microsoft.Testing.Platform fails the VSTest target of SDK 10.
    mtp_version, sdk_version = version_numbers(packages.get(_MTP, "")), version_numbers(project.sdk)
    refuses_vstest = mtp_version >= (2,) and sdk_version >= (10,)
    goes_to_mtp = asks_for_mtp or project.redirects_to_mtp or refuses_vstest
    leaves_vstest = project.is_mtp_application and goes_to_mtp
    return VSTEST_HOST in packages and has_adapter and not leaves_vstest


def platform_of(
    project: EvaluatedProject,
    options: StrykerOptions,
    asks_for_mtp: bool,
) -> Platform | None:
    """The platform of the project's isolated runs, or None if its tests run on neither."""
    if not runs_under_vstest(project, asks_for_mtp):
        return Platform.MTP if project.is_mtp_application else None
    # Only MTP shows which test of a program reaches a mutant. But only VSTest reads all of its run
    # settings.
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
    """The launch of an assembly where it was built.

    The variables of its run settings hold for every framework and platform.
    """
    assembly, settings = build.space.root / project.assembly, build.run_settings_of(project)
    env = {**env, **run_settings.read(settings, project.test_framework).env}
    return AssemblyLaunch(assembly, env, scratch, stop, test_filter, settings)


def runner_of(
    project: EvaluatedProject,
    platform: Platform,
    launch: AssemblyLaunch,
    probe: ProbeMap | None = None,
) -> AssemblyRunner:
    framework = project.test_framework
    if platform is Platform.MTP:
        return Mtp(launch, framework.takes_vstest_options, project.console, probe)
    sees_each_test = bool(framework.adapter) and not framework.is_a_program
    return VsTest(launch, probe, sees_each_test)


def prepare(project: EvaluatedProject, platform: Platform, test_filter: str) -> RunnerMaker:
    def make_runner(sandbox: Sandbox, stop: threading.Event) -> AssemblyRunner:
        launch = launch_of(sandbox.build, project, test_filter, sandbox.env, sandbox.scratch, stop)
        in_the_sandbox = replace(launch, assembly=sandbox.assembly_of(project))
        return runner_of(project, platform, in_the_sandbox, sandbox.probe)

    return make_runner
