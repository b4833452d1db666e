"""`survivors`, `check` and `accept`, used together as a person or a coding agent does."""

import json
from types import SimpleNamespace

import pytest
from core.records import lines, result
from reports.samples import sliced
from toy import SHOP, Toy
from toy_extras import ToyWithExtras

from mutaflow.model.results import NamedFunction
from mutaflow.survivors.work_list import WorkList, survivors_by_function

BASELINE, REPORT = "mutation-baseline.json", "StrykerOutput/mutation-report.json"
AT_THE_EDGE = "\ndef test_edge():\n    assert price(50) > 350\n"
"""Kills 50 -> 51, and runs 3 -> 4 without killing it."""


def listed(project, *arguments):
    return project.answer("survivors", *arguments, expect=0)


def ids(project):
    return {row["original"]: row["id"] for row in listed(project)}


def add_test(project, test):
    project.write("tests/shop.toy", project.read("tests/shop.toy") + test)


def test_a_brief_survivor_costs_an_agent_under_500_bytes(shop):
    rows = listed(shop, "--brief")
    assert {row["id"] for row in rows} == set(ids(shop).values())
    assert all(row["hint"] and len(json.dumps(row)) < 500 and "context" not in row for row in rows)


def reasons(project):
    return {entry["original"]: entry.get("reason") for entry in json.loads(project.read(BASELINE))["survivors"]}


def test_the_list_is_ranked_has_context_and_needs_no_earlier_run(tmp_path):
    project = Toy.create(tmp_path / "shop", {**SHOP, "src/stock.toy": "# ##vso[x] é\n" + SHOP["src/stock.toy"]})
    first, second, last = listed(project)
    assert [(row["original"], row["status"]) for row in (first, second, last)] == [
        ("3", "NoCoverage"),
        ("4", "NoCoverage"),
        ("50", "Survived"),
    ]
    assert (last["file"], last["line"], last["function"], last["replacement"]) == ("src/price.toy", 5, "price", "51")
    assert last["tests"] == [{"name": "test_price", "file": "tests/shop.toy", "line": 1}]
    assert last["context"].splitlines()[5 - last["context_line"]].endswith("n < 50 else 3)")
    assert not (project.root / REPORT).exists()
    output = project.run("survivors", expect=0).output
    assert "price in src/price.toy: 1 survivor, run by 1 test in tests/shop.toy" in output
    assert f"{last['id']}  column 35  50  ->  51" in output and project.counts() == (0, 6, 0)


def test_a_path_is_a_file_folder_or_glob(shop):
    counts = [len(listed(shop, path)) for path in ("src/stock.toy", "./src/", ".", "**/price.toy")]
    assert counts == [1, 3, 3, 2]
    assert 'Did you mean "src/stock.toy"?' in shop.run("survivors", "stock.toy", expect=3).output


def test_check_tests_only_what_it_is_asked_and_leaves_the_rest_to_the_next_run(shop):
    known, report = ids(shop), shop.read(REPORT)
    assert "Survived" in shop.run("check", known["50"], expect=1).output and shop.counts() == (0, 1, 0)
    add_test(shop, AT_THE_EDGE)
    shop.edit("src/price.toy", "def rate", "# moved down\n\ndef rate")
    output = shop.run("check", known["50"], expect=0).output
    assert 'Killed by "test_edge"\n    src/price.toy:7:35' in output and shop.counts() == (1, 0, 1)
    output = shop.run("check", *known.values(), expect=1).output
    assert f"1 of 3 mutants killed. Not killed: {known['3']} {known['4']}" in output and shop.counts()[0] == 1
    assert shop.read(REPORT) == report
    assert "killed 4 of 6 mutants" in shop.run("verify", expect=0).output


def test_the_gate_names_a_new_survivor_by_the_id_that_check_takes(shop):
    shop.edit("src/stock.toy", "return 4", "return 5")
    assert f"id:      {ids(shop)['5']}" in shop.run("verify", expect=1).output


