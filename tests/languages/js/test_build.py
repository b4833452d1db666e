import os

import pytest
from js_projects import APP, MONOREPO

from mutaflow.languages.js import engine, tools, workspaces
from mutaflow.languages.js.build import package_manager_of
from mutaflow.languages.js.projects import packages_of
from mutaflow.model.config import Target
from mutaflow.system import store
from mutaflow.system.run import Run


def test_an_installed_package_changes_the_cache_key_and_the_build_inputs(tree_of):
    before = tree_of(MONOREPO)
    key, versions = engine.cache_key(before, APP), engine.layout(Run(before, 1), APP).build_inputs

    after = tree_of({"node_modules/vitest/package.json": {"version": "4.2.0"}})

    assert engine.cache_key(after, APP) != key
    assert engine.layout(Run(after, 1), APP).build_inputs != versions


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "npm"),
        ({"yarn.lock": ""}, "yarn"),
        ({"package.json": {"packageManager": "pnpm@10.0.0"}}, "pnpm"),
        ({"package.json": {"packageManager": "npm@11"}, "yarn.lock": "", "package-lock.json": ""}, "npm"),
    ],
)
def test_the_lock_file_names_the_package_manager(tree_of, files, expected):
    tree = tree_of({"package.json": {}} | files)

    assert package_manager_of(tree, packages_of(tree, Target("app", "js", "."))) == expected


def test_packages_of_ours_that_a_test_wrote_to_are_installed_again_and_shared_no_more(tree_of, monkeypatch):
    def install_one(run, argv, folder, env):
        (folder / "node_modules/left").mkdir(parents=True)
        (folder / "node_modules/left/index.js").write_text("installed")

    def files_of_two_workers():
        run = Run(tree, 1)
        return [workspaces.synced(run, target, name).root / "node_modules/left/index.js" for name in "ab"]

    monkeypatch.setattr(tools, "run_installer", install_one)
    monkeypatch.setattr(tools, "own_stryker", lambda *_: tree.root)
    tree, target = tree_of({"package.json": {"dependencies": {"left": "1"}}}), Target("app", "js", ".")
    first, _ = files_of_two_workers()
    os.utime(next(store.tools_folder().glob("js-packages-*/.done")), (0, 0))
    first.write_text("written by a test")

    first, second = files_of_two_workers()
    assert first.read_text() == "installed"
    first.write_text("written by a test")
    assert second.read_text() == "installed"
