import os

import pytest
from toy import SHOP, Toy

from mutaflow.system.ignored_files import MOST_GUESSED
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import sync

LARGE = bytes(MOST_GUESSED + 1)


def write(project, files):
    for path, content in files.items():
        project.write(path, content)


def test_only_what_tools_load_or_code_names_is_taken(project, monkeypatch):
    tracked = {
        "package.json": '{"scripts": {"build": "tsc"}, "files": ["out"], "dependencies": {"a": "file:./client"}}',
        "src/a.js": "import '@/made/api'; log('logs/dev.log'); read('./cases'); read('big/rows.csv'); run('build');",
        "net/Lib.csproj": "",
        "kept/.gitkeep": "",
        "forced.log": "",
    }
    needed = {
        ".env": "",
        "src/local.js": "",
        "made/api.js": "import '../deeper/b.js';",
        "deeper/b.js": "",
        "client/index.js": "",
        "cases/1.txt": "",
        "big/rows.csv": "",
        "net/Generated/Api.cs": "",
        "by-variable/a.pem": "",
        "declared/a.bin": "",
    }
    spare = {"logs/dev.log": "", "out/a.js": "", "kept/a.js": "", "notes.txt": "", "big/dump": LARGE, "build/a": LARGE}
    write(project, tracked)
    project.commit()
    write(project, needed | spare | {".gitignore": "\n".join(["*.log", *(f"/{path}" for path in needed | spare)])})
    monkeypatch.setenv("CERTIFICATE", str(project.root / "by-variable/a.pem"))

    tree = Tree(project.root, inputs=["declared"])

    assert tree.git_ignored == set(needed)
    assert set(tree.files) == {*tracked, *needed, ".gitignore"}


def test_ignored_data_that_a_server_keeps_writing_fails_no_run(project):
    write(project, {".gitignore": "dev.db", "a.js": "open('dev.db')", "dev.db": "1"})
    tree = Tree(project.root)
    tree.digest()
    project.write("dev.db", "22")
    assert (sync(tree, "any").root / "dev.db").read_text() == "1"
    tree.require_unchanged(tree.files)
    assert Tree(project.root).digest() != tree.digest()


@pytest.mark.parametrize("command", ["report", "survivors"])
def test_a_file_that_nothing_names_is_found_when_the_tests_fail_without_it(tmp_path, command):
    tests = "def test_price():\n    assert price(2) == int(read('ma' + 'de/expected'))\n"
    ignored = {"made/expected": "14", "other/unread": "1"}
    project = Toy.create(tmp_path / "shop", SHOP | ignored | {"tests/shop.toy": tests, ".gitignore": "made\nother"})

    output = project.run(command, expect=0).output
    assert "the tests need made" in output and "fails before any mutation" not in output
    assert not list((tmp_path / "cache").rglob("unread"))
    project.write("other/unread", "2")
    project.run("report", expect=0)
    assert project.counts()[::2] == (0, 0)
    project.write("made/expected", "15")
    assert "fails before any mutation" in project.run("report", expect=2).output


def test_a_folder_that_is_read_and_makes_no_difference_is_not_needed(tmp_path):
    crawling = "    try:\n        read('bu' + 'ilt/main')\n    except OSError:\n        pass\n"
    tests = f"def test_price():\n{crawling}    assert price(2) == int(read('ma' + 'de/expected'))\n"
    files = {"made/expected": "14", "built/main": "1", "tests/shop.toy": tests, ".gitignore": "made\nbuilt"}
    project = Toy.create(tmp_path / "shop", SHOP | files)
    assert "the tests need made, which" in project.run("report", expect=0).output


def test_tests_that_fail_for_another_reason_leave_no_ignored_file_in_the_cache(tmp_path):
    tests = "def test_price():\n    try:\n        read('du' + 'mp/unread')\n    finally:\n        assert 0\n"
    files = {"tests/shop.toy": tests, ".gitignore": "dump", "dump/unread": ""}
    project = Toy.create(tmp_path / "shop", SHOP | files)
    output = project.run("report", expect=2).output
    assert "[RED-FLAG]" in output and "\ntest_price fails before any mutation" in output
    assert not any("unread" in names for _, _, names in os.walk(tmp_path / "cache"))
