"""What the warm host must do for every framework. Each has the same suite, written in its own way."""

import shutil
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from types import SimpleNamespace

import cases
import pytest
from driving import Project

from mutaflow.languages.dotnet.build import Build, fresh_build
from mutaflow.languages.dotnet.runners import probe, warm_host
from mutaflow.languages.dotnet.runners.results import AssemblyRequest
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.languages.runner import Ending, Isolation
from mutaflow.model.config import Target
from mutaflow.model.limits import LONG
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

TARGET = Target("lib", "dotnet", "src/Lib/Lib.csproj", ("tests/Suite/Suite.csproj",))
PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <OutputType>Exe</OutputType>
    <RunSettingsFilePath>$(MSBuildThisFileDirectory)region.runsettings</RunSettingsFilePath>
    <EnableMSTestRunner>{is_on_mtp}</EnableMSTestRunner>
  </PropertyGroup>
  <ItemGroup><ProjectReference Include="../../src/Lib/Lib.csproj" />{items}</ItemGroup>
</Project>"""
VSTEST = "Microsoft.NET.Test.Sdk/18.0.1"
SUITES = {
    "xunit 2": f"Xunit.cs xunit/2.9.3 {VSTEST}",
    "NUnit": f"NUnit.cs NUnit/4.6.1 {VSTEST}",
    "MSTest": "MSTest.cs MSTest.TestFramework/4.5.3 MSTest.TestAdapter/4.5.3",
    "xunit.v3": "Xunit.cs XunitV3.cs xunit.v3/4.0.3",
    "TUnit": "TUnit.cs TUnit/1.87.0",
}
"""The files in frameworks/ and the packages of each suite."""
OF_OTHER_VERSIONS = {
    "MSTest 4 on VSTest": f"MSTest.cs MSTest.TestFramework/4.0.2 MSTest.TestAdapter/4.0.2 {VSTEST}",
    "MSTest 3 on VSTest": f"MSTest.cs MSTest.TestFramework/3.11.1 MSTest.TestAdapter/3.11.1 {VSTEST}",
    "MSTest 3.7": "MSTest.cs MSTest.TestFramework/3.7.1 MSTest.TestAdapter/3.7.1",
    "xunit.v3 2": "Xunit.cs XunitV3.cs xunit.v3/2.0.3",
    "xunit.v3 3": "Xunit.cs XunitV3.cs xunit.v3/3.2.2",
    "xunit.v3 on VSTest": f"Xunit.cs XunitV3.cs xunit.v3.mtp-off/4.0.3 {VSTEST}",
    "TUnit 1.56": "TUnit.cs TUnit/1.56.0",
}
GOOD = {
    **dict.fromkeys(("Good.Passes", "Good.Prints", "Good.Rows", "Good.Slow", "Good.Waits"), "passed"),
    **dict.fromkeys(("Good+Nested.Waits", "Prepared.First", "Prepared.Second", "Sourced.Weighs"), "passed"),
    **{"Fresh.Visits": "passed", "Good.Skips": "skipped"},
}
BAD = dict.fromkeys(("Bad.Fails", "Bad.FailsToo"), "failed")
CLEAN_UP, CLASS_SET_UP, DATA_SOURCE, ASSEMBLY_SET_UP = 6, 7, 10, 11
"""The marks that the suites leave outside their tests."""


@dataclass(frozen=True)
class Suite:
    build: Build
    marks: probe.ProbeMap

    @contextmanager
    def host(self, test_filter=""):
        make_host = warm_host.prepare(self.build, self.build.graph.tests[0], test_filter)
        env = {"MAP": str(self.marks.map_file), "FIRST_MARK": str(probe._HEADER_BYTES)}
        sandbox = SimpleNamespace(
            assembly_of=lambda project: self.build.assemblies[0],
            env={**require_dotnet().env, **env},
            scratch=self.marks.map_file.parent,
            probe=self.marks,
        )
        with closing(make_host(sandbox, threading.Event())) as host:
            yield host


@pytest.fixture(scope="module", params=[*SUITES, *cases.in_the_matrix(*OF_OTHER_VERSIONS)])
def suite(request, tmp_path_factory):
    folder, parts = tmp_path_factory.mktemp("drivers"), (SUITES | OF_OTHER_VERSIONS)[request.param].split()
    project = Project.copy("dotnet-drivers", folder / "project")
    packages = [part.split("/") for part in parts if "/" in part]
    items = [f'<PackageReference Include="{name}" Version="{version}" />' for name, version in packages]
    items += [f'<Compile Include="../../frameworks/{part}" />' for part in parts if "/" not in part]
    project.write(TARGET.tests[0], PROJECT.format(items="".join(items), is_on_mtp=VSTEST not in parts))
    with (
        fresh_build(Run(Tree(project.root), 1), TARGET, {}) as build,
        closing(probe.ProbeMap(folder / "probe", 20, {})) as marks,
    ):
        output = build.assemblies[0].parent
        shutil.copytree(output, build.backup_of(output), dirs_exist_ok=True)  # as a session does
        yield Suite(build, marks)


@pytest.fixture(scope="module")
def host(suite):
    with suite.host() as host:
        yield host


@pytest.fixture(autouse=True)
def no_marks(suite):
    suite.marks.drain()


def run(host, *tests, omitted=(), isolation=Isolation.RELOADED, **options):
    names = {f"Suite.{test}": f"Suite.{test}".rpartition(".")[0] for test in tests}
    request = AssemblyRequest(names or None, isolation, LONG, omitted=[f"Suite.{test}" for test in omitted])
    return host.run(replace(request, **options))


def outcomes(result):
    return {
        name.removeprefix("Suite."): "failed" if test.failure else "skipped" if test.skipped else "passed"
        for name, test in result.tests.items()
    }


def test_a_run_with_coverage_goes_on_after_a_failure(host):
    assert outcomes(run(host, omitted=["Untidy.Passes"], takes_coverage=True)) == GOOD | BAD


def test_every_reload_passes_and_leaves_the_process_clean(host):
    for _ in range(3):
        result = run(host, omitted=["Untidy.Passes", *BAD])
        assert (outcomes(result), result.passed, result.dirty) == (GOOD, True, False), result.message


def test_another_run_stops_at_the_first_failure_and_cleans_up(suite, host):
    result = run(host, *BAD)
    assert len(result.failed) == 1 and "not so" in result.message
    assert (suite.marks.drain()[0] - {ASSEMBLY_SET_UP}, result.dirty) == ({CLEAN_UP}, False)
    assert outcomes(run(host, "Bad.FailsToo", isolation=Isolation.SAME_STATE)) == {"Bad.FailsToo": "failed"}


def test_only_the_requested_tests_and_their_data_sources_run(suite, host):
    set_up = run(host, takes_coverage=True).reached & {ASSEMBLY_SET_UP}  # xunit 2 has none
    assert outcomes(run(host, "Good.Rows", "Good.Passes", omitted=["Good.Passes"])) == {"Good.Rows": "passed"}
    assert suite.marks.drain()[0] == {2, 3} | set_up


def test_a_test_with_rows_of_the_librarys_types_runs_alone_after_each_reload(host):
    assert all(run(host, "Sourced.Weighs").passes("Suite.Sourced.Weighs") for _ in range(2))


def test_a_failed_clean_up_fails_the_last_test(host):
    assert outcomes(run(host, "Untidy.Passes")) == {"Untidy.Passes": "failed"}


def test_statics_last_until_the_next_reload(host):
    isolations = (Isolation.RELOADED, Isolation.SAME_STATE, Isolation.RELOADED)
    endings = [run(host, "Fresh.Visits", isolation=isolation).ending for isolation in isolations]
    assert endings == [Ending.PASSED, Ending.FAILED, Ending.PASSED]


def test_each_test_gets_what_it_reached_and_no_test_owns_a_set_up(host):
    result = run(host, omitted=["Untidy.Passes"], takes_coverage=True)
    of_no_test = {CLEAN_UP, CLASS_SET_UP, ASSEMBLY_SET_UP}
    own = {name: reached - of_no_test - {DATA_SOURCE} for name, reached in result.coverage.items()}
    assert {name.removeprefix("Suite."): reached for name, reached in own.items() if reached} == {
        **{"Good.Passes": {1}, "Good.Rows": {2, 3}, "Good.Slow": {4}, "Good.Waits": {5}},
        **{"Prepared.First": {8}, "Prepared.Second": {9}, "Good+Nested.Waits": {12}},
    }
    assert result.reached & of_no_test <= result.outside | result.unattributed
    assert {CLEAN_UP, CLASS_SET_UP, DATA_SOURCE} <= result.reached


def test_the_users_filter_holds(suite):
    categories = "Category=slow|TestCategory=slow"
    with suite.host(f"({categories})&FullyQualifiedName!~Rows|FullyQualifiedName=Suite.Fresh.Visits") as host:
        assert outcomes(run(host, takes_coverage=True)) == {"Good.Slow": "passed", "Fresh.Visits": "passed"}
