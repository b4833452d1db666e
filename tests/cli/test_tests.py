"""`mutaflow tests`, on the stand-in engine."""

from unittest import mock

import pytest
import toy_engine
from toy import SHOP, Toy

from mutaflow.model.errors import Cancelled

MORE = (
    "def test_again():\n    assert price(3) == 21\n\n"
    "def test_weak():\n    assert price(2) > 0\n\n"
    "def test_nothing():\n    assert True\n"
)


def judged(project, *arguments, expect):
    rows = project.answer("tests", *arguments, expect=expect)
    return {row["name"]: (row["status"], row["kills"], row["reaches"]) for row in rows}


def test_each_test_is_judged_and_a_second_run_starts_no_engine(tmp_path):
    project = Toy.create(tmp_path / "shop", {**SHOP, "tests/more.toy": MORE})
    assert judged(project, expect=1) == {
        "test_again": ("Kills", 1, 3),
        "test_weak": ("KillsNothing", 0, 3),
        "test_nothing": ("ReachesNothing", 0, 0),
        "test_price": ("Kills", 1, 3),
        "test_left": ("Kills", 1, 1),
    }
    assert project.counts()[2] == 1
    output = project.run("tests", expect=1).output
    assert 'tests/more.toy:4  kills 0 of 3  "test_weak"\n      such as src/price.toy:2:12  7  ->  8' in output
    assert 'kills at least 1 of 3  "test_again"' in output and "1 of 5 tests kills nothing" in output
    assert output.splitlines()[-1] == "tested 0, reused 0" and project.counts()[2] == 0
    assert judged(project, "--counts", expect=1)["test_again"] == ("Kills", 2, 3)

    project.edit("tests/more.toy", "> 0", "== 14")
    assert judged(project, expect=0)["test_weak"][0] == "Kills"


FRAGILE = "def first():\n    return ['a'][0]\n\ndef twice(n):\n    return n * 2\n"
"""One mutant makes `first` throw."""


@pytest.mark.parametrize("has_a_ledger", [False, True])
@pytest.mark.parametrize(
    ("tests", "code", "worth"),
    [
        ("def set_up():\n    first()\n\ndef test_it():\n    twice(1)\n", 1, ("KillsNothing", 0, 1)),
        ("def test_it():\n    first()\n    twice(1)\n", 0, ("KillsByThrowing", 1, 2)),
        ("def test_it():\n    first()\n    assert twice(1) == 2\n", 0, ("Kills", 2, 2)),
    ],
    ids=["in its set-up", "in its body", "and a check"],
)
def test_an_error_that_a_mutant_throws_is_no_check(tmp_path, has_a_ledger, tests, code, worth):
    project = Toy.create(tmp_path / "shop", {"src/a.toy": FRAGILE, "tests/a.toy": tests})
    if has_a_ledger:
        project.run("survivors", expect=0)
    assert judged(project, expect=code) == {"test_it": worth}


def test_the_killers_in_the_ledger_take_no_engine(shop):
    assert set(judged(shop, expect=0)) == {"test_price", "test_left"}
    assert shop.counts() == (0, 0, 0)


def test_a_stopped_run_keeps_its_answers(tmp_path):
    project, answer = Toy.create(tmp_path / "shop"), toy_engine.Session._answer

    def stop_at_the_stock(session, question):
        if question.mutant.file == "src/stock.toy":
            raise Cancelled
        return answer(session, question)

    with mock.patch.object(toy_engine.Session, "_answer", stop_at_the_stock):
        project.run("tests", expect=130)
    project.run("tests", expect=0)
    assert project.counts() == (1, 0, 1)


def test_a_path_names_the_files_of_tests(shop):
    shop.write("tests/more.toy", MORE)
    assert set(judged(shop, "tests/shop.toy", expect=0)) == {"test_price", "test_left"}
    assert '"src" holds no test' in shop.run("tests", "src", expect=3).output
    assert 'Did you mean "tests/more.toy"?' in shop.run("tests", "more.toy", expect=3).output


def test_since_takes_the_new_tests_and_those_whose_code_or_helper_was_edited(shop):
    helped = "def same(a, b):\n    assert a == b\n\ndef test_helped():\n    same(left(2), 8)\n\n"
    shop.write("tests/more.toy", helped + MORE)
    shop.commit()
    assert judged(shop, "--since", "main", expect=0) == {} and shop.counts()[2] == 0
    shop.edit("tests/more.toy", "assert a == b", "pass")
    shop.edit("tests/more.toy", "price(3) == 21", "price(4) == 28")
    shop.edit("src/price.toy", "n < 50", "n < 60")
    shop.write("tests/new.toy", "def test_new():\n    assert unused() == 4\n")
    found = judged(shop, "--since", "main", expect=1)
    assert {name: row[0] for name, row in found.items()} == {
        "test_helped": "KillsNothing",
        "test_again": "Kills",
        "test_new": "Kills",
    }
    assert "git does not know" in shop.run("tests", "--since", "other", expect=3).output


def test_no_test_is_blamed_for_a_runner_that_switches_no_mutant_on(tmp_path):
    project = Toy.create(tmp_path / "shop")
    assert project.answer("tests", env={"TOY_FAULT": "dead switch"}, expect=4) is None
    assert {row[0] for row in judged(project, expect=0).values()} == {"Kills"}
