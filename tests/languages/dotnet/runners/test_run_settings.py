import pytest

from mutaflow.languages.dotnet import frameworks
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.runners import run_settings

NUNIT, XUNIT = frameworks.among(["nunit"]), frameworks.among(["xunit.extensibility.core"])


def read(tmp_path, inside, framework=NUNIT):
    (tmp_path / "my.runsettings").write_text(f"<RunSettings>{inside}</RunSettings>")
    return run_settings.read(tmp_path / "my.runsettings", framework)


def test_variables_and_parameters_are_taken_and_harmless_settings_passed_over(tmp_path):
    settings = read(
        tmp_path,
        "<RunConfiguration><MaxCpuCount>1</MaxCpuCount><EnvironmentVariables><A>1</A></EnvironmentVariables>"
        '</RunConfiguration><TestRunParameters><Parameter name="url" value="x" /></TestRunParameters>',
    )
    assert settings == run_settings.RunSettings({"A": "1"}, {"url": "x"})


def test_a_setting_that_could_change_a_result_is_named_unless_it_is_for_another_framework(tmp_path):
    inside = "<NUnit><DefaultTimeout>5</DefaultTimeout></NUnit>"
    assert read(tmp_path, inside).others == ("DefaultTimeout",)
    assert read(tmp_path, inside, XUNIT).others == ()


def test_a_file_that_is_no_xml_is_named(tmp_path):
    with pytest.raises(Unsupported, match=r"my\.runsettings cannot be read"):
        read(tmp_path, "<")


def test_the_config_file_of_an_assembly_comes_before_the_shared_one(tmp_path):
    (tmp_path / "xunit.runner.json").write_text('{"failSkips": true}')
    assert XUNIT.config(tmp_path / "T.dll") == {"failskips": True}
    (tmp_path / "T.xunit.runner.json").write_text("{}")
    assert XUNIT.config(tmp_path / "T.dll") == NUNIT.config(tmp_path / "U.dll") == {}
