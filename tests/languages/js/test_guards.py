"""Parsing and judging what StrykerJS said in real runs."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from mutaflow.languages.js import guards
from mutaflow.languages.js.events import parse_plan, parse_verdict
from mutaflow.model.errors import Exit
from mutaflow.model.mutants import Coverage, Status, Verdict

RECORDED = Path(__file__).parent / "recorded"
LABELS, SUMS = (f"test/count.test.cjs#count {name}" for name in ("labels", "sums"))


def recorded(name):
    return [json.loads(line) for line in (RECORDED / f"{name}.jsonl").read_text().splitlines()]


def plan_of(events):
    return parse_plan({each["event"]: each for each in events}, lambda path: path.removeprefix("/copy/"))


def by_replacement(plan):
    return {each.mutant.replacement: each for each in plan.mutants}


@pytest.mark.parametrize("name", ["jest-10", "mocha-10"])
def test_a_plan_has_report_positions_and_coverage_by_key(name):
    plan = plan_of(recorded(name))

    static, covered = (by_replacement(plan)[each] for each in ('""', "n - unit"))
    assert list(plan.tests) == [LABELS, SUMS]
    assert (covered.mutant.file, covered.mutant.location) == ("src/count.cjs", ((4, 10), (4, 18)))
    assert covered.coverage == Coverage(frozenset({LABELS}))
    assert static.coverage == Coverage(every_test=True, static=True)
    assert sum(not each.coverage for each in plan.mutants) == 1


@pytest.mark.parametrize("name", ["jest-10", "mocha-10"])
def test_no_guard_fires_on_a_sound_run(name):
    plan = plan_of(recorded(name))

    assert not any([guards.no_tests(plan), guards.state_left_behind(plan), guards.out_of_process(plan, ["a.js"])])
    assert not plan.fillers


def test_a_kill_names_its_test_and_the_hit_limit_confirms_a_timeout():
    events = recorded("jest-10")
    plan = plan_of(events)

    verdicts = {each["id"]: parse_verdict(each, plan, 1, Path("/copy")) for each in events if "id" in each}

    killed, endless = (verdicts[by_replacement(plan)[each].mutant.id] for each in ("n - unit", "i--"))
    assert (killed.status, killed.killed_by, killed.confirmed) == (Status.KILLED, (LABELS,), False)
    assert "/copy" not in killed.reason
    assert (endless.status, endless.confirmed) == (Status.TIMEOUT, True)


def test_one_name_in_two_files_is_two_tests_that_both_cover():
    events = recorded("jest-10")
    tests = next(each for each in events if each["event"] == "tests")["tests"]
    tests.append(tests[0] | {"fileName": "/copy/test/again.test.cjs"})

    assert by_replacement(plan_of(events))["n - unit"].coverage.tests == {LABELS, "test/again.test.cjs#count labels"}


def test_a_test_whose_hits_did_not_grow_in_the_second_run_fills_a_memo():
    events = recorded("mocha-10")
    repeat = next(each for each in events if each["event"] == "repeat")
    repeat["mutantCoverage"]["perTest"]["count sums"] = repeat["first"]["perTest"]["count sums"]

    assert plan_of(events).fillers == {SUMS}


def test_state_left_behind_is_refused_in_the_tests_own_words():
    refusal = guards.state_left_behind(plan_of(recorded("vitest-10-state-left-behind")))

    assert refusal.exit is Exit.UNTRUSTED
    assert refusal.evidence == ("next: EEXIST: file already exists, mkdir 'output'",)


def test_no_coverage_is_refused_only_where_tests_start_processes():
    plan = plan_of(recorded("jest-10"))
    uncovered = replace(plan, mutants=tuple(replace(each, coverage=Coverage()) for each in plan.mutants))

    assert guards.out_of_process(uncovered, []) is None
    assert guards.out_of_process(uncovered, ["cli.test.js"]).evidence == ("starts a process: cli.test.js",)


def test_files_named_as_tests_that_did_not_run_are_listed():
    files = ["test/count.test.cjs", "test/deep/a.spec.ts", "src/__tests__/rows.js", "src/count.cjs"]

    assert guards.files_not_run(plan_of(recorded("jest-10")), files) == ["test/deep/a.spec.ts"]


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        (Verdict(Status.SURVIVED, tests_run=2), False),
        (Verdict(Status.SURVIVED, tests_run=1), True),
        (Verdict(Status.KILLED, tests_run=1), False),
        (Verdict(Status.RUNTIME_ERROR, reason=guards.NOT_LOADED), True),
        (Verdict(Status.RUNTIME_ERROR, reason="out of memory"), False),
    ],
)
def test_a_mutant_that_missed_a_covering_test_is_tested_again(verdict, expected):
    assert guards.lacks_tests(verdict, {LABELS, SUMS}) == expected


def test_a_survivor_that_no_test_met_is_refused():
    assert guards.untested_survivor(Verdict(Status.SURVIVED, tests_run=0), "a.js:1:1").evidence == ("a.js:1:1",)
    assert guards.untested_survivor(Verdict(Status.SURVIVED, tests_run=1), "a.js:1:1") is None


def test_the_log_is_cut_down_to_its_complaints():
    output = (RECORDED / "vitest-10-test-fails.log").read_text()

    lines = guards.relevant_lines(output)

    assert guards.tests_failed(output)
    assert lines[:2] == ["One or more tests failed in the initial test run:", "  is short"]
    assert not any("INFO" in line or "node_modules" in line for line in lines)


def test_a_killed_engine_is_a_failed_run():
    error = guards.failure(-9, "", "app.log")

    assert (error.exit, error.what) == (Exit.RUN_FAILED, "StrykerJS was killed by signal 9")