def test_the_hint_is_in_the_list_the_gate_the_overview_and_check(shop):
    shop.edit("src/price.toy", "n < 50", "n < 60")
    hint = 'Assert a result that differs between `60` and `61`. Nearest test: "test_price" (tests/shop.toy:1).'
    assert hint in shop.run("verify", expect=1).output
    assert "between `60` and `61`. Nearest test" in shop.read("StrykerOutput/overview.html")
    assert hint in shop.run("survivors", expect=0).output
    assert hint in shop.run("check", ids(shop)["60"], expect=1).output
    assert listed(shop)[-1]["hint"] == hint


def test_check_answers_with_json_alone(shop):
    known = ids(shop)
    add_test(shop, AT_THE_EDGE)
    shop.edit("src/stock.toy", "return 4", "return 5")
    killed, survived, gone = shop.answer("check", known["50"], known["3"], known["4"], expect=1)
    change = {"file": "src/price.toy", "line": 5, "original": "50", "replacement": "51"}
    assert killed == {"id": known["50"], "status": "Killed", "killed_by": "test_edge", **change}
    assert survived["status"] == "Survived" and "test_edge" in survived["hint"]
    assert gone == {"id": known["4"], "file": "src/stock.toy", "status": "Gone"}
    assert shop.answer("check", "0123456789", expect=3) is None


def test_a_gate_answers_with_json_alone_even_if_it_is_skipped(shop):
    shop.commit()
    for _ in range(2):
        passed = shop.answer("verify", expect=0)
        assert (passed["passed"], passed["accepted"], passed["score"], passed["survivors"]) == (True, 3, 50, [])
    shop.edit("src/stock.toy", "return 4", "return 5")
    for command in (["verify"], ["verify", "src/stock.toy"], ["changed", "--gate", "--since", "main"]):
        failed = shop.answer(*command, expect=1)
        assert (failed["passed"], failed["failures"], failed["new"]) == (False, ["1 new survivor"], 1)
        assert bool(failed["partial"]) == (command != ["verify"])
        assert [(row["id"], row["status"]) for row in failed["survivors"]] == [(ids(shop)["5"], "NoCoverage")]
    assert "--json means nothing to report" in shop.run("report", "--json", expect=3).output
    shop.edit("tests/shop.toy", "== 14", "== 15")
    assert shop.answer("verify", expect=2) is None


def test_a_kill_that_the_guards_or_the_clean_run_refuse_is_no_kill(shop):
    survivor = ids(shop)["50"]
    add_test(shop, AT_THE_EDGE)
    shop.run("check", survivor, env={"TOY_FAULT": "runs no test"}, expect=4)
    assert not (shop.root / REPORT).exists()
    shop.edit("tests/shop.toy", "> 350", "> 999")
    assert "fails before any mutation" in shop.run("check", survivor, expect=2).output


def test_an_id_outlives_the_ledger_and_not_its_code(shop):
    known = ids(shop)
    assert f'Did you mean "{known["4"]}"?' in shop.run("check", known["3"], known["4"][:6], expect=3).output
    assert shop.counts() == (0, 0, 0)
    [identity] = [entry["id"] for entry in json.loads(shop.read(BASELINE))["survivors"] if entry["original"] == "4"]
    assert f"{known['4']}  NoCoverage" in shop.run("check", identity, expect=1).output
    for snapshot in shop.root.glob(".mutaflow/ledger/*/*.gz"):
        snapshot.unlink()
    shop.edit("src/stock.toy", "return 4", "return 5")
    output = shop.run("check", known["50"], known["4"], expect=1).output
    assert f"{known['50']}  Survived" in output and f"{known['4']}  Gone" in output


@pytest.mark.parametrize("reason", [(), ("--reason", " "), ("--reason",)])
def test_nothing_is_accepted_without_a_reason(tmp_path, reason):
    assert "reason" in Toy(tmp_path).run("accept", "0123456789", *reason, expect=3).output


