import shutil

import pytest
from js_projects import APP, MONOREPO

from mutaflow.languages.js import links, workspaces
from mutaflow.system.run import Run


def links_in(folder):
    return [path for path in folder.rglob("*") if path.is_symlink()]


def test_local_packages_link_into_the_copy_and_caches_are_not_linked(tree_of):
    tree = tree_of(MONOREPO)
    (tree.root / "node_modules/@x").mkdir()
    (tree.root / "node_modules/@x/used").symlink_to("../../packages/used")

    space = workspaces.synced(Run(tree, 1), APP, "any")

    modules = space.root / "node_modules"
    assert not modules.is_symlink()
    assert not (modules / ".vite").exists()
    assert (modules / "@x/used").resolve() == space.root / "packages/used"
    assert (modules / "vitest").resolve() == modules / "vitest"


@pytest.mark.parametrize("is_installed_elsewhere", [False, True])
def test_nothing_in_node_modules_leads_back_to_the_users_files(tree_of, tmp_path, is_installed_elsewhere):
    root, store = tmp_path / "project", "node_modules/.pnpm/left@1/node_modules/left"
    manifest = {"name": "app", "dependencies": {"near": "file:../../shared", "far": "file:../../../far"}}
    shim = f'NODE_PATH="{root}/node_modules/.pnpm/node_modules" node'
    files = {f"{store}/index.js": "1", "node_modules/.bin/left": shim, "node_modules/.prisma/client.js": f"'{root}/db'"}
    tree = tree_of(MONOREPO | files | {"packages/app/package.json": manifest, "../far/index.js": "far"})
    (root / "node_modules/left").symlink_to(store.removeprefix("node_modules/"))
    (root / "node_modules/linked").symlink_to(tmp_path / "far")
    if is_installed_elsewhere:
        (root / "node_modules").rename(tmp_path / "volume")
        (root / "node_modules").symlink_to(tmp_path / "volume")

    space = workspaces.synced(Run(tree, 1), APP, "any")

    modules = space.root / "node_modules"
    assert all(link.resolve().is_relative_to(space.top.parent) for link in links_in(space.top.parent))
    assert (space.root / "packages/app/node_modules/near").resolve() == space.root / "shared"
    assert (space.root / "packages/app/node_modules/far/index.js").read_text() == "far"
    assert (modules / ".bin/left").read_text() == shim.replace(str(root), str(space.root))
    assert (modules / ".prisma/client.js").read_text() == f"'{space.root}/db'"
    for package in ("left", "linked"):
        (modules / package / "index.js").write_text("written by a test")
    assert [(root / "node_modules" / name / "index.js").read_text() for name in ("left", "linked")] == ["1", "far"]
    workspaces.synced(Run(tree, 1), APP, "any")
    assert [(modules / name / "index.js").read_text() for name in ("left", "linked")] == ["1", "far"]


def test_our_own_install_is_linked_where_no_copy_of_it_fits(tree_of, monkeypatch):
    monkeypatch.setattr(links, "may_be_shared", lambda modules: True)
    monkeypatch.setattr(links, "_fits", lambda modules, workspace: False)
    tree = tree_of(MONOREPO)

    package = workspaces.synced(Run(tree, 1), APP, "any").root / "node_modules/vitest"

    assert package.resolve() == tree.root / "node_modules/vitest"


def test_a_package_that_a_test_removed_is_put_back_within_the_run(tree_of):
    run = Run(tree_of(MONOREPO), 1)
    package = workspaces.synced(run, APP, "any").root / "node_modules/vitest"
    shutil.rmtree(package)
    workspaces.synced(run, APP, "any")
    assert (package / "package.json").exists()
