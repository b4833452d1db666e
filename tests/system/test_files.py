import pytest

from mutaflow.system.files import read_json, write_atomically


def test_a_write_that_fails_leaves_the_old_content_and_nothing_else(tmp_path):
    def pieces():
        yield "new"
        raise OSError("full")

    write_atomically(tmp_path / "a", "old")
    with pytest.raises(OSError, match="full"):
        write_atomically(tmp_path / "a", pieces())
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


@pytest.mark.parametrize("content", [None, b"", b"\xff", b"[]", b'{"a": 1}', b"[" * 100_000], ids=range(6))
def test_json_that_is_missing_or_damaged_is_none(tmp_path, content):
    if content is not None:
        (tmp_path / "a").write_bytes(content)
    assert read_json(tmp_path / "a", dict[str, str]) is None


def test_json_may_hold_a_path_that_is_not_utf_8(tmp_path):
    (tmp_path / "a").write_text(r'{"caf\udce9.cs": "caf\udce9.cs"}')
    assert read_json(tmp_path / "a", dict[str, str]) == {"caf\udce9.cs": "caf\udce9.cs"}
