import os
import shutil

import pytest

from mutaflow.system import cache
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import sync, workspace


def content(folder):
    return {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def outside(tmp_path):
    """A folder that nothing may touch."""
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/a").write_text("mine")
    yield tmp_path / "outside"
    assert content(tmp_path / "outside") == {"a": "mine"}


def test_sync_follows_the_tree_and_undoes_what_a_build_did_but_keeps_its_caches(project):
    for path in ("same", "edited", "deleted", "spoilt", "was-file", "was-folder/a", "lib/Lib.csproj"):
        project.write(path, "1")
    space = sync(Tree(project.root), "lib")
    untouched = (space.root / "same").stat().st_mtime_ns
    for path in ("spoilt", "left/behind", "lib/obj/warm", "node_modules/warm", space.temp / "a"):
        project.write(space.root / path, "built")
    for path in ("deleted", "was-file"):
        (project.root / path).unlink()
    shutil.rmtree(project.root / "was-folder")
    for path in ("edited", "was-file/a", "was-folder"):
        project.write(path, "22")
    sync(Tree(project.root), "lib")
    assert content(space.root) == content(project.root) | {"lib/obj/warm": "built", "node_modules/warm": "built"}
    assert (space.root / "same").stat().st_mtime_ns == untouched
    assert not (space.root / "left").exists()
    assert content(space.temp) == {}


def test_an_overlay_lasts_for_one_sync(project):
    project.write("a", "1")
    assert content(sync(Tree(project.root), "lib", {"a": b"2", "new/b": b"3"}).root) == {"a": "2", "new/b": "3"}
    assert content(sync(Tree(project.root), "lib").root) == content(project.root) == {"a": "1"}


@pytest.mark.parametrize("link", ["tree", "tmp", "private", "tree/src", "tree/src/deep", "tree/.git"])
def test_sync_never_follows_a_link_out_of_the_workspace(project, outside, link):
    project.write("src/deep/a", "1")
    space = sync(Tree(project.root), "lib")
    (space.root / "src/CACHEDIR.TAG").touch()  # so that the folder is not even looked into
    place = space.top.parent / link
    shutil.rmtree(place, ignore_errors=True)
    place.symlink_to(outside)
    sync(Tree(project.root), "lib")
    assert (space.root / "src/deep/a").read_text() == "1"


def test_a_linked_file_is_copied_so_that_a_build_cannot_write_through_it(project, outside):
    (project.root / "linked").symlink_to(outside)
    (sync(Tree(project.root), "lib").root / "linked/a").write_text("built")
    assert project.read("linked/a") == "mine"


def test_the_workspaces_of_a_clone_that_is_gone_are_pruned(project, tmp_path, outside):
    homes = {}
    for name in ("gone", "idle"):
        (tmp_path / name).mkdir()
        tree = Tree(tmp_path / name)
        (sync(tree, "lib").root / "link").symlink_to(outside)
        homes[name] = tree.home
    for home in homes.values():
        os.utime(home / "clone", (0, (home / "clone").stat().st_mtime - 2 * 3600))
    (tmp_path / "gone").rmdir()
    cache.tidy(Tree(project.root), [])
    assert {name: home.exists() for name, home in homes.items()} == {"gone": False, "idle": True}


def test_two_clones_never_share_a_workspace(project, tmp_path):
    assert workspace(Tree(project.root), "lib").top != workspace(Tree(tmp_path / "b/clone"), "lib").top
