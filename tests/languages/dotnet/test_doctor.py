import json
from dataclasses import replace

import pytest
from languages.dotnet.evaluated import LIBRARY, VSTEST, suite

from mutaflow.languages.dotnet import doctor
from mutaflow.languages.dotnet.projects import restored_in
from mutaflow.languages.dotnet.tools import BASE_RUNTIME, StrykerTool
from mutaflow.system.tree import Tree


def test_the_doctor_names_a_missing_adapter():
    [finding] = doctor.examine_platform(suite(packages=("nunit", VSTEST)), {}, False)
    assert (finding.fix, finding.fatal) == ('dotnet add "tests/T.csproj" package NUnit3TestAdapter', True)


def fatal_findings(tests, installed):
    return [finding.what for finding in doctor.examine_runtime(tests, installed) if finding.fatal]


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
    finding = doctor.examine_stryker(StrykerTool(version, "a manifest"), [runtime])
    assert (says in finding.what, finding.fatal) == (True, fatal)


def test_the_doctor_names_the_keys_of_a_config_file_that_have_no_effect(library):
    path = "tests/Lib.Tests/stryker-config.yml"
    library.write(path, "stryker-config: {project: Lib, timeout: 5, concurrency: 2}")
    reserved, unknown = doctor.examine_config_file(Tree(library.root), LIBRARY)
    assert (reserved.what, reserved.fix) == (f"using {path}, except its `project` key", "")
    assert '"timeout" is not a key' in unknown.what
    assert (bool(unknown.fix), unknown.fatal) == (True, False)
