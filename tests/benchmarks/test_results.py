import json
from dataclasses import replace

from benchmarks.results import Results, RunRow, Timing, as_json, as_markdown
from benchmarks.verdicts import Difference, ReportedMutant, ReportPosition

MUTANT = ReportedMutant("a.js", ReportPosition(3, 5), ReportPosition(3, 9), "Equality", "a <= b")
WRONG, SLOW = Difference(MUTANT, "Killed", "Survived"), Difference(MUTANT, "Timeout", "Killed")
RESULTS = Results(
    project="lib",
    concurrency=2,
    stock_full=Timing(100, None),
    stock_testing_seconds=80,
    our_testing_seconds=20,
    cold=RunRow("Cold", Timing(50, [SLOW]), 9, 0),
    nothing_changed=RunRow("Nothing changed", Timing(1, []), 0, 9),
    comment_only=RunRow("Comment-only edit", Timing(2, []), 0, 9),
    edits=[
        RunRow("first", Timing(5, [WRONG]), 1, 8),
        RunRow("second", Timing(10, []), 2, 7, Timing(20, [WRONG, WRONG])),
        RunRow("third", Timing(90, None), 8, 1),
    ],
)


def test_ratios_are_to_stocks_own_times():
    ratios = json.loads(as_json(RESULTS))["ratios"]
    assert ratios.pop("median_edit_under_watch") is None
    assert ratios == {"cold": 0.5, "nothing_changed": 0.01, "comment_only": 0.02, "median_edit": 0.1, "testing": 0.25}


def test_only_our_differences_without_a_timeout_count_as_wrong():
    assert RESULTS.wrong_verdicts == 1


def test_the_page_lists_differences_and_timeouts_apart_and_says_what_was_not_checked():
    page = as_markdown(RESULTS)
    assert "| second | 10.00 s (0.100) | 2 | 7 | 0 | 20.00 s (0.200) | 2 |" in page
    assert "| third | 90.00 s (0.900) | 8 | 1 | - | - | - |" in page
    assert "Differing verdicts: 1\n- first: a.js:3:5 Equality 'a <= b': expected Killed, got Survived" in page
    assert "Timeout: 1\n- Cold: a.js:3:5" in page
    assert "in 5 of 6 runs" in page


def test_what_was_not_measured_has_no_ratio():
    results = replace(RESULTS, edits=[], our_testing_seconds=None)
    assert (results.ratios["median_edit"], results.ratios["testing"]) == (None, None)
    assert "mutaflow not reported." in as_markdown(results)
