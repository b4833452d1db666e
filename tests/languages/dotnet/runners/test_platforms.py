from dataclasses import replace

import pytest
from languages.dotnet.evaluated import MTP, VSTEST, suite

from mutaflow.languages.dotnet.runners.isolated import Platform
from mutaflow.languages.dotnet.runners.platforms import global_json_asks_for_mtp, platform_of, runs_under_vstest
from mutaflow.system.tree import Tree


def application(*packages, mtp="1.9.0", **fields):
    tests = suite(packages=packages)
    return replace(tests, packages={**tests.packages, MTP: mtp}, is_mtp_application=True, **fields)


XUNIT3, ADAPTER = "xunit.v3.extensibility.core", "xunit.runner.visualstudio"


MSTEST = ("mstest.testframework", "mstest.testadapter", VSTEST)


@pytest.mark.parametrize(
    ("tests", "global_json", "is_vstest_its_own", "platform"),
    [
        (suite(packages=("xunit.extensibility.core", ADAPTER, VSTEST)), False, True, Platform.VSTEST),
        (suite(packages=(*MSTEST, MTP)), False, True, Platform.VSTEST),
        (application(*MSTEST), False, True, Platform.VSTEST),
        (application(*MSTEST), True, False, Platform.MTP),
        (application(*MSTEST, redirects_to_mtp=True), False, False, Platform.MTP),
        (application(*MSTEST, mtp="2.0.0"), False, False, Platform.MTP),
        (application(XUNIT3, ADAPTER, VSTEST), False, True, Platform.MTP),
        (application(XUNIT3, ADAPTER, VSTEST, run_settings="a.runsettings"), False, True, Platform.VSTEST),
        (suite(packages=(XUNIT3, ADAPTER, VSTEST)), False, True, Platform.VSTEST),
        (suite(packages=(XUNIT3,)), False, False, None),
        (application("tunit.core", VSTEST), False, False, Platform.MTP),
    ],
)
def test_the_platform_follows_the_project_whatever_the_config_says(tests, global_json, is_vstest_its_own, platform):
    assert runs_under_vstest(tests, global_json) is is_vstest_its_own
    assert platform_of(tests, {"test-runner": "vstest"}, global_json) is platform


def test_the_nearest_global_json_says_how_dotnet_test_runs(tmp_path):
    (tmp_path / "global.json").write_text('{"test": {"runner": "Microsoft.Testing.Platform"}} // a comment')
    (tmp_path / "tests").mkdir()
    assert global_json_asks_for_mtp(Tree(tmp_path), suite())
    (tmp_path / "tests/global.json").write_text("{}")
    assert not global_json_asks_for_mtp(Tree(tmp_path), suite())
