"""From evaluated projects to a layout, a runner and the doctor's findings."""

import json
from dataclasses import replace

import pytest

from mutaflow.languages.dotnet import doctor, layout
from mutaflow.languages.dotnet.config import config_for_stryker, limit_of
from mutaflow.languages.dotnet.projects import EvaluatedProject, ProjectReference, graph_of, restored_in
from mutaflow.languages.dotnet.runners.isolated import Platform
from mutaflow.languages.dotnet.runners.platforms import global_json_asks_for_mtp, platform_of, runs_under_vstest
from mutaflow.languages.dotnet.tools import BASE_RUNTIME, StrykerTool
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.limits import LONG, Limit
from mutaflow.system.tree import Tree

TARGET = Target("lib", "dotnet", "src/Lib.csproj", ("tests/T.csproj",))
VSTEST, MTP = "microsoft.testplatform.testhost", "microsoft.testing.platform"


def project(path, major=10, compiled=(), read=(), references=(), packages=()):
    packages = dict.fromkeys(packages, "1.0")
    return EvaluatedProject(
        path, f"net{major}.0", (major, 0), False, "10.0.100", "", "", (), compiled, read, references, packages
    )


def suite(major=10, **fields):
    return project(
        "tests/T.csproj", major, references=(ProjectReference(TARGET.project, f"net{major}.0", True),), **fields
    )


def graph(*projects, wanted="", runtimes=(10,)):
    return graph_of(projects, TARGET.project, TARGET.tests, wanted, set(runtimes))


@pytest.mark.parametrize(("wanted", "runtimes", "chosen"), [("", (8, 10), 10), ("", (8,), 8), ("net8.0", (8, 10), 8)])
def test_one_framework_is_chosen_and_the_project_follows_its_tests(wanted, runtimes, chosen):
    found = graph(
        suite(8), suite(10), project(TARGET.project, 8), project(TARGET.project), wanted=wanted, runtimes=runtimes
    )
    assert [each.runtime[0] for each in found.linked] == [chosen, chosen]


def test_tests_that_do_not_refer_to_the_project_are_refused():
    with pytest.raises(UsageError, match=r"dotnet add tests/T\.csproj reference src/Lib\.csproj"):
        graph(project("tests/T.csproj"), project(TARGET.project))


def test_each_file_is_code_a_setting_data_or_of_no_account(tmp_path):
    kinds = {
        "sources": ["shared/Linked.cs", "src/A.cs"],
        "code": ["shared/Linked.cs", "src/A.cs", "src/Program.cs", "tests/ATests.cs"],
        "settings": [
            "Directory.Build.props",
            "eng/all.targets",
            "gen/G.csproj",
            "global.json",
            *TARGET.tests,
            TARGET.project,
        ],
        "data": ["gen/G.cs", "key.snk", "src/embedded.md", "tests/A.verified.md", "tests/data/rows.csv"],
    }
    idle = [
        "README.md",
        "src/notes.md",
        "tests/README.md",
        "other/O.csproj",
        "other/Directory.Build.props",
        "src/x/X.csproj",
    ]
    for path in (*idle, *(path for paths in kinds.values() for path in paths)):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    source = project(
        TARGET.project,
        compiled=("src/A.cs", "src/Program.cs", "shared/Linked.cs", "src/obj/Made.cs"),
        read=("key.snk", "src/embedded.md"),
        references=(ProjectReference("gen/G.csproj", "", False),),
    )
    projects = graph(suite(compiled=("tests/ATests.cs",)), source, project("gen/G.csproj", compiled=("gen/G.cs",)))
    found = layout.files_of(Tree(tmp_path), replace(TARGET, exclude=("**/Program.cs",)), projects, {})
    assert {kind: list(getattr(found, kind)) for kind in kinds} == {
        kind: sorted(paths) for kind, paths in kinds.items()
    }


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


def test_the_config_keeps_the_users_settings_but_not_for_carriers():
    own = {"mutation-level": "Basic", "ignore-methods": ["Log"]}
    plain, injected = (config_for_stryker(own, "5.1.0", injected=each) for each in (False, True))
    assert (plain["mutation-level"], plain["ignore-methods"]) == ("Basic", ["Log"])
    assert (injected["mutation-level"], "ignore-methods" in injected) == ("Standard", False)


def test_strykers_timeout_settings_can_only_raise_the_limit():
    assert limit_of({"additional-timeout": 30_000, "timeout-ratio": 1.5}) == Limit(30, LONG.factor)


def test_the_doctor_names_a_missing_adapter():
    [finding] = doctor.platform_findings(suite(packages=("nunit", VSTEST)), {}, False)
    assert (finding.fix, finding.fatal) == ('dotnet add "tests/T.csproj" package NUnit3TestAdapter', True)


def fatal_findings(tests, installed):
    return [finding.what for finding in doctor.runtime_findings(tests, installed) if finding.fatal]


def test_the_doctor_names_a_missing_runtime_unless_the_tests_roll_forward(monkeypatch):
    monkeypatch.delenv("DOTNET_ROLL_FORWARD", raising=False)
    assert fatal_findings(suite(8), {BASE_RUNTIME: ["10.0.1"]})
    assert not fatal_findings(replace(suite(8), rolls_forward=True), {BASE_RUNTIME: ["10.0.1"]})


def test_the_doctor_names_a_missing_asp_net_core_runtime_that_a_referenced_project_needs(tmp_path):
    libraries = {"Web/1.0.0": {"type": "project", "frameworkReferences": ["Microsoft.AspNetCore.App"]}}
    (tmp_path / "assets").write_text(json.dumps({"targets": {"net10.0": libraries}, "project": {"frameworks": {}}}))
    needed = restored_in(str(tmp_path / "assets"), "net10.0").shared_frameworks
    tests, installed = replace(suite(), shared_frameworks=needed), {BASE_RUNTIME: ["10.0.1"]}
    [missing] = fatal_findings(tests, installed | {"Microsoft.AspNetCore.App": ["8.0.1"]})
    assert "needs the ASP.NET Core 10 runtime" in missing
    assert not fatal_findings(tests, installed | {"Microsoft.AspNetCore.App": ["10.0.0"]})


@pytest.mark.parametrize(
    ("version", "runtime", "says", "fatal"),
    [
        ("6.0.0", "10.0.1", "untested", False),
        ("5.1.0", "8.0.1", "needs .NET 10", True),
        ("4.16.0", "8.0.1", "4.16", False),
    ],
)
def test_the_doctor_judges_the_version_of_stryker(version, runtime, says, fatal):
    finding = doctor.tool_finding(StrykerTool(version, "a manifest"), [runtime])
    assert (says in finding.what, finding.fatal) == (True, fatal)
