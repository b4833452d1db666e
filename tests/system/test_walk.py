from mutaflow.system.tree import Tree


def test_packages_and_build_output_are_left_out_but_a_bin_of_scripts_is_not(project):
    kept = ["bin/run.js", "lib/Lib.csproj", "lib/é [1].cs"]
    for path in (*kept, "lib/bin/a.dll", "lib/obj/a", "node_modules/a", "env/pyvenv.cfg", "env/a", "dodo.py"):
        project.write(path, "")
    assert list(Tree(project.root, ignored={"dodo.py"}).files) == kept


def test_links_are_followed_unless_they_loop_or_dangle(project, tmp_path):
    project.write("../shared/a", "a")
    for name, target in {
        "shared": tmp_path / "shared",
        "loop": project.root,
        "up": "..",
        "gone": "x",
        "me": "me",
    }.items():
        (project.root / name).symlink_to(target)
    assert list(Tree(project.root).files) == ["shared/a"]


def test_a_folder_called_test_results_counts_only_if_it_holds_code(tmp_path):
    for path in ("a/TestResults/run.trx", "b/TestResults/SummaryTests.cs", "b/.Summary.cs.swp"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    assert list(Tree(tmp_path, tmp_path).files) == ["b/TestResults/SummaryTests.cs"]
