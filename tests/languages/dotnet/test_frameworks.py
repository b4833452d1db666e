import pytest
from languages.dotnet.evaluated import TARGET, project

from mutaflow.languages.dotnet.frameworks import platform_setting
from mutaflow.languages.dotnet.runners.warm_host import why_no_warm_host

XUNIT = ("xunit.v3.extensibility.core", "xunit.runner.visualstudio")


@pytest.mark.parametrize(
    ("packages", "why"),
    [
        (XUNIT, ""),
        ((*XUNIT, "xunit.extensibility.core"), ""),
        ((*XUNIT, "mstest.testframework"), ""),
        ((*XUNIT, "mstest.testframework", "mstest.testadapter"), "one assembly has tests of both xunit.v3 and MSTest"),
    ],
)
def test_an_assembly_runs_warm_only_if_one_driver_finds_all_its_tests(packages, why):
    assert why_no_warm_host(TARGET, project("tests/T.csproj", packages=packages), {}) == why


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        (None, ""),
        ('{"region": "eu", "platformOptions": {}}', ""),
        ('{"platformOptions": {}, "mstest": {}}', "mstest"),
        ("// a comment\n{}", "something that is not plain JSON"),
    ],
)
def test_a_setting_of_the_platform_counts_if_it_could_change_a_result(tmp_path, text, setting):
    if text:
        (tmp_path / "T.testconfig.json").write_text(text)
    assert platform_setting(tmp_path / "T.dll") == setting
