import pytest

from mutaflow.languages.dotnet import discovery
from mutaflow.languages.dotnet.config import options_of
from mutaflow.system.tree import Tree

TESTS = "tests/Shop.Tests/Shop.Tests.csproj"
SHOP = {"src/Shop/Shop.csproj": [TESTS]}
MIGRATION = "using Microsoft.EntityFrameworkCore.Migrations; partial class AddNote : Migration\r\n{ }"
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


def with_properties(**properties):
    settings = "".join(f"<{name}>{value}</{name}>" for name, value in properties.items())
    return f"<PropertyGroup>{settings}</PropertyGroup>"


def with_package(name):
    return f'<ItemGroup><PackageReference Include="{name}" /></ItemGroup>'


def test_tests_that_come_through_another_project_count_after_its_own(repository):
    repository.shop()
    repository.library("src/Api/Api.csproj", "../Shop/Shop.csproj")
    repository.suite("tests/Api.Tests/Api.Tests.csproj", "../../src/Api/Api.csproj")
    assert repository.found()["src/Shop/Shop.csproj"] == [TESTS, "tests/Api.Tests/Api.Tests.csproj"]


@pytest.mark.parametrize(
    ("config", "own_level"),
    [({}, "Standard"), ({"project": "Api.csproj"}, "Standard"), ({"project": "Shop.csproj"}, "Basic")],
)
def test_the_config_beside_such_tests_governs_only_a_project_that_it_names(repository, config, own_level):
    repository.shop()
    repository.library("src/Api/Api.csproj", "../Shop/Shop.csproj")
    repository.suite("tests/Api.Tests/Api.Tests.csproj", "../../src/Api/Api.csproj")
    repository.json("tests/Api.Tests/stryker-config.json", {"stryker-config": {"mutation-level": "Basic", **config}})
    options = options_of(Tree(repository.root), repository.draft().targets[1])
    assert options.get("mutation-level", "Standard") == own_level


def test_an_empty_test_project_is_not_paired_by_its_name(repository):
    repository.shop()
    repository.suite("tests/Shop.IntegrationTests/Shop.IntegrationTests.csproj")
    assert repository.found() == SHOP


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('<Sdk Name="Aspire.AppHost.Sdk" Version="9.0.0" />', "Aspire host"),
        (with_properties(IsAspireHost="true"), "Aspire host"),
        (with_package("Bullseye"), "build script"),
    ],
)
def test_a_project_is_left_out_for_what_it_references_whatever_its_name(repository, body, reason):
    repository.shop()
    repository.library("src/Orders/Orders.csproj", body=body)
    repository.suite(TESTS, "../../src/Shop/Shop.csproj", "../../src/Orders/Orders.csproj")
    assert repository.found() == SHOP
    assert [reason in note for note in repository.draft().notes] == [True]


def test_tests_do_not_reach_the_programs_that_an_aspire_host_starts(repository):
    repository.shop()
    repository.library("src/Run/Run.csproj", "../Shop/Shop.csproj", body=with_package("Aspire.Hosting.AppHost"))
    repository.suite("tests/Run.Tests/Run.Tests.csproj", "../../src/Run/Run.csproj")
    assert repository.found() == SHOP


def test_a_maui_app_is_left_out_with_the_tests_that_would_have_to_build_it(repository):
    repository.shop()
    repository.library("src/App/App.csproj", "../Shop/Shop.csproj", body=with_properties(UseMaui="true"))
    repository.suite("tests/App.Tests/App.Tests.csproj", "../../src/App/App.csproj")
    assert repository.found() == SHOP
    assert ["MAUI" in note for note in repository.draft().notes] == [True, True]


@pytest.mark.parametrize(
    ("code", "counts"),
    [("await Page.GotoAsync(url);", False), ("new Checkout().Pay();", False), ("Tax.Of(1);", True)],
)
def test_tests_that_drive_a_browser_do_not_count(repository, code, counts):
    repository.shop()
    path = "tests/More.Tests/More.Tests.csproj"
    repository.library(
        path, "../../src/Shop/Shop.csproj", body=with_package("xunit") + with_package("Microsoft.Playwright")
    )
    repository.write("tests/More.Tests/Screen.cs", "class Screen { IPage page; }")
    repository.write("tests/More.Tests/Checkout.cs", "class Checkout : Screen { }")
    repository.write("tests/More.Tests/A.cs", f"class A {{ [Fact] void B() {{ {code} }} }}")
    assert (path in repository.found()["src/Shop/Shop.csproj"]) == counts


def test_a_project_that_only_browser_tests_reach_is_left_out_for_that_reason(repository):
    repository.shop()
    repository.library("src/Web/Web.csproj")
    packages = with_package("xunit") + with_package("Microsoft.Playwright")
    repository.library("tests/Web.Tests/Web.Tests.csproj", "../../src/Web/Web.csproj", body=packages)
    repository.write("tests/Web.Tests/A.cs", "class A { [Fact] void B() { Page.GotoAsync(url); } }")
    assert "left out src/Web/Web.csproj: only tests that are left out reach it" in repository.draft().notes


