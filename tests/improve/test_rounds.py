"""The rounds, the patch and what a later run takes up, with the stand-in engine."""

import json
import re

import pytest
from improve import toy_improver
from improve.toy_improver import PATCH, Improving, answering, check_that
from toy import SHOP

from mutaflow.improve.improvement import Improvement
from mutaflow.improve.proof import Proof
from mutaflow.improve.report import ImproveReport
from mutaflow.llm.protocol import Answer
from mutaflow.llm.settings import ALIASES
from mutaflow.model.errors import Exit, Interrupted
from mutaflow.model.mutants import Test
from mutaflow.model.results import CleanRun

PRICE, STOCK, TESTS = SHOP
BULK, UNUSED = check_that("price(50) == 353", "bulk"), check_that("unused() == 4", "unused", "tests/stock.toy")


@pytest.fixture
def shop(tmp_path):
    return lambda script, **more: Improving.scripted(tmp_path / "shop", script, **more)


@pytest.mark.parametrize("command", [["improve"], ["run", "improve"]])
def test_proven_tests_become_a_patch_with_a_table_the_scores_and_the_cost(shop, command):
    project = shop({PRICE: [[BULK]], STOCK: [[UNUSED]]})
    project.commit()

    output = project.run(*command, expect=0).output

    assert project.kills() == {"test_bulk": ["50", "3"], "test_unused": ["4"]}
    assert "Honest score of shop: 50.00% -> 100.00%" in output and "$0.5000, in 2 calls" in output
    assert project.git("status", "--porcelain") == ""
    project.git("apply", PATCH)
    assert "Honest score 100.00%" in project.run("report", expect=0).output


def test_uncovered_mutants_are_shown_first_and_a_path_narrows_the_work(shop):
    project = shop({})

    project.run("improve", PRICE, expect=0)

    [prompt] = project.prompts
    assert 0 < prompt.index("no test runs it") < prompt.index("the tests run it and pass")


def test_failures_are_fed_back_and_a_round_with_no_gain_is_the_last(shop):
    bad = [
        check_that("price(1) == 0", "wrong"),
        check_that("is_first_run", "lucky"),
        check_that("price(1) == 7", "idle"),
        check_that("globals().update(left=abs) is None", "spoiling", "tests/a.toy"),
        check_that("1", "meddling", PRICE),
        check_that("1", "new_source", "src/more.toy"),
        check_that("1", "outside", "../tests/shop.toy"),
    ]
    project = shop({PRICE: [[*bad, check_that("price(60) == 423", "price")], [], [BULK]]})

    project.run("improve", PRICE, expect=0)

    assert project.kills() == {"test_price_2": ["3"]} and len(project.prompts) == 2
    reasons = {test["proposal"]["code"]: test["reason"] for test in project.report()["rejected"]}
    expected = ["fails", "flakes", "kills nothing", "breaks existing tests", "edits the source"]
    assert [reasons[test["code"]] for test in bad] == [*expected, *["belongs in no test file"] * 2]
    assert all(
        code in project.prompts[1] and f"because it {why}" in project.prompts[1] for code, why in reasons.items()
    )


def test_a_file_gets_five_rounds_at_most(shop):
    files = {**SHOP, PRICE: SHOP[PRICE] + "".join(f"def f{n}():\n    return {n}\n" for n in range(6))}
    project = shop({PRICE: [[check_that(f"f{n}() == {n}", f"f{n}")] for n in range(6)]}, files=files)

    project.run("improve", PRICE, expect=0)

    assert len(project.prompts) == len(project.kills()) == 5


def test_a_file_that_converged_or_resisted_costs_nothing_until_what_it_depends_on_changes(shop):
    project = shop({STOCK: [[UNUSED]]})
    project.run("improve", "--apply", expect=0)
    project.prompts.clear()

    project.edit(STOCK, "10 - n", "10 - n  # a comment\ndef other():\n    return left")
    project.run("improve", expect=0)
    assert project.asked == [] and project.report()["resisted"] == [PRICE]

    project.edit(PRICE, "return 7", "return 3 + 4")
    project.run("improve", expect=0)
    project.run("improve", expect=0)
    assert project.asked == [PRICE]

    project.run("improve", "--retry", expect=0)
    assert project.asked == [PRICE, PRICE]


def test_an_interrupted_run_keeps_what_was_proven_and_what_was_paid_for(shop, monkeypatch):
    project = shop({PRICE: [[check_that("price(60) == 423", "sixty")], [BULK]]})
    prove = Proof.prove

    def interrupted(proof, candidates, **more):
        if len(project.prompts) == 2:
            raise Interrupted(Exit.INTERRUPTED)
        return prove(proof, candidates, **more)

    with monkeypatch.context() as patch:
        patch.setattr(Proof, "prove", interrupted)
        project.run("improve", PRICE, expect=130)
    assert "test_sixty" in project.read(PATCH) and "test_bulk" not in project.read(PATCH)

    project.run("improve", PRICE, expect=0)

    assert project.kills() == {"test_sixty": ["3"], "test_bulk": ["50"]} and len(project.prompts) == 2


def test_a_spent_budget_stops_the_run_and_the_next_goes_on(shop):
    project = shop({PRICE: [[BULK]], STOCK: [[UNUSED]]})

    assert "Stopped early" in project.run("improve", "--max-cost-usd", "0.3", expect=0).output
    assert len(project.kills()) == 1 and project.report()["resisted"] == []

    project.run("improve", expect=0)
    assert len(project.kills()) == len(project.prompts) == 2


