"""Files are state: what a run writes is put back."""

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
