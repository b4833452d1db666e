import json
import os
import sys

import pytest

from mutaflow.system import processes
from mutaflow.system.tree import PatchedTree, Tree
from mutaflow.system.workspace import sync


def seen_in(folder):
    argv = [sys.executable, "-IS", "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
    return json.loads(processes.capture(argv, cwd=folder).output)


def test_a_variable_that_names_the_users_tree_names_the_workspace(project, monkeypatch, tmp_path):
    project.write("scripts/a", "")
    project.write("env/pyvenv.cfg", "")
    (tmp_path / "link").symlink_to(project.root)
    search_path = [project.root / "scripts", project.root / "env/bin"]
    moved = {"INIT_CWD": "{}", "UPLOADS": "{}/uploads", "DATABASE": "Data Source={}/dev.db;Mode=rw", "PWD": "{}"}
    kept = {
        "SIBLING": f"{project.root}-2",
        "SCHEMAS": f"{project.root}/env/share",
        "NUGET_PACKAGES": f"{project.root}/n",
    }
    for name, value in {**moved, **kept, "OLDPWD": "{}"}.items():
        monkeypatch.setenv(name, value.format(tmp_path / "link" if name in ("PWD", "UPLOADS") else project.root))
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, search_path), os.environ["PATH"]]))
    space = sync(Tree(project.root), "any")

    seen = seen_in(space.root)

    assert {name: seen[name] for name in moved} == {name: value.format(space.root) for name, value in moved.items()}
    assert {name: seen[name] for name in kept} == kept
    assert seen["PATH"].split(os.pathsep)[:2] == [str(space.root / "scripts"), str(search_path[1])]
    assert "OLDPWD" not in seen
    assert seen_in(project.root)["INIT_CWD"] == str(project.root)


@pytest.mark.parametrize("way", ["the variables of a hook", "a repository around the cache"])
def test_git_in_a_workspace_cannot_tag_the_users_repository(project, monkeypatch, way):
    project.write("app/a", "")
    project.commit()
    with monkeypatch.context() as patch:
        if way == "the variables of a hook":
            patch.setenv("GIT_DIR", str(project.root / ".git"))
        else:
            patch.setenv("MUTAFLOW_CACHE", str(project.root / ".cache"))
        space = sync(Tree(project.root / "app", top=project.root / "app"), "any")
        assert processes.capture(["git", "tag", "made"], cwd=space.root).code
    assert not project.git("tag")


def test_only_tests_that_a_model_wrote_do_not_get_secrets(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "made-up-4711")
    monkeypatch.setenv("DB_URL", "db://app:made-up-4712@host/db")
    tree = Tree(project.root)

    with_generated_tests = seen_in(sync(PatchedTree(tree, {"new.test.js": b""}), "any").root)
    without = seen_in(sync(tree, "any").root)

    assert "made-up" not in json.dumps(with_generated_tests)
    assert with_generated_tests["DB_URL"] == "db://app:[DB_URL]@host/db"
    assert (without["DB_PASSWORD"], without["DB_URL"]) == ("made-up-4711", "db://app:made-up-4712@host/db")


def test_a_test_runner_cannot_write_to_the_jobs_summary_and_a_stage_can(project, monkeypatch, tmp_path):
    files = {name: str(tmp_path / name) for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_ENV")}
    for name, path in files.items():
        monkeypatch.setenv(name, path)
    assert seen_in(sync(Tree(project.root), "one").root).items() >= dict.fromkeys(files, os.devnull).items()
    assert seen_in(project.root).items() >= files.items()