@pytest.mark.parametrize(
    ("llm", "provider", "model"),
    [
        ({"model": "mine"}, "command", "mine"),
        ({"command": None, "model": "mine"}, "anthropic", "mine"),
        ({"model": "mine"}, "anthropic", ALIASES["haiku"]),
    ],
)
def test_only_another_provider_on_the_command_line_drops_the_settings(shop, monkeypatch, llm, provider, model):
    project, used = shop({}, options={"llm": llm}), []
    nothing = ImproveReport(1, [], [], 0, 0, "", [], {}, [])
    monkeypatch.setattr(Improvement, "perform", lambda improvement, _: used.append(improvement.options.llm) or nothing)

    project.run("improve", "--provider", provider, expect=0)

    assert [(settings.provider, settings.model) for settings in used] == [(provider, model)]


def test_a_provider_that_fails_is_exit_2_and_no_file_has_resisted(shop):
    project = shop({PRICE: [Answer(None, 0, "it is down", reached=False), [BULK]], STOCK: [[UNUSED]]})

    assert "it is down" in project.run("improve", expect=2).output
    assert list(project.kills()) == ["test_unused"]

    project.run("improve", expect=0)
    assert len(project.kills()) == 2


def test_apply_writes_the_patch_that_was_shown_and_needs_no_provider(shop):
    project = shop({PRICE: [[BULK]], STOCK: [[UNUSED]]})
    project.run("improve", PRICE, expect=0)
    project.declare(shop={"engine": "toy", "project": "."})

    project.run("improve", "--apply", expect=0)

    assert project.read(TESTS) == f"{SHOP[TESTS]}\n{BULK['code']}\n" and project.asked == [PRICE]
    assert "no code is sent anywhere by default" in project.run("improve", "--apply", expect=3).output


def test_apply_refuses_a_file_that_changed_and_a_new_run_proves_the_tests_again_for_free(shop):
    project = shop({PRICE: [[BULK]], STOCK: [[UNUSED]]})
    project.run("improve", expect=0)
    project.edit(TESTS, "== 9", "== 9  # mine")

    assert f"{TESTS} changed" in project.run("improve", "--apply", expect=3).output
    assert not (project.root / UNUSED["file"]).exists()

    project.run("improve", expect=0)
    project.run("improve", "--apply", expect=0)
    assert "# mine" in project.read(TESTS) and "test_bulk" in project.read(TESTS) and len(project.prompts) == 2


def test_a_waiting_test_that_the_source_has_outgrown_is_not_applied(shop):
    project = shop({PRICE: [[BULK]]})
    project.run("improve", PRICE, expect=0)
    project.edit(PRICE, "else 3", "else 4")

    assert "it fails" in project.run("improve", "--apply", expect=0).output
    assert project.read(TESTS) == SHOP[TESTS]


def test_the_tests_of_a_target_that_a_run_leaves_out_wait_for_a_later_run(shop):
    project = shop({PRICE: [[BULK]]})
    project.run("improve", PRICE, expect=0)
    project.declare(other={"engine": "toy", "project": "."})
    project.run("improve", "--apply", expect=0)
    assert project.read(TESTS) == SHOP[TESTS]
    (saved,) = json.loads(project.read(".mutaflow/improve.json"))["tests"]["shop"]
    assert saved["proposal"]["code"] == BULK["code"]


def test_extras_are_worked_on_too(shop):
    project = shop({PRICE: [[BULK, check_that("price(49) == 343", "below")]]})
    project.run("extras", expect=0)

    output = project.run("improve", PRICE, expect=0).output

    assert "50  ->  49  (extra)" in output and project.kills()["test_below"] == ["50"]


def test_a_model_only_suggests_that_a_mutant_is_equivalent(shop):
    project = shop({})
    project.run("improve", STOCK, expect=0)
    [survivor] = re.findall("^## (.*?):", project.prompts[0], re.MULTILINE)
    project.script[STOCK] = [answering([], [{"id": survivor, "reason": "it's $(dead)"}])]

    output = project.run("improve", STOCK, "--retry", expect=0).output

    assert f"mutaflow accept {survivor} '--reason=it'\"'\"'s $(dead)'" in output
    assert not (project.root / "mutation-baseline.json").exists()


def test_neither_a_secret_nor_an_ignored_file_is_sent_or_stored(shop):
    files = {**SHOP, ".gitignore": "local.toy", "src/local.toy": "def rate():\n    return 7  # private words\n"}
    files[PRICE] = SHOP[PRICE].partition("\n\n")[2]
    leaking = check_that("0, __import__('os').environ['DB_PASSWORD']", "leak")
    project = shop({PRICE: [[leaking, BULK], []], STOCK: [[leaking]]}, files=files)
    project.write("pipeline.yaml", project.read("pipeline.yaml").replace('"."', '".", "inputs": ["src/local.toy"]'))

    project.run("improve", env={"DB_PASSWORD": "made-up-4711"}, expect=0)

    assert "[DB_PASSWORD]" in project.read("StrykerOutput/improve/report.json")
    for text in (*project.prompts, project.read(".mutaflow/improve.json")):
        assert "made-up-4711" not in text and "private words" not in text


def test_it_says_so_if_the_users_own_tests_cannot_do_without_a_secret(shop, monkeypatch):
    def clean_runs(run, *arguments, real=toy_improver.clean_runs):
        lacks_it = {Test("test_left", "test_left", TESTS): "wrong password"} if run.tree.HAS_GENERATED_TESTS else {}
        return (CleanRun({**clean.tests, **lacks_it}) for clean in real(run, *arguments))

    monkeypatch.setattr(toy_improver, "clean_runs", clean_runs)
    ended = shop({PRICE: [[BULK]]}).run("improve", PRICE, env={"DB_PASSWORD": "made-up-4711"}, expect=2)
    assert "need a secret" in ended.output and "DB_PASSWORD" in ended.output
