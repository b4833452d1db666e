"""Which lines only certain test files reach, by the last run's reports."""

from collections.abc import Collection
from pathlib import Path

from mutaflow.model.results import SliceResult
from mutaflow.reports import outputs
from mutaflow.reports.decoding import decode


def lines(root: Path, test_files: Collection[str]) -> list[str] | None:
    """Each as `file:line`. None unless the reports know these files' tests, and what each of them covers."""
    try:
        slices = [decode(report.read_bytes()) for report in sorted(root.glob(outputs.slice_path("*")))]
    except ValueError:
        return None
    telling = [each for each in slices if _knows(each, test_files)]
    lost = {
        (result.mutant.file, result.mutant.location.start.line)
        for each in telling
        for result in each.results
        if result.coverage.tests and all(each.tests[key].file in test_files for key in result.coverage.tests)
    }
    return [f"{file}:{line}" for file, line in sorted(lost)] if telling else None


def _knows(report: SliceResult, test_files: Collection[str]) -> bool:
    has_tests = any(test.file in test_files for test in report.tests.values())
    return has_tests and any(result.coverage.tests for result in report.results)