def test_a_reason_survives_later_baselines_and_adjusts_the_score(shop):
    known, why = ids(shop), 'Nobody calls it: "é" {{ x }}'
    scores = (
        "Honest score 50.00%: the tests killed 3 of 6 mutants. "
        "The adjusted score is 60.00%, as it leaves out 1 survivor accepted as equivalent.\n"
    )
    assert scores in shop.run("accept", known["4"], "--reason", why, expect=0).output
    assert list(ids(shop)) == ["3", "50"]
    assert scores in shop.run("verify", expect=0).output
    assert scores in shop.run("report", expect=0).output  # which is skipped by now
    summary = json.loads(shop.read("StrykerOutput/summary.json"))
    assert [summary[key] for key in ("equivalent", "honest_score", "adjusted_score")] == [1, 50, 60]
    add_test(shop, AT_THE_EDGE)
    before = shop.read(BASELINE)
    assert "its verdict is Killed" in shop.run("accept", known["3"], known["50"], "--reason", "no", expect=3).output
    assert shop.read(BASELINE) == before
    shop.run("baseline", expect=0)
    assert reasons(shop) == {"3": None, "4": why}


def test_accepting_with_no_baseline_accepts_nothing_else(tmp_path):
    project = Toy.create(tmp_path / "shop")
    assert "It is new" in project.run("accept", ids(project)["4"], "--reason", "unused", expect=0).output
    assert reasons(project) == {"4": "unused"}


def test_extras_join_the_list_once_they_have_run_and_keep_their_reasons_outside_the_gate(tmp_path):
    project = ToyWithExtras.create(tmp_path / "shop")
    project.run("baseline", expect=0)
    assert not any(row["extra"] for row in listed(project))
    project.run("extras", expect=0)
    extras = {row["replacement"]: row["id"] for row in listed(project) if row["extra"]}
    assert list(extras) == ["2", "3", "49"]
    project.run("accept", extras["3"], "--reason", "unused", expect=0)
    add_test(project, "\ndef test_below():\n    assert price(49) == 343\n")
    assert "(extra: NumberLiteralValue)" in project.run("check", extras["49"], expect=0).output
    assert project.counts() == (1, 0, 1)
    project.run("baseline", expect=0)
    assert [row["replacement"] for row in listed(project) if row["extra"]] == ["2"]


@pytest.mark.parametrize("command", [["survivors"], ["check", "abc"], ["improve"]])
def test_a_mistake_in_the_pipeline_is_on_record_as_the_last_run(shop, command):
    shop.edit("pipeline.yaml", "version: 1", "version: 0")
    shop.run(*command, expect=3)
    assert (shop.last_run()["command"], shop.last_run()["exit_code"]) == (command[0], 3)


def test_the_console_shows_only_the_first_of_many_survivors(shop):
    shop.write("src/many.toy", "".join(f"def unused_{number}():\n    return {number}\n" for number in range(400)))
    gate, work = shop.run("verify", expect=1).output, shop.run("survivors", expect=0).output
    assert (gate.count("    id: "), "and 350 more" in gate) == (50, True)
    assert (work.count(" column "), "and 203 more" in work) == (200, True)
    assert shop.run("survivors", "--json", expect=0).output.count('"id"') == 403


def test_the_text_folds_the_survivors_of_an_unchecked_function_under_its_name():
    route = NamedFunction(lines(2, 8), "PUT /todos/{id}", True)
    body = result(2, 8, mutator="BlockStatement")
    owner = sliced(result(1), body, result(3), result(5, 5, "NoCoverage"), functions={"a.cs": (route,)})
    model = SimpleNamespace(target=SimpleNamespace(name=owner.target))
    groups = survivors_by_function([owner], [], None)
    (folds, _), (others, _) = WorkList([(items, model) for items in groups], 0).to_read()
    assert [(fold.name, fold.shown, len(fold.folded)) for fold in folds] == [(route.name, body, 2)]
    assert [fold.remark for fold in others] == [""]
