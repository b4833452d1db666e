import json
import os
import tracemalloc
from pathlib import Path

import pytest

from mutaflow.model.errors import RunFailed
from mutaflow.system import tree
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import sync


def test_a_remembered_hash_is_used_until_any_write(project, monkeypatch):
    monkeypatch.setattr(tree, "_SETTLED_NS", -(10**12))
    project.write("a", "1")
    os.utime(project.root / "a", (5, 5))
    first = Tree(project.root)
    before = first.digest()
    first.remember()
    with monkeypatch.context() as patch:
        patch.delattr(tree, "digest_of_file")
        assert Tree(project.root).digest() == before
    while Tree(project.root).files == first.files:  # until the file system's clock ticks
        project.write("a", "2")
        os.utime(project.root / "a", (5, 5))
    assert Tree(project.root).digest() != before


def test_the_hash_of_a_file_that_was_young_when_read_is_not_remembered(project, monkeypatch):
    first = Tree(project.root)
    project.write("a", "1")
    first.digest()
    monkeypatch.setattr("time.time_ns", lambda: 2**63)
    first.remember()
    assert json.loads((first.home / "hashes.json").read_bytes())["value"] == {}


def test_a_rescan_sees_an_edit_within_one_tick_of_the_file_systems_clock(project, monkeypatch):
    project.write("a", "1")
    seen = Tree(project.root)
    before, same_stamp = seen.digest(), seen.files["a"]
    monkeypatch.setattr(tree, "stat_key", lambda stat, path: same_stamp)
    project.write("a", "2")
    seen.rescan()
    assert seen.digest() != before


def test_an_edit_or_deletion_during_the_run_is_noticed(project):
    for name in "abc":
        project.write(name, "1")
    seen = Tree(project.root)
    seen.require_unchanged(seen.files)
    project.write("a", "22")
    (project.root / "b").unlink()
    with pytest.raises(RunFailed, match="a and 1 more changed during the run"):
        seen.require_unchanged(seen.files)


def test_a_file_that_is_saved_unchanged_is_no_edit(project):
    project.write("a", "1")
    seen = Tree(project.root)
    seen.digest()
    (project.root / "a").unlink()
    project.write("a", "1")
    os.utime(project.root / "a", (5, 5))
    assert Tree(project.root).files != seen.files
    seen.require_unchanged(["a"])


def test_an_edit_that_reached_a_workspace_is_noticed_though_it_was_undone(project):
    project.write("a", "1")
    seen = Tree(project.root)
    seen.digest()
    project.write("a", "2")
    sync(seen, "any")
    project.write("a", "1")
    with pytest.raises(RunFailed, match="a changed during the run"):
        seen.require_unchanged(["a"])


def test_an_unreadable_file_is_not_copied_and_fails_nothing(project, monkeypatch):
    def refusing(path, *arguments, real=Path.open, **options):  # as root, no permission would refuse us
        if path == project.root / "locked":
            raise PermissionError
        return real(path, *arguments, **options)

    project.write("a", "1")
    project.write("locked", "1")
    monkeypatch.setattr(Path, "open", refusing)
    seen = Tree(project.root)
    assert os.listdir(sync(seen, "any").root) == ["a"]
    seen.require_unchanged(seen.files)


def test_a_large_file_is_hashed_and_copied_in_pieces(project):
    project.write("large", bytes(20_000_000))
    tracemalloc.start()
    try:
        space = sync(Tree(project.root), "any")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (space.root / "large").stat().st_size == 20_000_000
    assert peak < 10_000_000
