"""The built-in stages declare their real files, and doit's commands list them."""

import json

SOURCES = ["src/price.toy", "src/stock.toy", "tests/shop.toy"]
REPORT = "StrykerOutput/slice-shop/reports/mutation-report.json"


def info(project, task):
    return json.loads(project.run("info", task, env={"MUTAFLOW_LOG": "json"}, expect=0).output)


def test_mutate_depends_on_its_targets_files_and_verify_on_the_reports(shop):
    mutate = info(shop, "mutate:shop")
    assert mutate["file_dep"] == SOURCES and REPORT in mutate["targets"]
    assert sorted(info(shop, "verify")["file_dep"]) == [REPORT, "mutation-baseline.json"]

    shop.edit("src/stock.toy", "10", "11")
    assert "input src/stock.toy changed" in info(shop, "mutate:shop")["reasons"]


def test_a_file_that_no_task_has_written_yet_is_listed(shop):
    shop.run("clean", expect=0)
    listed = shop.run("list", "--deps", expect=0).output
    assert f" -  {REPORT}\n" in listed and " -  src/price.toy\n" in listed


def test_a_file_outside_the_target_is_no_file_dep_and_still_makes_mutate_run(shop):
    (shop.root / "lib").mkdir()
    (shop.root / "src").rename(shop.root / "lib/src")
    shop.declare(shop={"engine": "toy", "project": "lib", "stryker": {"uses": ["tests"]}})
    assert info(shop, "mutate:shop")["file_dep"] == [f"lib/{path}" for path in SOURCES[:2]]
    shop.run("mutate", expect=0)
    assert info(shop, "mutate:shop")["status"] == "up-to-date"
    shop.edit("tests/shop.toy", "== 9", "> 0")
    assert info(shop, "mutate:shop")["status"] == "run"
