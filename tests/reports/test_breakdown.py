from dataclasses import replace

from reports.samples import result, sliced

from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts
from mutaflow.reports.breakdown import MAX_FILES, table, table_by_file


def in_member(name, *arguments, **place):
    found = result(*arguments, **place)
    return replace(found, identity=replace(found.identity, declaration=name))


def test_a_member_whose_mutants_all_fail_to_compile_is_named_and_its_file_is_marked():
    results = [
        in_member("tested", "a", "Killed"),
        in_member("tested", "b", "CompileError"),
        in_member("lost", "c", "CompileError", line=4),
        in_member("lost", "d", "Ignored", line=5),
        in_member("sound", "e", "Killed", file="src/b.js"),
    ]
    lines = table_by_file([sliced(*results)]).splitlines()
    assert [line.split()[:2] for line in lines[2:4]] == [["src/a.js", "*"], ["src/b.js", "100.00%"]]
    assert lines[-2:] == ["* Not fully tested, as no mutant compiles in 1 member:", "    src/a.js:4 lost"]


def test_the_table_has_a_row_a_file_and_a_column_for_rare_verdicts_only_if_they_occur():
    files = {"b.js": Counts({Status.IGNORED: 1}), "[a].js": Counts({Status.KILLED: 3, Status.NO_COVERAGE: 1})}
    assert table(files).splitlines() == [
        "File       Honest score  Killed  Survived  NoCoverage  Ignored",
        "--------------------------------------------------------------",
        "[a].js           75.00%       3         0           1        0",
        "b.js                  -       0         0           0        1",
        "--------------------------------------------------------------",
        "All files        75.00%       3         0           1        1",
    ]


def test_strykers_score_stands_only_in_the_rows_where_it_differs():
    files = {"a.js": Counts({Status.SURVIVED: 1, Status.TIMEOUT: 1}), "b.js": Counts({Status.KILLED: 1})}
    assert table(files).splitlines() == [
        "File       Honest score  Stryker's  Killed  Survived  NoCoverage  Timeout",
        "-------------------------------------------------------------------------",
        "a.js              0.00%     50.00%       0         1           0        1",
        "b.js            100.00%                  1         0           0        0",
        "-------------------------------------------------------------------------",
        "All files        50.00%     66.67%       1         1           0        1",
    ]


def test_a_long_table_keeps_the_files_with_most_survivors_and_sums_the_rest():
    files = {f"f{n:03}.js": Counts({Status.KILLED: 1, Status.SURVIVED: n}) for n in range(MAX_FILES + 3)}
    rows = [row.split() for row in table(files).splitlines()[2:-2]]
    assert [row[0] for row in rows[:-1]] == sorted(files)[3:]
    assert rows[-1] == ["3", "more", "files", "50.00%", "3", "3", "0"]
