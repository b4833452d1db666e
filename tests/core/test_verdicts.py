import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import toy_engine
from driving import STAGES
from toy import SHOP, Toy

from mutaflow.core import engine_run
from mutaflow.system import own_code

SLICES = {"price": ["src/price.toy"], "stock": ["src/stock.toy"]}


def test_a_cold_run_tests_every_covered_mutant_and_the_next_starts_no_engine(shop):
    assert shop.counts() == (4, 0, 1)
    shop.run("verify", expect=0)
    assert shop.counts() == (0, 6, 0)


def test_an_edit_to_comments_and_layout_moves_mutants_and_tests_with_no_engine(shop):
    shop.write("src/stock.toy", "# stock\r\n\r\ndef left(n):\r\n\treturn  10-n\r\ndef unused():\r\n\treturn 4\r\n")
    shop.write("tests/shop.toy", "\n\n" + SHOP["tests/shop.toy"])
    shop.write("README.md", "docs")
    shop.run("verify", expect=0)
    assert shop.counts() == (0, 6, 0)
    assert shop.verdicts()["src/stock.toy", 4, 10, 4, 12, "Toy", "11"] == "Killed"
    tests = json.loads(shop.read("StrykerOutput/mutation-report.json"))["testFiles"]["tests/shop.toy"]["tests"]
    assert {test["name"]: test["mutaflow"]["line"] for test in tests} == {"test_price": 3, "test_left": 6}


def test_a_weakened_test_fails_the_gate_after_one_mutant_is_tested(shop):
    shop.edit("tests/shop.toy", "== 9", "> 0")
    assert "src/stock.toy:2:12: Survived" in shop.run("verify", expect=1).output
    assert shop.counts() == (1, 5, 1)


def test_going_back_to_an_earlier_state_starts_no_engine(shop):
    before = shop.verdicts()
    shop.edit("src/price.toy", "return 7", "return 3 + 4")
    shop.write("toy.cfg", "another branch's settings")
    shop.run("verify", expect=0)
    shop.write("src/price.toy", SHOP["src/price.toy"])
    (shop.root / "toy.cfg").unlink()
    shop.run("verify", expect=0)
    assert (shop.counts(), shop.verdicts()) == ((0, 6, 0), before)


def test_a_moved_file_makes_nothing_new_and_tests_nothing(shop):
    (shop.root / "src/price.toy").rename(shop.root / "src/[café] prices.toy")
    shop.run("verify", expect=0)
    assert shop.counts() == (0, 6, 1)
    assert {key[0] for key in shop.verdicts()} == {"src/[café] prices.toy", "src/stock.toy"}


def test_a_changed_setting_tests_everything(shop):
    shop.write("toy.cfg", "new")
    shop.run("verify", expect=0)
    assert shop.counts() == (4, 0, 1)


def test_a_file_that_nothing_reads_starts_an_engine_when_it_comes_and_none_when_it_changes(shop):
    for content, engines in (("FROM a", 1), ("FROM b", 0)):
        shop.write("data/Dockerfile", content)
        shop.run("verify", expect=0)
        assert shop.counts() == (0, 6, engines)


def test_another_tool_version_or_option_tests_everything(shop):
    shop.run("verify", env={"TOY_VERSION": "2"}, expect=0)
    assert shop.counts() == (4, 0, 1)
    shop.declare(shop={"engine": "toy", "project": ".", "stryker": {"level": 2}})
    shop.run("verify", expect=0)
    assert shop.counts() == (4, 0, 1)


def reading(tmp_path, least, files=(), **target):
    """The shop, whose test of the stock takes its bound from this expression."""
    tests = SHOP["tests/shop.toy"].replace("left(1) == 9", f"int({least}) >= left(1)")
    return Toy.create(tmp_path / "shop", {**SHOP, "tests/shop.toy": tests, **dict(files)}, **target)


def test_a_doc_counts_for_the_verdicts_whose_runs_read_it_and_going_back_is_free(tmp_path):
    project = reading(tmp_path, "read('do' + 'cs/le' + 'ast.md')", {"docs/least.md": "9"})
    project.run("baseline", expect=0)
    project.write("docs/least.md", "20")
    assert "src/stock.toy:2:12: Survived" in project.run("verify", expect=1).output
    assert project.counts() == (1, 5, 1)
    project.write("docs/least.md", "9")
    project.run("verify", expect=0)
    assert project.counts() == (0, 6, 0)