@pytest.mark.parametrize(("name", "is_mixed"), [("Sales", True), ("Sales.Tests", False)])
def test_product_code_beside_its_own_tests_is_named_as_left_out(repository, name, is_mixed):
    repository.shop()
    path = f"{name}/{name}.csproj"
    repository.library(path, "../src/Shop/Shop.csproj", body=with_package("nunit"))
    repository.write(f"{name}/Sale.cs", "class Sale { }")
    repository.write(f"{name}/SaleTests.cs", "class SaleTests { [Test] void A() { } }")
    found, tree = repository.draft(), Tree(repository.root, top=repository.root)
    assert any(f"left out the code of {path}" in note for note in found.notes) == is_mixed
    assert discovery.unheld(tree, found.targets, tree.files) == ([f"{name}/Sale.cs"] if is_mixed else [])


def test_a_project_whose_tests_are_written_in_gherkin_tests_what_it_refers_to(repository):
    repository.shop()
    repository.library("Accept/Accept.csproj", "../src/Shop/Shop.csproj", body=with_package("nunit"))
    repository.write("Accept/Steps.cs", "[Binding] class Steps { }")
    repository.write("Accept/Sales/Create.feature", "Feature: Create a sale")
    assert "Accept/Accept.csproj" in repository.found()["src/Shop/Shop.csproj"]


@pytest.mark.parametrize(
    "path", ["src/Shop.Docs/Shop.Docs.csproj", "src/Vendor/Vendor.csproj", "src/Testing/Lab.csproj"]
)
def test_a_project_that_the_product_refers_to_is_mutated_whatever_its_name(repository, path):
    repository.shop()
    repository.library(path)
    repository.library("src/Shop/Shop.csproj", f"../../{path}")
    assert repository.found() == {**SHOP, path: [TESTS]}


def test_a_helper_stays_one_though_an_untested_tool_borrows_it(repository):
    repository.shop()
    repository.library("tests/Builders/Builders.csproj")
    repository.library("tools/Seed/Seed.csproj", "../../tests/Builders/Builders.csproj")
    repository.suite(TESTS, "../../src/Shop/Shop.csproj", "../../tests/Builders/Builders.csproj")
    assert repository.found() == SHOP


def test_migrations_are_told_by_their_base_class_and_tomorrows_are_left_out_too(repository):
    repository.shop()
    own = repository.mutated()
    repository.write("src/Shop/Schema/20260105090000_AddNote.cs", MIGRATION)
    repository.write("src/Shop/Rules/Backfill.cs", "class B : Step { override void Up(MigrationBuilder m) {} }")
    repository.write("src/Shop/Migrations/Bird.cs", "class Swallow : Migration { }")
    targets = repository.draft().targets
    repository.touch("src/Shop/Schema/20270101000000_Next.cs", "src/Shop/Schema/Planner.cs")
    assert repository.mutated(targets) == sorted([*own, "src/Shop/Migrations/Bird.cs", "src/Shop/Schema/Planner.cs"])
    assert {pattern.reason for pattern in targets[0].exclude} == {"database migrations"}


def test_the_first_migration_of_a_project_with_ef_is_left_out(repository):
    repository.shop()
    repository.library("src/Shop/Shop.csproj", body=with_package("Microsoft.EntityFrameworkCore.Sqlite"))
    targets, own = repository.draft().targets, repository.mutated()
    repository.touch("src/Shop/Data/Migrations/20270101000000_First.cs")
    assert repository.mutated(targets) == own


def test_a_project_of_migrations_alone_gets_no_target(repository):
    repository.shop()
    repository.library("src/Db/Db.csproj")
    repository.write("src/Db/1_First.cs", MIGRATION)
    repository.library("src/Shop/Shop.csproj", "../Db/Db.csproj")
    assert repository.found() == SHOP


def test_razor_code_is_named_as_left_out(repository):
    repository.shop()
    repository.write("src/Shop/Web/Cart.razor", "<p>@total</p> @code { int total = 1; }")
    assert repository.draft().targets[0].exclude == ("src/Shop/**/*.razor",)


@pytest.mark.parametrize(
    ("body", "code", "ignored"),
    [
        ("", "auth.Login(); catalog.Error();", ""),
        (with_package("Microsoft.Extensions.Logging"), "", "LogWarning"),
        ("", '_logger.LogDebug("");', "LogWarning"),
        ("", 'Log.Information("");', "log.warning"),
        ("", '_logger.Info("");', "*logger.warn"),
        ("", 'LoggerMessage.Define<int>(level, id, "{Id}");', "LoggerMessage.Define"),
        ("", '[LoggerMessage(1, LogLevel.Debug, "{Id}")] static partial void Placed(int id);', "Placed"),
        ("", '[LoggerMessage(Message = "")] partial void Save(); class Db { void Save(int id) { } }', ""),
    ],
)
def test_logging_calls_are_ignored_where_the_project_logs_or_could(repository, body, code, ignored):
    repository.shop()
    repository.library("src/Shop/Shop.csproj", body=body)
    repository.write("src/Shop/Program.cs", code)
    calls = repository.draft().targets[0].ignore_calls
    assert ignored in calls if ignored else not calls
