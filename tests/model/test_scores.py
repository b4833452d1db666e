from reports.samples import result, sliced

from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts, count, headline
from mutaflow.reports.breakdown import MAX_FILES, table


def test_only_strykers_score_counts_a_timeout_and_neither_counts_an_error():
    counts = count([sliced(*(result(status, status) for status in Status))])
    assert counts.scores == {"honest_score": 33.33, "stryker_score": 50.0}


def test_no_mutants_is_no_score():
    assert Counts({}).scores == {"honest_score": None, "stryker_score": None}
    assert headline(Counts({})).startswith("No score")


def test_a_true_zero_is_a_score():
    assert headline(Counts({Status.SURVIVED: 2})).startswith("Honest score 0.00% (0 of 2 killed)")


def test_the_table_has_a_row_a_file_and_a_column_for_rare_verdicts_only_if_they_occur():
    files = {"b.js": Counts({Status.IGNORED: 1}), "[a].js": Counts({Status.KILLED: 3, Status.NO_COVERAGE: 1})}
    assert table(files).splitlines() == [
        "File       Honest  Stryker  Killed  Survived  NoCoverage  Timeout  Ignored",
        "--------------------------------------------------------------------------",
        "[a].js     75.00%   75.00%       3         0           1        0        0",
        "b.js            -        -       0         0           0        0        1",
        "--------------------------------------------------------------------------",
        "All files  75.00%   75.00%       3         0           1        0        1",
    ]


def test_a_long_table_keeps_the_files_with_most_survivors_and_sums_the_rest():
    files = {f"f{n:03}.js": Counts({Status.KILLED: 1, Status.SURVIVED: n}) for n in range(MAX_FILES + 3)}
    rows = [row.split() for row in table(files).splitlines()[2:-2]]
    assert [row[0] for row in rows[:-1]] == sorted(files)[3:]
    assert rows[-1] == ["3", "more", "files", "50.00%", "50.00%", "3", "3", "0", "0"]