def test_a_file_in_inputs_counts_for_every_verdict(tmp_path):
    project = Toy.create(tmp_path / "shop", {**SHOP, "docs/a.md": "1"}, inputs=["docs/*.md"])
    project.run("baseline", expect=0)
    project.write("docs/a.md", "2")
    project.run("verify", expect=0)
    assert project.counts() == (4, 0, 1)


@pytest.mark.parametrize("before", [{}, {"SHOP_LEAST": "0000000009"}])
def test_a_variable_counts_for_the_verdicts_whose_runs_read_it_and_its_value_is_not_stored(tmp_path, before):
    project = reading(tmp_path, "variable('SHOP_LEAST') or 9")
    project.run("baseline", env=before, expect=0)
    project.run("verify", env={**before, "BUILD_NUMBER": "2"}, expect=0)
    assert project.counts() == (0, 6, 0)
    assert "src/stock.toy:2:12: Survived" in project.run("verify", env={"SHOP_LEAST": "0000000020"}, expect=1).output
    assert project.counts() == (1, 5, 1)
    for file in filter(Path.is_file, (project.root / ".mutaflow").rglob("*")):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert b"00000000" + b"20" not in content, file


def test_on_a_runner_that_records_nothing_all_counts_but_comments_and_one_line_says_so(tmp_path):
    project = reading(tmp_path, "variable('SHOP_LEAST') or read('least.md')", {"least.md": "9"})
    env = {"TOY_FAULT": "records nothing"}
    assert project.run("baseline", env=env, expect=0).output.count("records no footprints") == 1
    for edit, variables, tested in [
        (lambda: project.edit("src/price.toy", "return 7", "return 7  # cents"), {"BUILD_NUMBER": "2"}, 0),
        (lambda: project.edit("src/stock.toy", "return 4", "return +4"), {}, 4),
        (lambda: project.write("least.md", "09"), {}, 4),
        (lambda: None, {"SHOP_LEAST": "9"}, 4),
    ]:
        edit()
        project.run("verify", env=env | variables, expect=0)
        assert project.counts()[0] == tested


def test_a_run_that_starts_an_engine_checks_a_kept_verdict_and_counts_it_apart(shop):
    assert shop.last_run()["spot_checked"] == 0
    shop.edit("src/stock.toy", "return 4", "return +4")
    shop.run("verify", expect=0)
    assert (shop.counts(), shop.last_run()["spot_checked"]) == ((0, 5, 1), 1)


def test_a_stale_spot_check_drops_the_ledger_and_the_run_goes_on_to_the_true_result(tmp_path):
    clock = tmp_path / "clock"
    test = f"def test_left():\n    assert left(1) <= int(open({str(clock)!r}).read())\n"
    project = Toy.create(tmp_path / "shop", {"src/stock.toy": SHOP["src/stock.toy"], "tests/stock.toy": test})
    clock.write_text("9")
    project.run("baseline", expect=0)
    clock.write_text("20")
    project.edit("src/stock.toy", "return 4", "return +4")
    output = project.run("verify", expect=1).output
    assert "a spot check found a stale verdict: src/stock.toy:2:12 was Killed and is now Survived" in output
    assert "src/stock.toy:2:12: Survived" in output
    assert len(list(project.root.glob(".mutaflow/ledger/shop/*.json.gz"))) == 1


def test_narrowing_the_sources_keeps_the_verdicts_of_the_rest(shop):
    shop.declare(shop={"engine": "toy", "project": ".", "exclude": ["src/price.toy"]})
    shop.run("verify", expect=0)
    assert shop.counts()[:2] == (0, 2)


@pytest.mark.parametrize("threads", ["1", "2"])
def test_slices_share_one_start_of_the_engine(tmp_path, threads):
    project = Toy.create(tmp_path / "shop", slices=SLICES)
    project.run("baseline", "-n", threads, expect=0)
    assert project.counts() == (4, 0, 1)
    stock = json.loads(project.read("StrykerOutput/slice-stock/reports/mutation-report.json"))
    assert list(stock["files"]) == ["src/stock.toy"]


