from dataclasses import replace

from core.records import record

from mutaflow.core.spot_checks import chosen, is_stale
from mutaflow.model.mutants import Status, Verdict


def costing(*seconds, status="Killed"):
    records = (record(line, status=status) for line in range(1, len(seconds) + 1))
    return [
        each._replace(verdict=replace(each.verdict, seconds=cost)) for each, cost in zip(records, seconds, strict=True)
    ]


def test_they_take_a_twentieth_of_the_time_and_of_the_kept_verdicts_at_most():
    kept = costing(*[1] * 200)
    assert len(chosen(kept, seconds=100, seed=0)) == 5
    assert len(chosen(kept, seconds=10_000, seed=0)) == 10


def test_the_seed_alone_decides_which():
    kept = costing(*[1] * 200)
    assert chosen(kept, 100, seed=1) == chosen(list(kept), 100, seed=1) != chosen(kept, 100, seed=2)


def test_if_none_fits_the_cheapest_is_checked():
    assert [each.verdict.seconds for each in chosen(costing(9, 3, 5), seconds=10, seed=0)] == [3]


def test_a_timeout_is_never_checked_and_does_not_contradict_a_kill():
    assert chosen(costing(0, status="Timeout"), seconds=10, seed=0) == []
    assert not is_stale(record(1, status="Killed"), Verdict(Status.TIMEOUT))
    assert is_stale(record(1, status="Survived"), Verdict(Status.TIMEOUT))
