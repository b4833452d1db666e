from core.records import record

from mutaflow.core.sampling import OPENING_SAMPLE, sample, sample_first

RECORDS = [record(line) for line in range(1, 401)]


def test_a_sample_depends_on_the_seed_alone_and_holds_every_smaller_one():
    assert sample(RECORDS, 20, 1) == sample(reversed(RECORDS), 50, 1)[:20]
    assert sample(RECORDS, 20, 1) != sample(RECORDS, 20, 2)


def test_a_long_run_opens_with_mutants_from_all_over_and_a_short_one_keeps_its_order():
    ordered = sample_first(RECORDS)
    opening, rest = ordered[:OPENING_SAMPLE], ordered[OPENING_SAMPLE:]
    assert {RECORDS.index(drawn) // 100 for drawn in opening} == {0, 1, 2, 3}
    assert rest == [other for other in RECORDS if other not in opening]
    assert sample_first(RECORDS[:100]) == RECORDS[:100]