def test_a_slice_that_is_asked_for_alone_leaves_its_siblings_alone(tmp_path):
    project = Toy.create(tmp_path / "shop", slices=SLICES)
    project.run("mutate:stock", expect=0)
    assert project.counts() == (1, 0, 1)
    project.run("baseline", expect=0)
    assert project.counts() == (3, 3, 1)


@pytest.mark.parametrize("each", ["each: target, ", ""])
def test_mutate_works_for_a_whole_target_or_pipeline_too(tmp_path, each):
    project = Toy.create(tmp_path / "shop")
    project.declare(STAGES.replace("each: slice, ", each), shop={"engine": "toy", "project": ".", "slices": SLICES})
    project.run("baseline", expect=0)
    assert project.counts() == (4, 0, 1)


def test_a_failing_test_is_exit_2_and_leaves_no_older_report(shop):
    shop.edit("tests/shop.toy", "== 9", "== 8")
    assert "test_left fails" in shop.run("verify", expect=2).output
    assert not list(shop.root.glob("StrykerOutput/**/mutation-report.*"))
    assert shop.last_run()["exit_code"] == 2


def test_a_gate_that_would_judge_old_verdicts_is_refused(shop):
    shop.edit("pipeline.yaml", "needs: [mutate]", "needs: [smoke]")
    assert 'stage "report" does not wait for' in shop.run("verify", expect=3).output


def test_a_source_that_a_users_stage_writes_stays_in_the_score(shop):
    before = shop.verdicts()
    shop.write("pipeline.yaml", shop.read("pipeline.yaml") + "  tidy: {run: [tidy], outputs: [src/stock.toy]}\n")
    shop.run("verify", expect=0)
    assert shop.verdicts() == before


def test_a_deleted_ledger_is_rebuilt(shop):
    shutil.rmtree(shop.root / ".mutaflow/ledger")
    shop.run("verify", expect=0)
    assert shop.counts() == (4, 0, 1)


def test_output_that_is_sent_into_the_tree_is_no_edit(shop):
    shop.write("data/output", "")
    with (shop.root / "data/output").open("w") as output:
        argv, env = [sys.executable, "-m", shop.MODULE, "verify", "-a"], {**os.environ, **shop.environment(None)}
        assert subprocess.run(argv, cwd=shop.root, env=env, stdout=output, check=False).returncode == 0
    assert shop.counts() == (0, 6, 0)


def test_other_code_of_mutaflow_drops_every_verdict(shop, monkeypatch):
    monkeypatch.setattr(own_code, "digest", lambda: "an upgrade")
    shop.run("verify", expect=0)
    assert shop.counts() == (4, 0, 1)


@pytest.fixture
def hurried(shop, monkeypatch):
    """Runs the shop's mutants again on a clock by which each verdict takes a minute."""
    real, ask, given = engine_run.time, toy_engine.Session._faulty, []
    shop.write("toy.cfg", "test everything again")
    monkeypatch.setattr(toy_engine.Session, "_faulty", lambda *arguments: given.append(1) or ask(*arguments))
    monkeypatch.setattr(engine_run, "time", SimpleNamespace(monotonic=lambda: real.monotonic() + 60 * len(given)))

    def run(command, budget, expect):
        given.clear()
        return shop.run(command, "--time-budget", budget, expect=expect).output

    return run


def test_a_run_that_is_out_of_time_has_no_result_and_the_next_goes_on(shop, hurried):
    whole = shop.verdicts()
    assert "the time budget of 170 s ran out" in hurried("verify", "170s", expect=2)
    assert shop.counts()[0] == 3
    assert not (shop.root / "StrykerOutput/mutation-report.json").exists()
    hurried("verify", "170s", expect=0)
    assert (shop.verdicts(), shop.counts()[0]) == (whole, 1)


def test_a_wrong_budget_is_a_usage_error(tmp_path):
    assert "such as 90s" in Toy.create(tmp_path / "shop").run("baseline", "--time-budget", "soon", expect=3).output
