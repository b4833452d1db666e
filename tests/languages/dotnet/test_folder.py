from pathlib import Path

import pytest

from mutaflow.languages.dotnet.folder import Folder, Pristine, copies_of


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "bin [é]" / "net10.0"
    (folder / "plugins").mkdir(parents=True)
    (folder / "Lib.dll").write_text("instrumented")
    (folder / "plugins/Lib.dll").write_text("original")
    return folder


def content(folder):
    return {path.relative_to(folder): path.is_file() and path.read_text() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: (path / "new.txt").write_text("left"),
        lambda path: (path / "Lib.dll").write_text("changed"),
        lambda path: (path / "plugins/Lib.dll").unlink(),
        lambda path: (path / "new/deeper").mkdir(parents=True),
        lambda path: (path / "plugins").rename(path / "moved"),
    ],
)
def test_any_change_to_a_copy_is_noticed_and_undone(source, damage):
    folder = Folder(source, "h", {})
    folder.restore()
    assert (folder.change(), folder.path.parent) == ("", source.parent)
    damage(folder.path)
    assert folder.change()
    folder.restore()
    assert (folder.change(), content(folder.path)) == ("", content(source))


def test_what_strykers_own_test_run_leaves_is_undone_and_its_library_kept(source):
    (source / "Lib.dll").write_text("original")
    expected = content(source) | {Path("Lib.dll"): "instrumented"}
    pristine = Pristine(source / "Lib.dll", "built")
    mark = pristine.mark()
    assert pristine.mark() == mark
    for name, text in {"Lib.dll": "instrumented", "left.txt": "x", "plugins/left.txt": "x"}.items():
        (source / name).write_text(text)
    assert pristine.mark() != mark
    pristine.put_back()
    assert content(source) == expected


def test_copies_of_the_library_are_found_by_content(source, tmp_path):
    (tmp_path / "original").write_text("original")
    assert copies_of(tmp_path / "original", source, "Lib.dll") == ["plugins/Lib.dll"]
