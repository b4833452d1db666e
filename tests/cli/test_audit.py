import toy_engine
from toy import SHOP, Toy

from mutaflow.languages.runner import Ending, RunResult


def test_a_true_ledger_passes(shop):
    assert "audited 6 verdicts: 0 stale, 0 flaky" in shop.run("audit", expect=0).output
    assert shop.counts() == (6, 6, 0)


def test_it_says_what_it_does_from_the_start(shop):
    output = shop.run("audit", "--sample", "1", expect=0).output
    assert output.index("with no mutant") < output.index("writing each mutant") < output.index("audited 1 verdict,")


def test_a_seeded_sample_tests_only_that_many(shop):
    assert (
        "audited 2 verdicts, drawn with --seed 5" in shop.run("audit", "--sample", "2", "--seed", "5", expect=0).output
    )
    assert shop.counts()[0] <= 2
    shop.run("audit", "--sample", "0", expect=3)


def test_a_verdict_that_rests_on_something_unseen_is_stale_and_is_not_kept(tmp_path):
    test = "def test_left():\n    assert left(1) <= int(__import__('os').environ['MOST'])\n"
    project = Toy.create(tmp_path / "shop", {**SHOP, "tests/shop.toy": test})
    project.run("baseline", env={"MOST": "9"}, expect=0)
    output = project.run("audit", env={"MOST": "20"}, expect=4).output
    assert "stale: src/stock.toy:2:12 10 -> 11: Killed in the ledger; from scratch Survived" in output
    project.run("verify", env={"MOST": "20"}, expect=1)


def test_a_verdict_that_comes_back_in_a_second_run_is_flaky(shop, monkeypatch):
    run, chances = toy_engine.Command.run, [(RunResult(Ending.PASSED), 0)]

    def passes_once(command, mutant, *limits):
        return chances.pop() if chances and mutant and mutant.replacement == "8" else run(command, mutant, *limits)

    monkeypatch.setattr(toy_engine.Command, "run", passes_once)
    output = shop.run("audit", expect=0).output
    assert "flaky: src/price.toy:2:12 7 -> 8: Killed in the ledger; from scratch Survived, then Killed" in output


def test_it_does_not_share_the_faults_of_the_runner(tmp_path):
    project = Toy.create(tmp_path / "shop")
    project.run("baseline", env={"TOY_FAULT": "leaks"}, expect=0)
    output = project.run("audit", env={"TOY_FAULT": "leaks"}, expect=4).output
    assert "stale: src/price.toy:5:35 50 -> 51: Killed in the ledger; from scratch Survived" in output


def test_with_no_ledger_there_is_nothing_to_audit(tmp_path):
    assert "no ledger" in Toy.create(tmp_path / "shop").run("audit", expect=3).output


def test_a_mistake_in_the_pipeline_is_on_record_as_the_last_run(shop):
    shop.edit("pipeline.yaml", "version: 1", "version: 0")
    shop.run("audit", expect=3)
    assert (shop.last_run()["command"], shop.last_run()["exit_code"]) == ("audit", 3)
