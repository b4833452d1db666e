"""Files are state: what a run writes is put back. And what it reads is seen."""

import shutil

import pytest
from languages.dotnet.workspace import FILES, content_of, write


@pytest.mark.parametrize(
    "harm",
    [
        lambda top: write(top / "new/deep/file"),
        lambda top: write(top / "data/rows.csv", b"3,4"),
        lambda top: shutil.rmtree(top / "data"),
        lambda top: (shutil.rmtree(top / "data"), write(top / "data")),
        shutil.rmtree,
    ],
    ids=["created", "changed", "deleted", "a file for a folder", "all deleted"],
)
def test_whatever_a_run_did_is_put_back(files, harm):
    harm(files.folder)
    assert files.put_back()
    assert content_of(files.folder) == FILES
    assert files.is_untouched()


def test_runs_that_overlap_each_get_a_read_and_a_later_run_does_not(files):
    files.watch_reads()
    first = second = files.looks
    (files.folder / "data/rows.csv").read_bytes()
    assert files.is_untouched()
    later = files.looks
    assert files.is_untouched()
    assert files.read_since(first) == files.read_since(second) == [files.folder / "data/rows.csv"]
    assert files.read_since(later) == []


def test_a_file_that_a_run_changed_counts_as_read_and_one_that_it_created_does_not(files):
    files.watch_reads()
    before = files.looks
    write(files.folder / "data/rows.csv", b"3,4")
    write(files.folder / "data/new.csv")
    files.put_back()
    assert files.read_since(before) == [files.folder / "data/rows.csv"]


def test_access_times_are_left_alone_where_no_footprint_is_recorded(files):
    (files.folder / "data/rows.csv").read_bytes()
    write(files.folder / "data/new.csv")
    files.put_back()
    assert (files.folder / "data/rows.csv").stat().st_atime_ns
