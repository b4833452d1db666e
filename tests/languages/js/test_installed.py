import pytest
from js_projects import APP, MONOREPO

from mutaflow.languages.js import installed
from mutaflow.languages.js.projects import packages_of

INSTALLED = {
    "node_modules/vitest/package.json": {"version": "4", "dependencies": {"@x/a": "*"}, "peerDependencies": {"b": "*"}},
    "node_modules/@x/a/package.json": {"version": "1", "dependencies": {"vitest": "*"}},
    "node_modules/linter/package.json": {"version": "1"},
}


@pytest.mark.parametrize(
    ("files", "changes"),
    [
        ({"node_modules/linter/package.json": {"version": "2"}}, False),
        ({"node_modules/linter/node_modules/vitest/package.json": {"version": "2"}}, False),
        ({"node_modules/vitest/index.js": "1;"}, True),
        ({"node_modules/vitest/node_modules/@x/a/package.json": {"version": "2"}}, True),
        ({"node_modules/b/package.json": {"version": "1"}}, True),
        ({"patches/vitest+4.patch": "a"}, True),
    ],
)
def test_a_package_changes_with_itself_and_with_what_it_resolves(tree_of, files, changes):
    def hashed(tree):
        return installed.hash_of_package(tree, packages_of(tree, APP), tree.root, "node_modules/vitest")

    assert (hashed(tree_of(MONOREPO | INSTALLED)) != hashed(tree_of(files))) == changes


def test_a_frameworks_packages_are_all_that_it_depends_on(tree_of):
    entry = tree_of(INSTALLED).root / "node_modules/vitest/dist/cli.js"
    assert installed.names_used_by(entry) == {"vitest", "@x/a"}
