"""`verify PATH...`"""

import json

import pytest
from driving import STAGES
from toy import Toy
from toy_extras import GATED, ToyWithExtras

NEW_SURVIVOR = "10 - n if n < 77 else n"


def test_only_the_named_files_are_tested_and_judged_and_the_result_says_so(shop):
    shop.edit("src/stock.toy", "10 - n", NEW_SURVIVOR)
    shop.edit("src/price.toy", "return 7", "return 3 + 4")
    output = shop.run("verify", "src/price.toy", expect=0).output
    assert "The partial gate passed: no new survivor in src/price.toy, 2 accepted" in output
    assert "This is not the project's score" in output
    report = json.loads(shop.read("StrykerOutput/changed/partial-report.json"))
    assert (list(report["files"]), report["mutaflow"]["partial"]) == (["src/price.toy"], True)
    assert shop.counts()[0] == 4
    assert not (shop.root / "StrykerOutput/mutation-report.json").exists()

    assert "src/stock.toy:2:" in shop.run("verify", "src/s*.toy", expect=1).output
    shop.run("publish", expect=0)
    assert "The partial gate failed" in shop.read("StrykerOutput/ci/summary.md")


def test_a_partial_pass_never_stands_for_the_whole_gate(shop):
    shop.edit("src/stock.toy", "10 - n", NEW_SURVIVOR)
    shop.run("report", expect=0)
    shop.run("verify", "src/price.toy", expect=0)
    shop.run("verify", expect=1)


def test_an_entry_of_a_file_that_is_left_out_excuses_no_copy(shop):
    shop.write("src/copy.toy", "def unused():\n    return 4\n")
    shop.run("verify", "src/copy.toy", expect=1)


def test_a_path_starts_at_the_current_folder_or_else_at_the_pipelines(shop):
    shop.edit("src/stock.toy", "10 - n", NEW_SURVIVOR)
    inside = Toy(shop.root / "src")
    cache = {"MUTAFLOW_CACHE": str(shop.root.parent / "cache")}
    for path, code in (("price.toy", 0), ("st*", 1), (".", 1), ("src/price.toy", 0)):
        inside.run("verify", path, env=cache, expect=code)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["verify", "src/prise.toy"], 'Did you mean "src/price.toy"?'),
        (["verify", "tests"], "holds no file that is mutated"),
        (["verify", "reprot"], "is not a stage or task"),
        (["report", "src/price.toy"], "is not a stage or task"),
        (["verify", "src", "--part", "1/2"], "--part means nothing"),
    ],
)
def test_a_wrong_word_is_refused(shop, arguments, words):
    assert words in shop.run(*arguments, expect=3).output


def test_it_needs_a_baseline(tmp_path):
    assert "there is no mutation-baseline.json" in Toy.create(tmp_path / "shop").run("verify", "src", expect=3).output


def test_a_stage_that_prepares_the_source_runs_and_one_that_reads_the_whole_report_does_not(shop):
    for name in ("prepare", "badge"):
        shop.write(f"{name}.py", f"def run(context):\n    print('ran {name}')\n")
    stages = STAGES.replace("uses: verify, needs: [report]", "uses: verify, needs: [badge], with: {min_score: 99}")
    stages = stages.replace("needs: [smoke]", "needs: [smoke, prepare]")
    stages += "  prepare: {uses: ./prepare.py}\n  badge: {uses: ./badge.py, needs: [report]}\n"
    shop.declare(stages, shop={"engine": "toy", "project": "."})
    output = shop.run("verify", "src", expect=0).output
    assert ("ran prepare" in output, "ran badge" in output, "mutate" in output) == (True, False, False)


def test_extras_count_where_the_whole_gate_counts_them(tmp_path):
    project = ToyWithExtras.create(tmp_path / "shop", stages=GATED)
    project.run("baseline", expect=0)
    project.edit("tests/shop.toy", "== 9", "<= 9")  # it still kills the built-in n + 1
    project.run("verify", "src/price.toy", expect=0)
    assert "Survived: NumberLiteralValue in left" in project.run("verify", "src/stock.toy", expect=1).output
