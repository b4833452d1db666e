import json
import random
from collections import Counter

import pytest
from toy import Toy

from mutaflow.core.estimate import TargetEstimate, honest_score
from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts

KILLED, SURVIVED = Status.KILLED, Status.SURVIVED


def target(to_test, sampled, uncovered=0):
    return TargetEstimate("t", to_test + uncovered, uncovered, to_test, Counts(Counter(sampled)), 0)


def test_the_interval_of_a_small_sample_of_many_is_wilsons():
    score = honest_score([target(10**7, {KILLED: 80, SURVIVED: 20})])
    assert score == pytest.approx((80, 71.12, 86.66), abs=0.01)


def test_uncovered_mutants_are_counted_and_not_guessed_and_timeouts_are_no_part_of_the_score():
    score = honest_score([target(200, {KILLED: 10, Status.TIMEOUT: 10}, uncovered=100)])
    assert (score.likely, score.high) == pytest.approx((50, 50)) and 30 < score.low < 50


def test_a_sample_of_everything_is_exact_and_one_with_no_score_gives_none():
    assert honest_score([target(4, {KILLED: 3, SURVIVED: 1}, uncovered=2)]) == (50, 50, 50)
    assert honest_score([target(0, {}, uncovered=2)]) == (0, 0, 0)
    assert honest_score([target(9, {Status.TIMEOUT: 1}, uncovered=2)]) is None


def test_the_interval_holds_the_true_score_of_unequal_targets_19_times_in_20():
    large, small = [KILLED] * 1800 + [SURVIVED] * 200, [KILLED] * 60 + [SURVIVED] * 240
    truth, draw = 100 * 1860 / 2400, random.Random(1)
    scores = [
        honest_score([target(2000, draw.sample(large, 50), 100), target(300, draw.sample(small, 50))])
        for _ in range(400)
    ]
    assert sum(score.low <= truth <= score.high for score in scores) >= 0.93 * len(scores)
    assert max(score.high - score.low for score in scores) < 25


@pytest.fixture
def large(tmp_path):
    """40 mutants take a test, and half of them die. Ten more have no coverage."""
    functions = "".join(f"def f{n}():\n    return {n}\n" for n in range(50))
    checks = "".join(f"    assert f{n}() {'==' if n % 2 else '>='} {n}\n" for n in range(40))
    return Toy.create(tmp_path / "shop", {"src/a.toy": functions, "tests/a.toy": f"def test_all():\n{checks}"})


def test_it_tests_only_a_seeded_sample_and_the_full_run_keeps_those_verdicts(large):
    output = large.run("estimate", "--sample", "10", expect=0).output
    assert "50 in all, 40 to test and 10 with no coverage" in output
    assert "95% confidence interval" in output and "Full run: about" in output
    assert output.endswith("tested 10, reused 0\n")
    assert not (large.root / "StrykerOutput/mutation-report.json").exists()

    lines = large.run("--log", "json", "estimate", "--sample", "10", expect=0).output.splitlines()
    [score] = [entry["estimated_score"] for entry in map(json.loads, lines) if "estimated_score" in entry]
    assert score["low"] < 40 < score["high"] and large.counts() == (0, 10, 0)

    large.run("estimate", "--sample", "10", "--seed", "1", expect=0)
    more = large.counts()[0]
    large.run("report", expect=0)
    assert more and large.counts()[0] == 30 - more
    assert "exactly 40.0%" in large.run("estimate", "--sample", "10", expect=0).output


def test_an_empty_sample_is_refused(large):
    assert "--sample is 0" in large.run("estimate", "--sample", "0", expect=3).output
