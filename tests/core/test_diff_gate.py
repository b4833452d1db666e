"""`changed --gate`, with no baseline and no ledger unless a test makes one."""

import json
import shutil

import pytest
import toy_engine
from driving import STAGES
from toy import SHOP, Toy

from mutaflow.model.errors import RunFailed

ONCE_KILLED = "killed at the merge base"
WITH_A_HELPER = {
    **SHOP,
    "tests/shop.toy": "def test_price():\n    assert price(2) == 14\n",
    "tests/stock_test.toy": "def test_left():\n    same(left(1), 9)\n",
    "tests/checks.toy": "def same(a, b):\n    assert a == b\n",
}


def committed(folder, files=SHOP, **target):
    project = Toy.create(folder / "shop", files, **target)
    project.commit()
    return project


@pytest.fixture
def shop(tmp_path):
    return committed(tmp_path)


def gate(project, expect, *flags, env=None):
    return project.run("changed", "--since", "main", "--gate", *flags, expect=expect, env=env).output


def new(project):
    findings = json.loads(project.read("StrykerOutput/findings.json"))
    return [(finding["file"], finding["original"]) for finding in findings["new"]]


def test_a_survivor_in_changed_lines_fails_it_and_an_older_one_elsewhere_does_not(shop):
    shop.edit("src/stock.toy", "10 - n", "10 - n if n < 77 else n")
    assert "the partial gate failed: 1 new survivor" in gate(shop, 1)
    assert (new(shop), shop.counts()) == ([("src/stock.toy", "77")], (2, 0, 1))
    shop.run("changed", "--since", "main", expect=0)
    shop.edit("src/stock.toy", " if n < 77 else n", " + n - n")
    assert "The partial gate passed" in gate(shop, 0)
    assert not [*shop.root.glob("**/mutation-report.json"), *shop.root.glob("mutation-baseline.json")]


