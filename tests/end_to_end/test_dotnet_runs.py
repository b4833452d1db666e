"""Projects that stock Stryker.NET scores falsely, and sound ones. Each gets its true verdicts, if its tests pass."""

import shutil

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

ELSEWHERE = ("nunit", "xunit3-mtp")
"""Plain projects, which other tests run."""
JOINED = ("xunit2", "host-crash", "memo-cache-vstest", "static-state-vstest")
"""These share one run. Each has files of its own, and none changes the runner or writes a file."""
ON_A_FURTHER_FRAMEWORK = ("leaked-state-mtp", "mstest", "process-state-nunit", "static-state-mtp", "xunit3-vstest")
OF_ONE_LIBRARY = ("failing-test", "fails-when-instrumented", "flaky-test", "slow-under-load")
"""These differ only in their tests. In a row, they need Stryker once."""
OTHERS = [
    case
    for case in cases.names("dotnet-runs", "truth.json")
    if case not in (*ELSEWHERE, *JOINED, *ON_A_FURTHER_FRAMEWORK, *OF_ONE_LIBRARY)
]
CASES = [*OF_ONE_LIBRARY, *OTHERS, *cases.in_the_matrix(*ON_A_FURTHER_FRAMEWORK)]
WITH_TWO_WORKERS = ("flaky-test", "process-state", "slow-under-load")
WITH_AN_API_TEST = ("static-state-mtp", "static-state-vstest")
"""These get a test that only inspects the library, and fails on the instrumented one."""
API_TEST = """
using System.Reflection;

public class ApiTests
{
    [Xunit.Fact]
    public void Members() =>
        Xunit.Assert.Empty(typeof(Lib.Rates).Module.GetFields(BindingFlags.NonPublic | BindingFlags.Static));
}
"""
GENERATOR = """
using Microsoft.CodeAnalysis;

[Generator]
public class Rates : IIncrementalGenerator
{
    // It takes the argument of Setup.Use for a literal, as generators that read their options from code do.
    public void Initialize(IncrementalGeneratorInitializationContext context) =>
        context.RegisterSourceOutput(context.CompilationProvider, (output, compilation) =>
        {
            var isOn = compilation.SyntaxTrees.Any(tree => tree.ToString().Contains("Use(true)"));
            var pick = isOn ? "Max" : "Min";
            output.AddSource("Made.g.cs", "[System.CodeDom.Compiler.GeneratedCode(\\"RateGenerator\\", \\"1\\")] "
                + $"public static class Made {{ public static int Rate() => System.Math.{pick}(1, 2); }}");
        });
}
"""
GENERATOR_PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>netstandard2.0</TargetFramework><LangVersion>latest</LangVersion></PropertyGroup>
  <ItemGroup>
    <Using Include="System.Linq" />
    <PackageReference Include="Microsoft.CodeAnalysis.CSharp" Version="4.8.0" />
  </ItemGroup>
</Project>"""
USES_THE_GENERATOR = """<ItemGroup>
  <ProjectReference Include="../Maker/Maker.csproj" OutputItemType="Analyzer" ReferenceOutputAssembly="false" />
