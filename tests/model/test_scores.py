import pytest
from reports.samples import result, sliced

from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts, count, headline


def test_only_strykers_score_counts_a_timeout_and_neither_counts_an_error():
    counts = count([sliced(*(result(status, status) for status in Status))])
    assert counts.scores == {"honest_score": 33.33, "stryker_score": 50.0}


def test_no_mutants_is_no_score():
    assert Counts({}).scores == {"honest_score": None, "stryker_score": None}
    assert headline(Counts({})).startswith("No score")


def test_a_true_zero_is_a_score():
    assert headline(Counts({Status.SURVIVED: 2})) == "Honest score 0.00%: the tests killed 0 of 2 mutants."


def test_another_score_follows_the_honest_one_where_it_differs():
    counts = Counts({Status.KILLED: 2, Status.SURVIVED: 2, Status.TIMEOUT: 1})
    assert headline(counts, equivalent=1) == (
        "Honest score 50.00%: the tests killed 2 of 4 mutants. "
        "Stryker's score is 60.00%, as it counts 1 timeout as killed. "
        "The adjusted score is 66.67%, as it leaves out 1 survivor accepted as equivalent."
    )


@pytest.mark.parametrize(
    ("by_status", "equivalent"),
    [
        ({Status.KILLED: 1, Status.SURVIVED: 2}, 0),
        ({Status.KILLED: 2, Status.TIMEOUT: 1}, 0),
        ({Status.KILLED: 99_000, Status.SURVIVED: 1000, Status.TIMEOUT: 1}, 1),
        ({Status.SURVIVED: 2}, 1),
        ({Status.SURVIVED: 2}, 2),
    ],
)
def test_the_honest_score_stands_alone_where_no_other_shows_another_figure(by_status, equivalent):
    assert headline(Counts(by_status), equivalent).count("score") == 1
