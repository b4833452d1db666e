import pytest

SHOP = {"src/Shop/Shop.csproj": ["tests/Shop.Tests/Shop.Tests.csproj"]}
SLN = (
    '\ufeff\r\nProject("{9A19}") = "Shop", "src\\Shop\\Shop.csproj", "{1}"\r\nEndProject\r\n'
    'Project("{9A19}") = "Shop.Tests", "tests\\Shop.Tests\\Shop.Tests.csproj", "{2}"\r\nEndProject\r\n'
)
SLNX = """<Solution><Folder Name="/src/"><Project Path="src/Shop/Shop.csproj" /></Folder>
<Project Path="tests/Shop.Tests/Shop.Tests.csproj" /></Solution>"""


def test_a_project_is_tested_by_all_that_refer_to_it(repository):
    repository.shop()
    repository.suite("tests/Api.Specs/Api.Specs.csproj", "../../SRC/shop/Shop.csproj")
    assert repository.found() == {
        "src/Shop/Shop.csproj": ["tests/Api.Specs/Api.Specs.csproj", "tests/Shop.Tests/Shop.Tests.csproj"]
    }


def test_a_project_without_tests_of_its_own_gets_those_that_reach_it(repository):
    repository.shop()
    repository.library("src/Shop/Shop.csproj", "../Core/Core.csproj")
    repository.library("src/Core/Core.csproj")
    assert repository.found() == {**SHOP, "src/Core/Core.csproj": ["tests/Shop.Tests/Shop.Tests.csproj"]}


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("samples/Hello/Hello.csproj", "a sample"),
        ("src/Shop.Benchmarks/Shop.Benchmarks.csproj", "a benchmark"),
        ("tests/Builders/Builders.csproj", "a helper"),
        ("src/Shop.TestUtilities/Shop.TestUtilities.csproj", "a helper"),
        ("src/Maths/Maths.fsproj", "C# only"),
    ],
)
def test_samples_benchmarks_and_helpers_are_left_out_with_the_reason(repository, path, reason):
    repository.shop()
    repository.library(path)
    repository.suite("tests/Shop.Tests/Shop.Tests.csproj", "../../src/Shop/Shop.csproj", f"../../{path}")
    assert repository.found() == SHOP
    assert [reason in note for note in repository.draft().notes] == [True]


@pytest.mark.parametrize(
    ("frameworks", "is_kept"), [("net451", False), ("net48;net472", False), ("net48;net8.0", True)]
)
def test_tests_for_net_framework_alone_are_left_out(repository, frameworks, is_kept):
    repository.shop()
    old = "tests/Old.Tests/Old.Tests.csproj"
    repository.suite(old, "../../src/Shop/Shop.csproj")
    repository.edit(
        old, "</Project>", f"<PropertyGroup><TargetFramework>{frameworks}</TargetFramework></PropertyGroup></Project>"
    )
    assert (old in repository.found()["src/Shop/Shop.csproj"]) == is_kept
    assert any(".NET Framework" in note for note in repository.draft().notes) != is_kept


def test_a_sample_counts_where_there_is_nothing_else(repository):
    repository.library("examples/A/A.csproj")
    repository.suite("examples/A.Tests/A.Tests.csproj", "../A/A.csproj")
    assert list(repository.found()) == ["examples/A/A.csproj"]


def test_a_generator_is_not_a_target(repository):
    repository.shop()
    repository.library("src/Gen/Gen.csproj")
    reference = '<ProjectReference Include="../Gen/Gen.csproj" ReferenceOutputAssembly="false" />'
    repository.library("src/Shop/Shop.csproj", body=f"<ItemGroup>{reference}</ItemGroup>")
    assert repository.found() == SHOP


@pytest.mark.parametrize(("name", "text"), [("Shop.sln", SLN), ("Shop.slnx", SLNX)])
def test_projects_outside_the_solution_are_left_out(repository, name, text):
    repository.shop()
    repository.write(name, text)
    repository.suite("tests/Old.Tests/Old.Tests.csproj", "../../src/Shop/Shop.csproj")
    assert repository.found() == SHOP
    assert repository.draft().notes == ("left out tests/Old.Tests/Old.Tests.csproj: no solution lists it",)


@pytest.mark.parametrize("shared", ["Directory.Build.props", "Directory.Build.targets", "Directory.Packages.props"])
def test_a_framework_from_shared_settings_makes_tests_only_of_projects_that_hold_some(repository, shared):
    group = """<ItemGroup Condition="'$(IsTest)' == 'true'"><PackageReference Include="NUnit" /></ItemGroup>"""
    repository.write(shared, f"<Project>{group}</Project>")
    repository.library("src/Shop/Shop.csproj")
    repository.library("src/Checks/Checks.csproj", "../Shop/Shop.csproj")
    repository.write("src/Checks/Tax.cs", "class Tax { [Test] public void Adds() {} }")
    assert repository.found() == {"src/Shop/Shop.csproj": ["src/Checks/Checks.csproj"]}


def test_references_are_found_through_imports_and_properties(repository):
    above = "$([MSBuild]::GetPathOfFileAbove('Directory.Build.props', '$(MSBuildThisFileDirectory)../'))"
    source = "<PropertyGroup><Src>$(MSBuildThisFileDirectory)src\\</Src></PropertyGroup>"
    repository.write("Directory.Build.props", f"<Project>{source}</Project>")
    repository.write("tests/Directory.Build.props", f'<Project><Import Project="{above}" /></Project>')
    repository.library("src/Shop/Shop.csproj")
    repository.suite("tests/AllTests/AllTests.csproj", "$(Src)Shop\\Shop.csproj")
    assert repository.found() == {"src/Shop/Shop.csproj": ["tests/AllTests/AllTests.csproj"]}


def test_a_reference_that_only_msbuild_can_compute_is_found_by_name(repository):
    repository.shop()
    repository.suite("tests/Shop.Tests/Shop.Tests.csproj", "../../src/$(MSBuildProjectName.Replace('.Tests', ''))/*")
    assert repository.found() == SHOP


def test_a_project_that_does_not_parse_is_named_and_the_rest_are_found(repository):
    repository.shop()
    repository.write("src/Bad/Bad.csproj", "<Project>")
    assert repository.found() == SHOP
    assert "Bad.csproj does not parse" in repository.draft().notes[0]


def test_projects_of_one_name_get_different_targets(repository):
    for folder in "ab":
        repository.library(f"{folder}/My.Lib/My.Lib.csproj")
        repository.suite(f"{folder}/Tests/Tests.csproj", "../My.Lib/My.Lib.csproj")
    assert [target.name for target in repository.draft().targets] == ["my.lib", "my.lib-2"]
