from dataclasses import replace

import pytest

from mutaflow.languages.js.dry_run import DryRun
from mutaflow.languages.js.runners.driver import DriverReport, MutantHit, ReportedTest
from mutaflow.languages.js.runners.framework import LaunchResult
from mutaflow.languages.js.script import FrameworkLaunch
from mutaflow.languages.js.session import runner_choice
from mutaflow.languages.runner import Ending, RunResult
from mutaflow.model.events import RunnerKind

REPORT = DriverReport((ReportedTest("a.js", "one"),), ("a.js",), reloads=True)
RELOADS = LaunchResult(RunResult(Ending.PASSED), REPORT, [MutantHit("1", "a.js", "one")])


def choice(framework="vitest", setting="auto", result=RELOADS, is_warm=False):
    launch = FrameworkLaunch(framework, ("node",), "main.js", (), ".")
    return runner_choice(setting, [launch, launch], DryRun([result]), is_warm=is_warm)


def test_a_warm_runner_is_named_by_its_framework_and_needs_no_reason():
    warm = choice(is_warm=True)
    assert (warm.kind, warm.framework, warm.why) == (RunnerKind.WARM, "vitest", "")


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"setting": "stock"}, "the target has `runner: stock`"),
        ({"framework": "node:test"}, "it does not run node:test"),
        ({"result": replace(RELOADS, hits=[MutantHit("1", None, None)])}, "in processes of their own"),
        ({"result": replace(RELOADS, report=replace(REPORT, reloads=False))}, "configuration of vitest"),
        ({}, "acts the same after a reload"),
    ],
)
def test_new_processes_come_with_their_reason(settings, why):
    slower = choice(**settings)
    assert slower.kind is RunnerKind.NEW_PROCESSES and slower.why.endswith(why)
