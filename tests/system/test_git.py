import pytest
from driving import Project

from mutaflow.system import git, processes
from mutaflow.system.git import find_top
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import sync


def write(project, files):
    for path, content in files.items():
        project.write(path, content)


def test_git_is_asked_again_only_when_its_answer_may_differ(project, monkeypatch):
    write(project, {"a.txt": "", "b.txt": "", "inner/c.txt": "", "inner/.gitignore": "c.txt"})
    project.git("init", "--quiet")
    Project(project.root / "inner").git("init", "--quiet")
    assert list(Tree(project.root).files) == ["a.txt", "b.txt", "inner/.gitignore"]
    project.write("a.txt", "edited")
    with monkeypatch.context() as patch:
        patch.delattr(processes, "started")
        assert "inner/c.txt" not in Tree(project.root).files
    project.write(".git/info/exclude", "b.txt")
    assert "b.txt" not in Tree(project.root).files
    project.git("add", "--force", "b.txt")
    assert "b.txt" in Tree(project.root).files


@pytest.mark.parametrize("sign", ["it ignores all", "it tracks other files", "it is the home folder", "dotfiles"])
def test_a_repository_that_merely_lies_around_the_project_is_not_copied(project, monkeypatch, sign):
    write(project, {"letter.txt": "", "code/app/a.js": ""})
    project.git("init", "--quiet")
    if sign == "it ignores all":
        project.write(".gitignore", "*")
    elif sign == "it tracks other files":
        project.git("add", "letter.txt")
    elif sign == "it is the home folder":
        monkeypatch.setattr("pathlib.Path.home", lambda: project.root)
    else:
        project.write(".bashrc", "")
        project.git("add", "--all")
    assert list(Tree(project.root / "code/app").files) == ["a.js"]


def test_a_new_project_in_a_monorepo_gets_the_whole_checkout(project):
    project.write("Directory.Build.props", "")
    project.commit()
    project.write("new/a.cs", "")
    assert find_top(project.root / "new") == project.root


def test_the_top_is_the_checkout_widened_to_the_projects(project):
    project.write(".git/HEAD", "")
    project.write("ci/a", "")
    project.write("src/b", "")
    assert find_top(project.root / "ci") == project.root
    assert find_top(project.root / "ci", ["../../other/x.csproj"]) == project.root.parent
    seen = Tree(project.root / "ci")
    assert (seen.under("."), seen.under(".."), seen.under("../src")) == (["a"], ["../src/b", "a"], ["../src/b"])


def test_a_build_can_read_git_and_what_it_writes_there_stays_in_the_workspace(project):
    def commit(folder):
        git.ask(folder, "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "a")
        return git.ask(folder, "rev-list", "--count", "HEAD").output.strip()

    git.ask(project.root, "init")
    project.write("ci/a", "1")
    assert commit(project.root) == "1"
    before = {file: file.read_bytes() for file in project.root.rglob("*") if file.is_file()}
    assert commit(sync(Tree(project.root / "ci"), "lib").root) == "2"
    assert before == {file: file.read_bytes() for file in project.root.rglob("*") if file.is_file()}


def test_the_workspaces_repository_has_no_password_and_cannot_push(project, tmp_path):
    project.write("a", "1")
    project.commit()
    git.ask(tmp_path, "init", "--bare", "remote")
    project.git("remote", "add", "origin", str(tmp_path / "remote"))
    project.git("remote", "add", "other", "https://me:made-up-4711@example.invalid/a.git")
    project.git("config", "http.extraHeader", "Authorization: made-up-4711")
    project.git("config", "core.worktree", str(project.root))
    space = sync(Tree(project.root), "lib")
    assert "made-up-4711" not in (space.top / ".git/config").read_text()
    assert git.ask(space.top, "remote", "get-url", "other").output.strip() == "https://example.invalid/a.git"
    assert git.ask(space.top, "rev-parse", "--show-toplevel").output.strip() == space.top.as_posix()
    assert git.ask(space.top, "push", "origin", "main").code
    assert not git.ask(tmp_path / "remote", "for-each-ref").output


def test_a_tag_that_a_test_made_is_gone_after_the_next_sync(project):
    project.write("a", "1")
    project.commit()
    tree = Tree(project.root)
    assert not git.ask(sync(tree, "lib").top, "tag", "made").code
    assert not git.ask(sync(tree, "lib").top, "tag").output
