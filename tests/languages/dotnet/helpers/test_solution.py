"""The solution of the C# helpers: its unit tests, and that it agrees with the build on a user's machine."""

import re
from pathlib import Path

import pytest
from defusedxml import ElementTree

from mutaflow.languages.dotnet import compiler, frameworks
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.system import own_code, processes

SOLUTION = compiler.HELPERS / "Helpers.slnx"
PROJECTS = sorted(compiler.HELPERS.rglob("*.csproj"))
UNIT_TESTS = Path(__file__).with_name("Helpers.Tests.csproj")


def test_the_solution_lists_every_project():
    listed = [SOLUTION.parent / entry.get("Path") for entry in ElementTree.parse(SOLUTION).iter("Project")]
    assert sorted(path.resolve() for path in listed) == sorted(path.resolve() for path in (*PROJECTS, UNIT_TESTS))


def test_every_csharp_file_of_the_package_is_compiled_into_a_helper():
    compiled = {source for project in PROJECTS for source in compiler.read_project(project.stem).sources}
    assert compiled == set(Path(own_code.__file__).parents[1].rglob("*.cs"))


@pytest.mark.parametrize("file", [*PROJECTS, SOLUTION.with_name("Directory.Build.props")], ids=lambda file: file.stem)
def test_no_project_chooses_its_sources_in_a_way_that_only_msbuild_follows(file):
    for element in ElementTree.parse(file).iter():
        assert element.tag not in ("Compile", "Using", "ImplicitUsings", "Import", "EmbeddedResource")
        assert "Condition" not in element.attrib


def test_a_helper_holds_the_projects_that_it_references():
    host = compiler.read_project("WarmHost.Xunit")
    assert (host.file_name, host.is_a_program) == ("mutaflow.host.xunit.dll", True)
    assert {source.parent.name for source in host.sources} == {"WarmHost.Xunit", "WarmHost", "ProbeMap", "Rpc"}
    assert not compiler.read_project("Probe").is_a_program


def test_each_framework_with_a_driver_has_a_host():
    hosts = {project.stem for project in PROJECTS if project.stem.startswith("WarmHost.")}
    assert {row.driver.helper for row in frameworks.FRAMEWORKS if row.driver} == hosts


@pytest.mark.engine
def test_the_unit_tests_pass_and_leave_no_file_in_the_package(tmp_path):
    dotnet, before = require_dotnet(), set(compiler.HELPERS.rglob("*"))
    argv = [dotnet.program, "test", UNIT_TESTS, "-maxCpuCount:1", "-p:RunAnalyzers=false"]
    argv += ["-p:UseSharedCompilation=true"]
    ended = processes.run(argv, cwd=UNIT_TESTS.parent, log=tmp_path / "log", env=dotnet.env)
    assert ended.code == 0, ended.output
    assert re.search(r"Passed!.* Skipped: +0, Total: +[1-9]", ended.output), ended.output
    assert set(compiler.HELPERS.rglob("*")) == before
