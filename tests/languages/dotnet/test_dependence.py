import pytest

from mutaflow.languages.dotnet.dependence import may_depend_on
from mutaflow.model.config import Target
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

SHOP = Target("shop", "dotnet", "src/Shop/Shop.csproj", ("tests/Shop.Tests/Shop.Tests.csproj",))
ITEMS = r"""<ItemGroup>
  <Compile Include="..\Other\Linked.cs;..\Other\Shared\**\*.cs" />
</ItemGroup>"""

ITEMS_OF_TESTS = r"""<ItemGroup>
  <ProjectReference Include="..\..\src\Generator\Generator.csproj" ReferenceOutputAssembly="false" />
  <ProjectReference Include="$(Unknown)\lib\Far.csproj" />
</ItemGroup>"""


@pytest.fixture
def run(repository):
    repository.shop()
    repository.library("src/Shop/Shop.csproj", r"..\Core\Core.csproj", body=ITEMS)
    repository.library("src/Core/Core.csproj", "../Base/Base.csproj")
    for name in ("Base", "Generator", "Other", "Far"):
        repository.library(f"src/{name}/{name}.csproj")
    repository.library("src/User/User.csproj", "../Shop/Shop.csproj")
    repository.library("tests/Kit/Kit.csproj", "../Checks/Checks.csproj")
    repository.library("tests/Checks/Checks.csproj")
    repository.library(SHOP.tests[0], "../../src/Shop/Shop.csproj", "../Kit/Kit.csproj", body=ITEMS_OF_TESTS)
    repository.package("web")
    return Run(Tree(repository.root, repository.root), 1)


@pytest.mark.parametrize(
    "path",
    [
        *("src/Shop/Deleted.cs", "tests/Shop.Tests/notes.md", "tests/Kit/A.cs", "tests/Checks/A.cs", "src/Far/A.cs"),
        *("src/Generator/A.cs", "src/Other/Linked.cs", "src/Other/Shared/Deep/A.cs", "src/Other/shared.props"),
        *("Directory.Build.props", "global.json", "data/rates.csv"),
    ],
)
def test_its_projects_the_references_of_its_tests_and_what_belongs_to_no_project_count(run, path):
    assert may_depend_on(run, SHOP, [path])


def test_a_library_that_the_mutated_project_uses_does_not(run):
    assert not may_depend_on(run, SHOP, ["src/Core/A.cs", "src/Base/A.cs"])


def test_other_projects_and_docs_do_not(run):
    others = ["src/Other/A.cs", "src/Other/Other.csproj", "src/User/Program.cs", "web/src/a.ts", "web/package.json"]
    deleted = ["src/Gone/Gone.csproj", "src/Gone/A.cs"]
    assert not may_depend_on(run, SHOP, [*others, *deleted, "README.md", "All.sln", ".github/workflows/a.yml"])
