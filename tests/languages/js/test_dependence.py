import pytest

from mutaflow.languages.js.dependence import may_depend_on
from mutaflow.model.config import Target
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

APP = Target("app", "js", "packages/app")


@pytest.fixture
def run(repository):
    repository.package(".", "README.md", workspaces=["packages/*"])
    for name in ("app", "core", "other"):
        repository.package(f"packages/{name}", "src/index.ts", name=name)
    repository.write("packages/app/src/index.ts", 'import "core"; import "../../../testing/checks";')
    repository.touch("testing/checks.ts")
    return Run(Tree(repository.root, repository.root), 1)


@pytest.mark.parametrize(
    "path",
    [
        "packages/app/gone.ts",
        "packages/core/src/index.ts",
        "packages/core/src/old/gone.ts",
        "testing/checks.ts",
        "package.json",
    ],
)
def test_its_own_files_what_they_import_and_the_settings_above_count(run, path):
    assert may_depend_on(run, APP, [path])


def test_other_packages_and_docs_do_not(run):
    assert not may_depend_on(
        run, APP, ["packages/other/src/index.ts", "packages/other/gone.ts", "README.md", "GONE.md"]
    )
