import pytest

from mutaflow.languages.js import engine
from mutaflow.languages.js.projects import packages_of
from mutaflow.model.config import Target

MEMBERS = {
    "packages/a/package.json": '\ufeff{"name": "a"}',
    "packages/a/src/a.js": "",
    "packages/a/src/a.test.js": "",
    "packages/old/package.json": {"name": "old"},
    "packages/old/src/old.js": "",
    "packages/old/src/old.test.js": "",
}
JEST = {"devDependencies": {"jest": "30"}}


@pytest.mark.parametrize(
    "root",
    [
        {"package.json": JEST | {"workspaces": ["packages/*", "!./packages/old"]}},
        {"package.json": JEST | {"workspaces": {"packages": ["./packages/a/"]}}},
        {"package.json": JEST, "pnpm-workspace.yaml": "\ufeffpackages: [packages/a]"},
        {"package.json": JEST | {"workspaces": ["packages/a"]}, "pnpm-workspace.yaml": ""},
    ],
)
def test_init_and_a_run_see_the_same_members(tree_of, root):
    tree = tree_of(MEMBERS | root)

    [found] = engine.find_targets(tree, lambda note: None)
    packages = packages_of(tree, found.target)

    assert (found.target.project, packages.root.folder) == ("packages/a", ".")
    assert list(packages.local) == ["a"]


def test_a_key_of_the_wrong_type_counts_as_missing(tree_of):
    tree = tree_of({"package.json": {"dependencies": ["a"], "scripts": "b", "workspaces": 1}})

    project = packages_of(tree, Target("app", "js", ".")).project

    assert (project.dependencies, project.scripts, project.member_globs) == ({}, {}, ())