</ItemGroup></Project>"""


# Several classes, so that the workers share them.
class TestWithNoSetting:
    @pytest.mark.parametrize("case", CASES)
    def test_the_verdicts_are_true(self, warm_folder, case):
        check(warm_folder, case, "auto")


class TestInOneProject:
    LINKED = "src/Lib/Sums.cs"

    @pytest.fixture(scope="class")
    @classmethod
    def project(cls, tmp_path_factory):
        project = Project(tmp_path_factory.mktemp("joined"))
        for case in JOINED:
            for folder in ("src", "tests"):
                source = PROJECTS / "dotnet-runs" / case / folder
                shutil.copytree(source, project.root / folder, dirs_exist_ok=True)
        project.write("tests/Lib.Tests/ApiTests.cs", API_TEST)
        project.write(cls.LINKED, "static class Sums { public static int Next(int n) => n + 1; }")
        link = f'<ItemGroup><Compile Include="../../{cls.LINKED}" /></ItemGroup></Project>'
        project.edit("tests/Lib.Tests/Lib.Tests.csproj", "</Project>", link)
        test = "public class SumsTests { [Xunit.Fact] public void Next() => Xunit.Assert.Equal(2, Sums.Next(1)); }"
        project.write("tests/Lib.Tests/SumsTests.cs", test)
        project.declare(lib=cases.DOTNET)
        return project

    @pytest.fixture(scope="class")
    @classmethod
    def output(cls, project):
        return project.run("baseline", expect=0).output

    @pytest.mark.parametrize("case", JOINED)
    def test_the_verdicts_are_true(self, project, output, case):
        folder = PROJECTS / "dotnet-runs" / case
        own = {mutant: status for mutant, status in project.verdicts().items() if (folder / mutant[0]).exists()}
        assert own == cases.verdicts(cases.facts(f"dotnet-runs/{case}/truth.json")["mutants"]), output

    def test_a_source_that_the_tests_compile_too_is_judged_by_the_projects_own_command(self, project, output):
        own = [(mutant[-1], status) for mutant, status in project.verdicts().items() if mutant[0] == self.LINKED]
        assert own == [("n - 1", "Killed")], output
        assert "the tests run them in a second assembly" in output

    def test_the_warm_host_runs_every_test_but_the_one_that_inspects_the_library(self, output):
        assert ", warm: " in output
        assert output.count(" is left out") == output.count("ApiTests.Members is left out") == 1, output

    def test_nothing_is_built_in_the_users_tree(self, project, output):
        assert not [*project.root.glob("**/bin"), *project.root.glob("**/obj")]


class TestOnSlowerRunners:
    @pytest.mark.parametrize("case", cases.in_the_matrix("memo-cache-vstest", "prebuilt-copy", "static-state-vstest"))
    def test_the_verdicts_of_isolated_runs_are_true(self, warm_folder, case):
        check(warm_folder, case, "stock")

    def test_a_mutant_that_only_a_source_generator_reads_is_killed_by_the_projects_own_command(self, tmp_path):
        project = Project.copy("dotnet-runs/xunit2", tmp_path / "project")
        project.write("src/Maker/Maker.csproj", GENERATOR_PROJECT)
        project.write("src/Maker/Rates.cs", GENERATOR)
        project.edit("src/Lib/Lib.csproj", "</Project>", USES_THE_GENERATOR)
        project.write("src/Lib/Setup.cs", "class Setup { void Use(bool isOn) { } void Never() => Use(true); }")
        test = "public class MadeTests { [Xunit.Fact] public void Rate() => Xunit.Assert.Equal(2, Made.Rate()); }"
        project.write("tests/Lib.Tests/MadeTests.cs", test)
        project.declare(lib={**cases.DOTNET, "mutate": ["src/Lib/Setup.cs"]})
        output = project.run("baseline", expect=0).output
        assert "the source generator RateGenerator reads mutated code" in output
        assert list(project.verdicts().values()) == ["Killed"], output


def check(warm_folder, case, runner):
    truth = cases.facts(f"dotnet-runs/{case}/truth.json")
    folder = warm_folder(PROJECTS / "dotnet-runs" / case)
    project = Project.copy(f"dotnet-runs/{case}", folder, workers=2 if case in WITH_TWO_WORKERS else 1)
    project.declare(lib={**cases.DOTNET, "runner": runner})
    if case in WITH_AN_API_TEST:
        project.write("tests/Lib.Tests/ApiTests.cs", API_TEST)
    output = project.run("baseline", expect=0 if truth["mutants"] else 2).output
    assert ("ApiTests.Members is left out" in output) == (case in WITH_AN_API_TEST), output
    if truth["mutants"]:
        assert project.verdicts() == cases.verdicts(truth["mutants"]), output
    else:
        assert "under `dotnet test tests/Lib.Tests/Lib.Tests.csproj` too" in output and "BrokenTests" in output
        assert not [*project.root.glob("StrykerOutput/**/mutation-report.*"), *project.root.glob("mutation-baseline.*")]
    assert not [*project.root.glob("**/bin"), *project.root.glob("**/obj")]


@pytest.mark.matrix
def test_a_source_in_the_code_page_of_its_project_gets_its_verdicts(tmp_path):
    project = Project.copy("dotnet-runs/xunit2", tmp_path / "project")
    project.edit("src/Lib/Lib.csproj", "</PropertyGroup>", "<CodePage>932</CodePage></PropertyGroup>")
    menu = 'public static class Menu { public static string At(int hour) => "\u8868\u793a" + (hour + 1); }'
    (project.root / "src/Lib/Menu.cs").write_bytes(menu.encode("shift_jis"))
    test = r'[Xunit.Fact] public void Noon() => Xunit.Assert.Equal("\u8868\u793a13", Menu.At(12));'
    project.write("tests/Lib.Tests/MenuTests.cs", f"public class MenuTests {{ {test} }}")
    project.run("init", expect=0)
    assert ", warm: " in project.run("baseline", expect=0).output
    verdicts = {mutant[-1]: status for mutant, status in project.verdicts().items() if "Menu" in mutant[0]}
    assert verdicts == {'""': "Killed", "hour - 1": "Killed"}


@pytest.mark.matrix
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
