import json

import pytest
from toy import SHOP, Toy


def changed(project, ref="main"):
    """The (file, line) of each mutant in the partial report."""
    assert "Partial" in project.run("changed", "--since", ref, expect=0).output
    report = json.loads(project.read("StrykerOutput/changed/partial-report.json"))
    return {
        (file, mutant["location"]["start"]["line"])
        for file in report["files"]
        for mutant in report["files"][file]["mutants"]
    }


@pytest.fixture
def branch(tmp_path):
    """One line is edited on a branch, and another on main since."""
    project = Toy.create(tmp_path / "shop")
    project.commit()
    project.git("branch", "work")
    project.edit("src/stock.toy", "return 4", "return 5")
    project.commit()
    project.git("switch", "--quiet", "work")
    project.edit("src/price.toy", "return 7", "return 3 + 4")
    project.commit()
    return project


def test_it_tests_only_lines_changed_since_the_merge_base_and_feeds_no_gate(branch):
    assert changed(branch) == {("src/price.toy", 2)}
    assert branch.counts() == (2, 0, 1)
    assert not [*branch.root.glob("**/mutation-report.json"), *branch.root.glob("mutation-baseline.json")]
    branch.run("baseline", expect=0)
    assert (len(branch.verdicts()), branch.counts()[0]) == (7, 3)


def test_uncommitted_untracked_binary_and_oddly_named_files_work(branch):
    branch.edit("src/stock.toy", "10 - n", "11 - n - 1")
    branch.write('src/"naïve" [x].toy', "def new():\n    return 1\n")
    branch.write("logo.png", b"\x89PNG\0\xff")
    assert changed(branch) == {("src/price.toy", 2), ("src/stock.toy", 2), ('src/"naïve" [x].toy', 2)}


def test_a_rename_a_move_and_another_line_ending_change_no_line(branch):
    branch.git("mv", "src/stock.toy", "src/store.toy")
    (branch.root / "src/price.toy").unlink()
    branch.write("src/moved/price.toy", SHOP["src/price.toy"].replace("\n", "\r\n"))
    assert changed(branch) == set()
    assert branch.counts() == (0, 0, 0)


def test_a_detached_clone_with_remote_branches_only_knows_the_target_as_ci_names_it(branch, tmp_path):
    branch.git("clone", "--quiet", ".", "../clone")
    clone = Toy(tmp_path / "clone")
    clone.git("switch", "--quiet", "--detach")
    assert changed(clone, "refs/heads/main") == {("src/price.toy", 2)}


def test_a_git_worktree_works(branch, tmp_path):
    branch.git("worktree", "add", "--quiet", "--detach", "../tree")
    assert changed(Toy(tmp_path / "tree")) == {("src/price.toy", 2)}


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_gets_its_remedy(branch, tmp_path, branches):
    branch.git("clone", "--quiet", "--depth=1", branches, branch.root.as_uri(), "../clone")
    assert "git fetch --unshallow" in Toy(tmp_path / "clone").run("changed", "--since", "main", expect=3).output


@pytest.mark.parametrize(("ref", "words"), [("", "--since main"), ("mian", 'not know "mian"'), ("--all", "not know")])
def test_a_bad_ref_is_refused_before_any_work(branch, ref, words):
    output = branch.run("changed", f"--since={ref}", expect=3).output
    assert words in output and "running" not in output


def test_outside_git_it_says_so(tmp_path):
    assert "git repository" in Toy.create(tmp_path / "shop").run("changed", "--since", "main", expect=3).output


@pytest.mark.parametrize("command", [("changed", "--since=main"), ("mutate",)])
def test_a_partial_run_after_an_edit_leaves_no_older_whole_report(branch, command):
    report = branch.root / "StrykerOutput/mutation-report.json"
    branch.run("report", expect=0)
    branch.run(*command, expect=0)
    assert report.exists()
    branch.edit("src/stock.toy", "return 4", "return 5")
    branch.run(*command, expect=0)
    assert not report.exists()
