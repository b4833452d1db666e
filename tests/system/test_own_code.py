import pytest

from mutaflow.system import own_code


def package(folder, files):
    for path, content in {"a.py": b"one\n", "helpers/b.mjs": b"two\n", **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return own_code.digest(folder)


@pytest.mark.parametrize(
    ("files", "is_the_same"),
    [
        ({"a.py": b"one\r\n", "__pycache__/a.pyc": b"compiled"}, True),
        ({"helpers/obj/a.json": b"", "helpers/.vs/state": b"", "helpers/A.csproj.user": b""}, True),
        ({"a.py": b"uno\n"}, False),
        ({"helpers/b.mjs": b"dos\n"}, False),
        ({"helpers/C.cs": b""}, False),
    ],
)
def test_the_hash_follows_the_code_and_not_the_machine(tmp_path, files, is_the_same):
    assert (package(tmp_path / "here", {}) == package(tmp_path / "there", files)) is is_the_same
