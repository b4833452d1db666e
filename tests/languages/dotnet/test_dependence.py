import pytest

from mutaflow.languages.dotnet.dependence import may_depend_on
from mutaflow.model.config import Target
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

SHOP = Target("shop", "dotnet", "src/Shop/Shop.csproj", ("tests/Shop.Tests/Shop.Tests.csproj",))
ITEMS = r"""<ItemGroup>
  <ProjectReference Include="..\Generator\Generator.csproj" ReferenceOutputAssembly="false" />
  <ProjectReference Include="$(Unknown)\lib\Far.csproj" />
  <Compile Include="..\Other\Linked.cs;..\Other\Shared\**\*.cs" />
</ItemGroup>"""


@pytest.fixture
def run(repository):
    repository.shop()
    repository.library("src/Shop/Shop.csproj", r"..\Core\Core.csproj", body=ITEMS)
    repository.library("src/Core/Core.csproj", "../Base/Base.csproj")
    for name in ("Base", "Generator", "Other", "Far"):
        repository.library(f"src/{name}/{name}.csproj")
    repository.library("src/User/User.csproj", "../Shop/Shop.csproj")
    repository.package("web")
    return Run(Tree(repository.root, repository.root), 1)


@pytest.mark.parametrize(
    "path",
    [
        *("src/Shop/Deleted.cs", "tests/Shop.Tests/notes.md", "src/Core/A.cs", "src/Base/A.cs", "src/Far/A.cs"),
        *("src/Generator/A.cs", "src/Other/Linked.cs", "src/Other/Shared/Deep/A.cs", "src/Other/shared.props"),
        *("Directory.Build.props", "global.json", "data/rates.csv"),
    ],
)
def test_its_projects_their_references_and_what_belongs_to_no_project_count(run, path):
    assert may_depend_on(run, SHOP, [path])


def test_other_projects_and_docs_do_not(run):
    others = ["src/Other/A.cs", "src/Other/Other.csproj", "src/User/Program.cs", "web/src/a.ts", "web/package.json"]
    deleted = ["src/Gone/Gone.csproj", "src/Gone/A.cs"]
    assert not may_depend_on(run, SHOP, [*others, *deleted, "README.md", "All.sln", ".github/workflows/a.yml"])
