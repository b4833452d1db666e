import pytest

from mutaflow.system.files import built_once, write_atomically


def test_a_write_that_fails_leaves_the_old_content_and_nothing_else(tmp_path):
    def pieces():
        yield "new"
        raise OSError("full")

    write_atomically(tmp_path / "a", "old")
    with pytest.raises(OSError, match="full"):
        write_atomically(tmp_path / "a", pieces())
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_a_tool_is_built_again_after_a_failure_and_then_never(project):
    def fail(folder):
        (folder / "half").touch()
        raise OSError("full")

    with pytest.raises(OSError, match="full"):
        built_once("tool", fail)
    folder = built_once("tool", lambda folder: (folder / "whole").touch())
    assert built_once("tool", fail) == folder
    assert sorted(file.name for file in folder.iterdir()) == [".done", "whole"]
