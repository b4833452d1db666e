"""Projects that stock Stryker.NET scores falsely, and sound ones: each ends true or fairly refused, on both runners."""

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine


CASES = cases.names("dotnet-runs", "truth.json")
WITH_AN_API_TEST = ("static-state-mtp", "static-state-vstest")
"""These get a test that only lists the library's types. Stryker would let it kill each static mutant."""
API_TEST = """
public class ApiTests
{
    [Xunit.Fact]
    public void Types() =>
        Xunit.Assert.DoesNotContain(typeof(Lib.Rates).Assembly.GetTypes(), t => t.Name == "MutantControl");
}
"""


def is_hosted(case):
    """For frameworks that the warm host does not run, `auto` is `stock`."""
    tests = (PROJECTS / "dotnet-runs" / case / cases.DOTNET["tests"][0]).read_text()
    return '"xunit"' in tests or '"NUnit"' in tests


# Two classes, so that two workers share them.
class TestWithNoSetting:
    @pytest.mark.parametrize("case", CASES)
    def test_the_verdicts_are_true_or_the_run_is_refused(self, tmp_path, case):
        check(tmp_path, case, "auto")


class TestOnStrykersOwnRunner:
    @pytest.mark.parametrize("case", list(filter(is_hosted, CASES)))
    def test_the_verdicts_are_true_or_the_run_is_refused(self, tmp_path, case):
        check(tmp_path, case, "stock")


def check(tmp_path, case, runner):
    truth = cases.facts(f"dotnet-runs/{case}/truth.json")
    project = Project.copy(f"dotnet-runs/{case}", tmp_path / "project")
    project.declare(lib={**cases.DOTNET, "runner": runner})
    if case in WITH_AN_API_TEST:
        project.write("tests/Lib.Tests/ApiTests.cs", API_TEST)
    ended = project.run("baseline")
    assert ("ApiTests.Types is left out" in ended.output) == (case in WITH_AN_API_TEST), ended.output
    if ended.code:
        assert ended.code in truth["may_refuse_with"], ended.output
        assert not [*project.root.glob("StrykerOutput/**/mutation-report.*"), *project.root.glob("mutation-baseline.*")]
    else:
        kills = truth.get("as_good_as_killed", ())
        found = {mutant: "Killed" if status in kills else status for mutant, status in project.verdicts().items()}
        assert found == cases.verdicts(truth["mutants"]), ended.output
    assert not [*project.root.glob("**/bin"), *project.root.glob("**/obj")]


def test_stryker_4_16_from_a_manifest_and_a_project_of_interfaces_that_the_tests_reach_indirectly(tmp_path):
    project = Project.copy("dotnet-runs/nunit", tmp_path / "project")
    project.write(".config/dotnet-tools.json", '{"isRoot": true, "tools": {"dotnet-stryker": {"version": "4.16.0"}}}')
    project.write("src/Contracts/Contracts.csproj", project.read("src/Lib/Lib.csproj"))
    project.write("src/Contracts/IPrice.cs", "namespace Contracts; public interface IPrice { int Total(); }")
    reference = '<ItemGroup><ProjectReference Include="../Contracts/Contracts.csproj" /></ItemGroup>'
    project.edit("src/Lib/Lib.csproj", "</Project>", f"{reference}</Project>")
    project.run("init", expect=0)
    output = project.run("baseline", expect=0).output
    assert "Stryker.NET 4.16.0" in output and 'target "contracts" has no scored mutant' in output
    assert project.verdicts() == cases.verdicts(cases.facts("dotnet-runs/nunit/truth.json")["mutants"])
