"""From evaluated projects to a layout, a runner and the doctor's findings."""

from dataclasses import replace

import pytest

from mutaflow.languages.dotnet import choices, doctor, layout
from mutaflow.languages.dotnet.projects import Project, Reference, graph_of
from mutaflow.languages.dotnet.tool import Tool
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system.tree import Tree

TARGET = Target("lib", "dotnet", "src/Lib.csproj", ("tests/T.csproj",))
VSTEST, MTP = "microsoft.testplatform.testhost", "microsoft.testing.platform"


def project(path, major=10, compiled=(), read=(), references=(), packages=()):
    packages = dict.fromkeys(packages, "1.0")
    return Project(
        path, f"net{major}.0", (major, 0), False, "10.0.100", "", "", (), compiled, read, references, packages
    )


def suite(major=10, **fields):
    return project("tests/T.csproj", major, references=(Reference(TARGET.project, f"net{major}.0", True),), **fields)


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
        references=(Reference("gen/G.csproj", "", False),),
    )
    projects = graph(suite(compiled=("tests/ATests.cs",)), source, project("gen/G.csproj", compiled=("gen/G.cs",)))
    found = layout.files_of(Tree(tmp_path), replace(TARGET, exclude=("**/Program.cs",)), projects, {})
    assert {kind: list(getattr(found, kind)) for kind in kinds} == {
        kind: sorted(paths) for kind, paths in kinds.items()
    }


@pytest.mark.parametrize(
    ("packages", "platform"),
    [
        (("xunit.extensibility.core", VSTEST), "vstest"),
        (("mstest.testframework", VSTEST, MTP), "vstest"),
        (("mstest.testframework", MTP), "mtp"),
        (("xunit.v3.extensibility.core", VSTEST, MTP), "mtp"),
        (("tunit.core", MTP), "mtp"),
    ],
)
def test_the_platform_follows_the_packages_whatever_the_config_says(packages, platform):
    projects = graph(suite(packages=packages), project(TARGET.project))
    assert choices.choose(TARGET, projects, {"test-runner": "vstest"}, lambda _: True).platform == platform


def test_the_config_keeps_the_users_settings_but_not_for_carriers():
    own, choice = (
        {"mutation-level": "Basic", "ignore-methods": ["Log"], "concurrency": 16},
        choices.Choice("vstest", "", ""),
    )
    plain, carriers = (choices.stryker_config(own, choice, "5.1.0", 4, carriers=each) for each in (False, True))
    assert (plain["mutation-level"], plain["ignore-methods"], plain["concurrency"]) == ("Basic", ["Log"], 4)
    assert (carriers["mutation-level"], "ignore-methods" in carriers) == ("Standard", False)


def test_the_doctor_names_a_missing_adapter():
    [finding] = doctor.runner_findings(graph(suite(packages=("nunit", VSTEST)), project(TARGET.project)), {}, "5.1.0")
    assert (finding.fix, finding.fatal) == ('dotnet add "tests/T.csproj" package NUnit3TestAdapter', True)


def test_the_doctor_names_a_missing_runtime_unless_the_tests_roll_forward(monkeypatch):
    monkeypatch.delenv("DOTNET_ROLL_FORWARD", raising=False)
    assert doctor.runtime_finding(suite(8), ["10.0.1"]).fatal
    assert not doctor.runtime_finding(replace(suite(8), rolls_forward=True), ["10.0.1"]).fatal


@pytest.mark.parametrize(
    ("version", "runtime", "says", "fatal"),
    [
        ("6.0.0", "10.0.1", "untested", False),
        ("5.1.0", "8.0.1", "needs .NET 10", True),
        ("4.16.0", "8.0.1", "4.16", False),
    ],
)
def test_the_doctor_judges_the_version_of_stryker(version, runtime, says, fatal):
    finding = doctor.tool_finding(Tool(version, "a manifest"), [runtime])
    assert (says in finding.what, finding.fatal) == (True, fatal)
