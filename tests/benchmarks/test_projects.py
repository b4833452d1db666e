import pytest

from benchmarks.commands import BenchmarkError
from benchmarks.projects import ProjectCopy, read_files, replay


def test_replay_steps_through_the_code_of_each_commit_and_keeps_the_rest(repository, tmp_path):
    repository.commit({"a.js": b"1", "old.js": b"old", "README": b"first"})
    repository.commit({"a.js": b"2", "old.js": None})
    repository.commit({"README": b"today"})
    repository.commit({"src/né w.js": b"new"})
    first, second = replay(repository.root, 2)
    copy = ProjectCopy(repository.root, tmp_path / "copy")

    trees = []
    for tree in (first.before, first.after, second.after):
        copy.switch_to(tree)
        trees.append(read_files(copy.root))

    assert second.before == first.after
    assert trees == [
        {"README": b"today", "a.js": b"1", "old.js": b"old"},
        {"README": b"today", "a.js": b"2"},
        read_files(repository.root),
    ]


def test_too_short_a_history_is_refused(repository):
    repository.commit({"a.js": b"1"})
    with pytest.raises(BenchmarkError, match="lower --replay"):
        replay(repository.root, 1)
