import pytest
from languages.dotnet.evaluated import TARGET, graph, project, suite
from languages.dotnet.workspace import write

from mutaflow.languages.dotnet.projects import spelling_of
from mutaflow.model.errors import UsageError
from mutaflow.system import workspace
from mutaflow.system.tree import Tree


@pytest.mark.parametrize(("wanted", "runtimes", "chosen"), [("", (8, 10), 10), ("", (8,), 8), ("net8.0", (8, 10), 8)])
def test_one_framework_is_chosen_and_the_project_follows_its_tests(wanted, runtimes, chosen):
    found = graph(
        suite(8), suite(10), project(TARGET.project, 8), project(TARGET.project), wanted=wanted, runtimes=runtimes
    )
    assert [linked.runtime[0] for linked in found.linked] == [chosen, chosen]


def test_tests_that_do_not_refer_to_the_project_are_refused():
    with pytest.raises(UsageError, match=r"dotnet add tests/T\.csproj reference src/Lib\.csproj"):
        graph(project("tests/T.csproj"), project(TARGET.project))


def test_a_file_that_msbuild_finds_in_another_letter_case_gets_the_trees_name(tmp_path):
    write(tmp_path / "src/Rules/Limit.cs")
    tree = Tree(tmp_path)
    space = workspace.sync(tree, "dotnet")
    write(space.root / "src/rules/Limit.cs")  # as a file system that ignores case finds it
    assert spelling_of(tree, space)(str(space.root / "src/rules/Limit.cs")) == "src/Rules/Limit.cs"
