import os
import sys

import pytest
from toy import SHOP, Toy

from mutaflow.languages.dotnet import workspaces
from mutaflow.system import cache, lock, store
from mutaflow.system.files import cache_folder
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import sync


@pytest.mark.skipif(sys.platform == "win32", reason="a user's folders are private there by inheritance")
@pytest.mark.parametrize("is_shared", [False, True])
def test_an_existing_cache_is_closed_to_other_users(project, tmp_path, is_shared):
    project.write("../cache/workspaces/old/.env", "")
    if is_shared:
        project.write("../cache/of another program", "")
    for folder in ("cache", "cache/workspaces"):
        (tmp_path / folder).chmod(0o755)
    assert (cache_folder() / "workspaces").stat().st_mode & 0o077 == 0
    assert bool(cache_folder().stat().st_mode & 0o077) == is_shared


@pytest.mark.parametrize("place", [".cache/mutaflow", "."])
def test_a_cache_in_the_checkout_is_no_part_of_the_tree(tmp_path, place):
    project = Toy.create(tmp_path / "shop")
    env = {"MUTAFLOW_CACHE": str(project.root / place)}
    project.run("baseline", env=env, expect=0)
    assert "mutate:shop: up to date" in project.run("verify", env=env, expect=0).output
    assert not list(project.root.glob("**/tree/**/workspaces"))


@pytest.mark.parametrize("deleted", ["notes.txt", ".env"])
def test_the_copies_of_a_deleted_file_go_though_no_engine_starts(tmp_path, deleted):
    files = {".gitignore": ".env", ".env": "", "notes.txt": "", "Lib.csproj": "", "package.json": "{}"}
    project = Toy.create(tmp_path / "shop", SHOP | files)
    project.run("report", expect=0)
    [copy] = (tmp_path / "cache").rglob(deleted)
    for folder in ("bin/Debug", "node_modules/.cache", "../private/cache"):
        project.write(copy.parent / folder / deleted, "copied by a tool")
    (project.root / deleted).unlink()
    project.run("report", expect=0)
    assert project.counts()[2] == 0
    assert not list((tmp_path / "cache").rglob(deleted))


def test_the_copies_of_a_file_go_though_only_the_last_run_found_it_to_be_needed(tmp_path):
    test = "def test_left():\n    assert left(1) == int(read('lo' + 'cal/nine'))\n"
    files = {"tests/shop.toy": test, "local/nine": "9", ".gitignore": "local/\n"}
    project = Toy.create(tmp_path / "shop", SHOP | files)
    project.run("report", expect=0)
    [copy] = (tmp_path / "cache").rglob("nine")
    bundle = copy.parents[2] / "private/bundle"
    project.write(bundle, "9, put there by a build")
    (project.root / "local/nine").unlink()
    project.run("doctor", expect=0)
    assert [copy.exists(), bundle.exists()] == [False, False]


def test_dotnet_targets_share_a_copy_and_what_was_kept_for_a_former_one_goes(project):
    def turn_of(target):
        with workspaces.leased(run, target) as name:
            return name, sync(run.tree, name)

    run = Run(Tree(project.root), 1)
    name, first = turn_of("first")
    for kept in ("restored", "times"):
        (first.private / kept).touch()
    assert turn_of("first")[0] == name
    assert (first.private / "restored").exists()
    _, second = turn_of("second")
    assert (second.top, os.listdir(second.private)) == (first.top, [])
    assert turn_of("first")[0] != name
    assert os.listdir(first.private) == ["times"]

    project.write(run.tree.home / "0a1b2c/tree/of an earlier release", "")
    cache.tidy(run.tree, ["first"])
    assert [folder.exists() for folder in (first.private, second.private)] == [True, False]
    assert list(run.tree.home.glob("*/tree")) == [first.top]


def test_the_command_shows_the_size_and_empties_only_what_is_ours_and_idle(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
    tool = store.tool("tool").get(lambda folder: (folder / "program").write_bytes(bytes(2_000_000)))
    shop.write("../cache/tools/mine/a", "mine")
    output = shop.run("cache", expect=0).output
    assert f"workspaces of {shop.root}" in output and "2.0 MB  installed tools" in output

    with lock.exclusive(shop.root / ".mutaflow", "verify", print):
        assert "is running in" in shop.run("cache", "--clear", expect=2).output
    assert tool.exists()
    shop.run("cache", "--clear", expect=0)
    assert (cache.entries(), shop.read("../cache/tools/mine/a")) == ([], "mine")
    shop.run("verify", expect=0)
    assert shop.counts()[0] == 0
