import os
import sys
from contextlib import closing
from queue import SimpleQueue

import pytest
from driving import Project
from resident import DEADLINE

from mutaflow.servers.file_changes import FolderWatcher, SeenFiles, hashes_now
from mutaflow.system.tree import Tree


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write(".gitignore", "dist\n.env\n*.tmp\ndata.db\n")
    for path in ("pipeline.yaml", "src/a.js", "src/b.js", "dist/a.js", ".env", "data.db"):
        project.write(path, "old")
    return project


def look(project):
    tree = Tree(project.root, project.root, ["pipeline.yaml"], ["data.db"])
    seen = SeenFiles.of(tree, ("data.db",), hashes_now(project.root, ["pipeline.yaml"]))
    return lambda *paths: seen.changed_at([str(project.root / path) for path in paths])


def test_a_save_by_rename_is_a_change_only_if_the_content_is_new(project):
    changed_at = look(project)
    for content, changed in (("old", set()), ("new", {"src/a.js"})):
        project.write("src/a.js~", content)
        os.replace(project.root / "src/a.js~", project.root / "src/a.js")
        assert changed_at("src/a.js~", "src/a.js") == changed


def test_ignored_files_count_only_as_declared_inputs_and_our_outputs_never(project):
    changed_at = look(project)
    paths = ("dist/a.js", "dist/b.js", ".env", "src/new.tmp", "run.log", "StrykerOutput/a", "data.db", "pipeline.yaml")
    for path in paths:
        project.write(path, "new")
    assert changed_at(*paths) == {"data.db", "pipeline.yaml"}


def test_a_moved_folder_changes_all_its_files(project):
    changed_at = look(project)
    os.rename(project.root / "src", project.root / "lib")
    assert changed_at("src") == {"src/a.js", "src/b.js", "lib/a.js", "lib/b.js"}


def test_new_folders_are_watched_and_ignored_ones_are_not(project):
    news, top = SimpleQueue(), str(project.root)
    project.git("init")
    project.write("draft/a.tmp", "old")
    project.write("node_modules/a.js", "old")

    def heard_until(place):
        heard = set()
        while place not in heard:
            heard |= news.get(timeout=DEADLINE)
        return heard

    with closing(FolderWatcher(news.put)) as watcher:
        watcher.follow(project.root, frozenset(str(project.root / name) for name in ("dist", "draft")))
        heard_until(top)
        (project.root / "lib").mkdir()
        heard_until(top if sys.platform == "linux" else str(project.root / "lib"))
        for path in ("node_modules/a.js", "dist/a.js", ".mutaflow/a", "lib/c.js"):
            project.write(path, "new")
        project.write("draft/d.js", "new")
        counted = {str(project.root / path) for path in ("lib/c.js", "draft/d.js")}
        assert heard_until(str(project.root / "draft/d.js")) == counted
