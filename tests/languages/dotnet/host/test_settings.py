import pytest

from mutaflow.languages.dotnet.bench import Framework, Suite, Unsupported
from mutaflow.languages.dotnet.host.settings import Settings, read


def suite(folder, inside=None):
    path = folder / "my.runsettings"
    path.write_text(f"<RunSettings>{inside}</RunSettings>", encoding="utf-8-sig")
    return Suite(folder / "Lib.Tests.dll", Framework.XUNIT2, path if inside else None)


def test_variables_and_parameters_are_taken_from_run_settings(tmp_path):
    inside = """
        <RunConfiguration>
          <MaxCpuCount>1</MaxCpuCount><EnvironmentVariables><A>é</A></EnvironmentVariables>
        </RunConfiguration>
        <TestRunParameters><Parameter name="b" value="2" /></TestRunParameters>"""
    assert read(suite(tmp_path, inside)) == Settings({"A": "é"}, {"b": "2"})


@pytest.mark.parametrize(
    ("inside", "words"), [("<NUnit><Where>cat == Fast</Where></NUnit>", "sets Where"), ("<", "cannot be read")]
)
def test_run_settings_that_cannot_be_honoured_are_unsupported(tmp_path, inside, words):
    with pytest.raises(Unsupported, match=words):
        read(suite(tmp_path, inside))


def test_the_assemblys_own_xunit_config_wins(tmp_path):
    (tmp_path / "xunit.runner.json").write_text('{"failSkips": true}')
    with pytest.raises(Unsupported, match="failSkips"):
        read(suite(tmp_path))
    (tmp_path / "Lib.Tests.xunit.runner.json").write_text('{"preEnumerateTheories": false}', encoding="utf-8-sig")
    assert not read(suite(tmp_path)).list_rows