@pytest.mark.process
def test_edits_in_a_submodule_count_whether_or_not_they_are_committed(tmp_path):
    sources = Toy(tmp_path / "sources")
    sources.write("stock.toy", SHOP["src/stock.toy"])
    sources.commit()
    project = committed(tmp_path, {"tests/shop.toy": "def test_left():\n    assert left(1) == 9\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(sources.root), "src")
    gate(project, 1)
    assert new(project) == [("src/stock.toy", "4")]

    project.commit()
    project.write("src/fee.toy", "def fee():\n    return 3\n")
    gate(project, 1)
    assert new(project) == [("src/fee.toy", "3")]

    project.edit("src/stock.toy", "10 - n", "10 - n if n < 77 else n")
    Toy(project.root / "src").commit()
    gate(project, 1)
    assert sorted(new(project)) == [("src/fee.toy", "3"), ("src/stock.toy", "77")]


def test_the_option_turns_it_on(shop):
    stages = STAGES.replace("uses: changed,", "uses: changed, with: {gate: true, since: main},")
    shop.declare(stages, shop={"engine": "toy", "project": "."})
    shop.write("src/new.toy", "def new():\n    return 1\n")
    shop.run("changed", expect=1)


@pytest.mark.parametrize("test", ["def test_left():\n    left(1)\n", ""], ids=["weakened", "deleted"])
def test_what_a_changed_test_killed_must_not_survive_and_nothing_else_is_tested(shop, test):
    shop.edit("tests/shop.toy", "def test_left():\n    assert left(1) == 9\n", test)
    before = shop.git("status", "--porcelain"), shop.read("tests/shop.toy")
    assert ONCE_KILLED in gate(shop, 1)
    assert (new(shop), shop.counts()[0]) == ([("src/stock.toy", "10")], 2 if test else 1)
    assert (shop.git("status", "--porcelain"), shop.read("tests/shop.toy")) == before

    assert ONCE_KILLED in gate(shop, 1)
    assert shop.counts()[::2] == (0, 0)


def test_a_survivor_that_a_changed_test_missed_before_too_does_not_fail(shop):
    shop.edit("tests/shop.toy", "price(2) == 14", "price(3) == 21")
    gate(shop, 0)
    assert shop.counts() == (5, 0, 3)  # three now, and at the base the survivor and one kill


def test_where_all_that_a_changed_test_reached_still_dies_the_base_only_has_its_dry_run(shop):
    shop.edit("tests/shop.toy", "left(1) == 9", "left(2) == 8")
    gate(shop, 0)
    assert shop.counts() == (1, 0, 2)
    shop.edit("tests/shop.toy", "left(2) == 8", "left(3) == 7")
    gate(shop, 0)
    assert shop.counts() == (1, 0, 1)


def test_an_edit_to_the_code_under_test_changes_no_test(shop):
    shop.edit("src/price.toy", "return 7", "return seven()\n\ndef seven():\n    return 3 + 4")
    shop.edit("tests/shop.toy", "left(1) == 9", "left(2) == 8")
    gate(shop, 0)
    assert shop.counts() == (3, 0, 2)


def test_an_edit_on_a_line_with_no_mutant_does_not_have_the_base_built(shop):
    shop.edit("src/stock.toy", "    return 10", "    n = abs(n)\n    return 10")
    gate(shop, 0)
    assert shop.counts() == (1, 0, 1)


def test_neither_does_a_file_that_nothing_reads_and_a_comment_builds_nothing(shop):
    shop.edit("tests/shop.toy", "def test_left", "# the stock\ndef test_left")
    gate(shop, 0)
    assert shop.counts() == (0, 0, 0)
    shop.write("README.md", "new")
    gate(shop, 0)
    assert shop.counts() == (0, 0, 1)


def test_where_nothing_is_recorded_every_test_counts(shop):
    shop.edit("tests/shop.toy", "assert left(1) == 9", "left(1)")
    gate(shop, 1, env={"TOY_FAULT": "records nothing"})
    assert (new(shop), shop.counts()[0]) == ([("src/stock.toy", "10")], 7)


def test_what_the_baseline_accepts_is_not_tested_for_a_changed_test(shop):
    shop.run("baseline", expect=0)
    shutil.rmtree(shop.root / ".mutaflow")
    shop.edit("tests/shop.toy", "price(2) == 14", "price(3) == 21")
    gate(shop, 0)
    assert shop.counts() == (2, 0, 2)


def test_a_mutant_that_timed_out_at_the_base_must_not_survive_either(tmp_path):
    files = {"src/wait.toy": "def wait(n):\n    return n if n == 4 else hang()\n"}
    files["tests/wait_test.toy"] = "def test_wait():\n    wait(4)\n"
    project = committed(tmp_path, SHOP | files)
    (project.root / "tests/wait_test.toy").unlink()
    gate(project, 1)
    assert new(project) == [("src/wait.toy", "4")]


def test_a_kill_that_another_test_takes_over_does_not_fail(shop):
    shop.edit("tests/shop.toy", "def test_left", "def test_what_is_left")
    gate(shop, 0)


def test_a_new_test_has_no_mutant_tested(shop):
    shop.write("tests/shop.toy", SHOP["tests/shop.toy"] + "\ndef test_more():\n    left(3)\n")
    gate(shop, 0)
    assert shop.counts()[0] == 0


def test_a_mutant_is_followed_through_a_moved_file_shifted_lines_and_a_renamed_function(shop):
    shop.git("mv", "src/stock.toy", "src/store.toy")
    shop.edit("src/store.toy", "def left(n):", "# stock\n\ndef remaining(n):")
    shop.edit("tests/shop.toy", "assert left(1) == 9", "remaining(1)")
    assert ONCE_KILLED in gate(shop, 1)
    assert new(shop) == [("src/store.toy", "10")]


def test_a_weakened_helper_counts_for_the_tests_that_use_it_alone(tmp_path):
    project = committed(tmp_path, WITH_A_HELPER)
    project.edit("tests/checks.toy", "assert a == b", "pass")
    gate(project, 1)
    assert (new(project), project.counts()[0]) == ([("src/stock.toy", "10")], 2)


def test_a_helper_that_lies_among_the_mutated_files_counts_too(tmp_path):
    files = {path.replace("tests/checks", "src/testing"): text for path, text in WITH_A_HELPER.items()}
    project = committed(tmp_path, files)
    project.edit("src/testing.toy", "assert a == b", "pass")
    gate(project, 1)
    assert new(project) == [("src/stock.toy", "10")]


def test_so_does_one_with_mutants_that_loses_a_line(tmp_path):
    helper = "def same(a, b):\n    assert a < 99\n    assert a == b\n"
    files = {path: text for path, text in WITH_A_HELPER.items() if path != "tests/checks.toy"}
    project = committed(tmp_path, {**files, "src/expect.toy": helper})
    project.edit("src/expect.toy", "    assert a == b\n", "")
    gate(project, 1)
    assert new(project) == [("src/stock.toy", "10")]


@pytest.mark.parametrize(
    "added",
    [
        "def same(a, b):\n    pass\n",
        "def left(n):\n    return 9\n",
        "def set_up():\n    globals().update(same=max)\n",
    ],
    ids=["a mock of a helper", "a mock of a source", "a set-up"],
)
def test_a_new_file_that_no_test_names_may_weaken_one(tmp_path, added):
    project = committed(tmp_path, WITH_A_HELPER)
    project.write("tests/zero.toy", added)
    assert ONCE_KILLED in gate(project, 1)
    assert new(project) == [("src/stock.toy", "10")]


def test_a_test_that_a_setting_has_skipped_counts_though_it_is_still_listed(tmp_path, monkeypatch):
    run = toy_engine.Session._run

    def skipping(self, test):
        return "" if test in (self._root / "skip.cfg").read_text() else run(self, test)

    monkeypatch.setattr(toy_engine.Session, "_run", skipping)
    project = committed(tmp_path, {**SHOP, "skip.cfg": ""})
    project.write("skip.cfg", "test_left")
    gate(project, 1)
    assert (new(project), project.counts()) == ([("src/stock.toy", "10")], (1, 0, 3))


def test_a_setting_with_no_effect_on_the_tests_has_no_mutant_tested(shop):
    shop.write("colours.cfg", "on")
    gate(shop, 0)
    assert shop.counts() == (0, 0, 2)


def test_a_new_declaration_that_takes_the_place_of_a_helper_counts_as_an_edit(tmp_path):
    project = committed(tmp_path, WITH_A_HELPER)
    project.edit("tests/stock_test.toy", "def test_left", "def same(a, b):\n    pass\n\ndef test_left")
    gate(project, 1)
    assert new(project) == [("src/stock.toy", "10")]


def test_a_deleted_test_file_is_there_again_at_the_base(tmp_path):
    project = committed(tmp_path, WITH_A_HELPER)
    (project.root / "tests/stock_test.toy").unlink()
    gate(project, 1)
    assert new(project) == [("src/stock.toy", "10")]
    assert not (project.root / "tests/stock_test.toy").exists()


def test_a_weakened_fixture_file_counts_for_the_tests_that_name_it(tmp_path):
    reader = 'def test_left():\n    assert all(left(int(n)) == 9 for n in read("data/rows.txt"))\n'
    project = committed(tmp_path, {**WITH_A_HELPER, "tests/stock_test.toy": reader, "data/rows.txt": "1"})
    project.write("data/rows.txt", "")
    gate(project, 1)
    assert new(project) == [("src/stock.toy", "10")]


def test_a_set_up_that_nothing_names_counts_for_every_test(tmp_path):
    project = committed(tmp_path, {**SHOP, "tests/start.toy": "def set_up():\n    assert price(50) == 353\n"})
    project.edit("tests/start.toy", "assert price(50) == 353", "price(50)")
    gate(project, 1)
    assert new(project) == [("src/price.toy", "50"), ("src/price.toy", "3")]


def test_a_test_that_a_setting_switches_off_counts_as_deleted(shop, monkeypatch):
    session = toy_engine.Session.__init__

    def filtered(self, job, root, files):
        session(
            self, job, root, [file for file in files if not (root / "off.cfg").exists() or "stock_test" not in file]
        )

    monkeypatch.setattr(toy_engine.Session, "__init__", filtered)
    for path, text in WITH_A_HELPER.items():
        shop.write(path, text)
    shop.commit()
    shop.write("off.cfg", "leaves out stock_test")
    assert ONCE_KILLED in gate(shop, 1)


def test_a_broken_base_is_said_and_does_not_block_the_change_that_mends_it(tmp_path):
    project = committed(tmp_path, {**SHOP, "tests/shop.toy": SHOP["tests/shop.toy"].replace("9", "8")})
    project.edit("tests/shop.toy", "8", "9")
    assert "so a weakened test goes unnoticed: test_left fails" in gate(project, 0)
    project.run("publish", expect=0)
    assert "a weakened test goes unnoticed" in project.read("StrykerOutput/ci/summary.md")


def test_failing_tests_and_a_broken_runner_are_no_pass(shop):
    shop.edit("src/stock.toy", "10 - n", "5 + 5 - n")
    gate(shop, 4, env={"TOY_FAULT": "dead switch"})
    shop.edit("src/stock.toy", "5 + 5", "5")
    gate(shop, 2)


@pytest.mark.parametrize(("file", "needs_canaries"), [("src/stock.toy", False), ("src/tax.toy", True)])
def test_a_kill_beside_the_survivors_spares_the_canaries(tmp_path, file, needs_canaries):
    project = committed(tmp_path, {**SHOP, "src/tax.toy": "def none():\n    pass\n"})
    project.write(file, project.read(file) + "\ndef tax(n):\n    return n * 20\n")
    project.write("tests/shop.toy", SHOP["tests/shop.toy"] + "\ndef test_tax():\n    tax(2)\n")
    gate(project, 4, env={"TOY_FAULT": "dead switch"})
    assert ("canaries" in gate(project, 1)) == needs_canaries


def test_it_honours_a_baseline_but_not_for_a_copy(shop):
    shop.edit("src/stock.toy", "10 - n", "10 - n if n < 77 else n")
    shop.run("baseline", expect=0)
    assert "1 accepted" in gate(shop, 0)
    shop.write("src/copy.toy", "def unused():\n    return 4\n")
    gate(shop, 1)
    assert new(shop) == [("src/copy.toy", "4")]


def test_the_whole_gate_and_its_findings_are_not_disturbed(shop):
    shop.run("baseline", "verify", expect=0)
    gate(shop, 0)
    shop.run("verify", expect=0)
    assert json.loads(shop.read("StrykerOutput/findings.json"))["partial"] == ""


@pytest.fixture
def several(tmp_path, monkeypatch):
    """Three targets, of which `app` uses the helpers of `lib`. `looked_at` has those that got any work."""
    project = Toy(tmp_path / "several")
    for name in ("lib", "app", "other"):
        project.write(f"{name}/src/{name}.toy", f"def {name}():\n    return 1\n")
        project.write(f"{name}/tests/{name}_test.toy", f"def test_{name}():\n    assert {name}() == 1\n")
    project.write("lib/testing/checks.toy", "def same(a, b):\n    assert a == b\n")
    project.edit("app/tests/app_test.toy", "assert app() == 1", "same(app(), 1)")
    targets = {name: {"engine": "toy", "project": name} for name in ("lib", "app", "other")}
    project.declare(**targets | {"app": {**targets["app"], "stryker": {"uses": ["lib"]}}})
    project.commit()

    looked_at = set()
    for call in ("doctor", "layout", "build"):
        real = getattr(toy_engine, call)
        monkeypatch.setattr(
            toy_engine, call, lambda run, target, real=real: looked_at.add(target.name) or real(run, target)
        )
    return project, looked_at


def test_untouched_targets_are_not_looked_at_even_where_every_file_has_a_new_date(several):
    project, looked_at = several
    for file in project.root.glob("*/*/*.toy"):
        file.write_bytes(file.read_bytes())
    project.write("README.md", "new")
    gate(project, 0)
    assert looked_at == set()
    project.edit("app/src/app.toy", "1", "2 - 1")
    gate(project, 0)
    assert (looked_at, project.counts()) == ({"app"}, (2, 0, 1))


def test_a_target_is_touched_by_the_code_that_it_depends_on(several):
    project, looked_at = several
    project.edit("lib/testing/checks.toy", "assert a == b", "pass")
    gate(project, 1)
    assert (new(project), looked_at) == ([("app/src/app.toy", "1")], {"lib", "app"})


def test_an_edit_to_a_shared_library_starts_no_engine_for_its_users(several):
    project, _ = several
    project.write("lib/src/more.toy", "def more():\n    return 2\n")
    gate(project, 1)
    assert project.counts() == (0, 0, 1)


def test_a_target_that_the_base_lacks_is_judged_by_its_lines(several):
    project, _ = several
    project.write("fresh/src/fresh.toy", "def fresh():\n    return 1\n")
    project.write("fresh/tests/fresh_test.toy", "def test_fresh():\n    assert fresh() == 1\n")
    project.declare(fresh={"engine": "toy", "project": "fresh", "mutate": ["fresh/src/**"]})
    assert "unnoticed" not in gate(project, 0)
    assert project.counts() == (1, 0, 1)


def test_a_failure_has_only_the_touched_targets_searched_for_ignored_files(several, monkeypatch):
    project, looked_at = several
    project.write(".gitignore", "*.tmp\n")
    project.write("scratch.tmp", "x")
    project.edit("other/src/other.toy", "1", "2")
    assert gate(project, RunFailed.exit).count("a file that git ignores") == 1
    assert looked_at == {"other"}
