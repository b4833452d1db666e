import json

import pytest
import toy_extras
from driving import STAGES
from toy_extras import EXTRAS, GATED, ToyWithExtras

from mutaflow.extras.protocol import Injection
from mutaflow.model.text import Span

SHOP = {
    ("src/price.toy", 2, 12, "6"): "Killed",
    ("src/price.toy", 5, 26, "-1"): "Killed",
    ("src/price.toy", 5, 35, "49"): "Survived",
    ("src/price.toy", 5, 43, "2"): "NoCoverage",
    ("src/stock.toy", 2, 12, "9"): "Killed",
    ("src/stock.toy", 5, 12, "3"): "NoCoverage",
}


@pytest.fixture
def project(tmp_path):
    return ToyWithExtras.create(tmp_path / "shop")


def test_extras_get_verdicts_at_the_users_positions_and_are_paid_for_once(project):
    output = project.run("extras", env={"TOY_LONG": ""}, expect=0).output
    assert project.extras() == SHOP
    assert project.counts() == (4, 0, 2), "canaries go before a long run"
    assert "4 of 6 mutants to test" in output
    assert "src/price.toy:5:35: Survived: NumberLiteralValue  50  ->  49" in output
    assert "honest score 50.00% (3 of 6 killed)" in output and "not comparable" in output and "$0.0000" in output
    assert not (project.root / "StrykerOutput/mutation-report.json").exists()

    assert "extras:shop: up to date" in project.run("extras", expect=0).output
    assert project.counts() == (0, 6, 0)

    project.edit("src/stock.toy", "def left", "# What is left.\ndef left")
    project.run("extras", expect=0)
    assert project.counts() == (0, 6, 0)
    assert project.extras()["src/stock.toy", 3, 12, "9"] == "Killed"

    project.edit("tests/shop.toy", "== 9", "> 0")
    project.run("extras", "--concurrency", "1", expect=0)
    assert project.counts() == (1, 5, 1)
    assert project.extras()["src/stock.toy", 3, 12, "9"] == "Survived"


@pytest.mark.parametrize(
    ("source", "test", "old", "new"),
    [
        pytest.param(
            "def near(): return True\ndef far(): return False\ndef go(): return near()\n",
            "assert go()",
            "return False",
            "return True",
            id="only the replacement names it",
        ),
        pytest.param(
            "def size(): return 5\ndef floor(): return len('five.')\n",
            "assert size() >= globals()['floor']()",
            "five.",
            "one",
            id="it has no extra, and a test finds it by reflection",
        ),
    ],
)
def test_a_kill_is_not_kept_after_an_edit_to_code_that_is_hard_to_see(tmp_path, source, test, old, new):
    project = ToyWithExtras.create(tmp_path / "shop", {"src/a.toy": source, "tests/a.toy": f"def test_it(): {test}\n"})
    project.run("extras", expect=0)
    assert list(project.extras().values()) == ["Killed"]
    project.edit("src/a.toy", old, new)
    project.run("extras", expect=0)
    assert list(project.extras().values()) == ["Survived"]


def test_a_report_that_needs_extras_puts_them_in_the_baseline_and_the_gate(tmp_path):
    project = ToyWithExtras.create(tmp_path / "shop", stages=GATED)
    project.run("baseline", expect=0)
    assert project.read("mutation-baseline.json").count("NumberLiteralValue") == 3
    project.edit("tests/shop.toy", "== 9", "<= 9")  # it still kills the built-in n + 1
    output = project.run("verify", expect=1).output
    assert "1 new survivor" in output and "src/stock.toy:2:12: Survived: NumberLiteralValue in left" in output
    assert "NumberLiteralValue" not in project.read("StrykerOutput/mutation-report.json")
    assert "`verify` needs them all" in project.run("verify", "--mutate", "src/price.toy", expect=3).output


def test_mutate_tests_only_its_files_and_a_later_run_only_the_rest(project):
    project.run("extras", "--mutate", "src/{stock,none}.toy,src/other.toy", expect=0)
    assert project.extras() == {key: status for key, status in SHOP.items() if "stock" in key[0]}
    assert (project.counts()[0], project.report()["mutaflow"]["partial"]) == (1, True)
    project.run("extras", expect=0)
    assert (project.counts()[0], project.report()["mutaflow"]["partial"], project.extras()) == (3, False, SHOP)
    assert "selects none of the files" in project.run("extras", "--mutate", "lib/**", expect=3).output


def test_a_dry_run_lists_the_extras_and_starts_no_engine(project):
    project.edit("src/stock.toy", "return 4", "return 13")
    output = project.run("extras", "--dry-run", env={"TOY_LONG": ""}, expect=0).output
    assert "src/stock.toy:5:12: NumberLiteralValue  13  ->  12  (CompileError: it does not compile)" in output
    assert "shop: 6 extras" in output
    assert project.counts() == (0, 0, 0) and not (project.root / "StrykerOutput/extras").exists()


def test_one_report_holds_all_targets_and_clean_removes_it(project):
    targets = {name: {"engine": "toy", "project": ".", "mutate": [f"src/{name}.toy"]} for name in ("price", "stock")}
    project.declare(STAGES + EXTRAS, **targets)
    project.run("extras:price", expect=0)
    assert (list(project.report()["files"]), project.report()["mutaflow"]["partial"]) == (["src/price.toy"], True)
    project.run("extras", "-n", "2", expect=0)
    assert (project.extras(), project.report()["mutaflow"]["partial"]) == (SHOP, False)
    project.run("clean", "extras", expect=0)
    assert not (project.root / "StrykerOutput/extras").exists()


def test_extras_that_are_all_switched_off_have_no_score_and_need_no_engine(tmp_path):
    project = ToyWithExtras.create(tmp_path / "shop", stryker={"excluded": ["NumberLiteralValue"]})
    assert "Extras: no score" in project.run("extras", expect=0).output
    assert (set(project.extras().values()), project.counts()) == ({"Ignored"}, (0, 0, 0))


def test_a_dead_switch_is_refused_and_leaves_no_older_report(project):
    project.run("extras", expect=0)
    project.write("toy.cfg", "")
    assert "do not notice" in project.run("extras", env={"TOY_FAULT": "dead switch"}, expect=4).output
    assert not list(project.root.glob("StrykerOutput/extras/**/*.*"))


def test_an_injected_mutant_that_the_engine_does_not_report_is_refused(project, monkeypatch):
    def misplaced(run, target_model, extras, inject=toy_extras.inject):
        whole = inject(run, target_model, extras)
        return Injection(whole.texts, {**whole.switches, extras[0]: Span(0, 5)}, {})

    monkeypatch.setattr(toy_extras, "inject", misplaced)
    output = project.run("extras", expect=4).output
    assert "did not report 1 of them" in output and "src/price.toy:2:12 NumberLiteralValue" in output


@pytest.mark.parametrize(
    ("heuristics", "complaint"),
    [
        ({"operator": []}, 'Did you mean "operators"?'),
        ({"operators": ["NumberLiteral"]}, 'Did you mean "NumberLiteralValue"?'),
        ({"enabled": "no"}, 'heuristics.enabled" must be true or false'),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(project, heuristics, complaint):
    project.configure({"heuristics": heuristics})
    assert complaint in project.run("extras", expect=3).output
    assert json.loads(project.read("StrykerOutput/last-run.json"))["engine_invocations"] == 0
