"""Where the reports are, and which of them this run stands behind."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mutaflow.system.files import make_ignored_folder, read_record, write_atomically
from mutaflow.system.run import OUTPUT, Run, until_refresh

MERGED_JSON = f"{OUTPUT}/mutation-report.json"
MERGED_HTML = f"{OUTPUT}/mutation-report.html"
AGGREGATE = f"{OUTPUT}/aggregate-mutation-report.json"
SUMMARY = f"{OUTPUT}/summary.json"
WHOLE = (MERGED_JSON, MERGED_HTML, AGGREGATE, SUMMARY)
"""The reports on the whole project."""

OVERVIEW = f"{OUTPUT}/overview.html"
FINDINGS = f"{OUTPUT}/findings.json"
MARKDOWN, SARIF, JUNIT = (f"{OUTPUT}/ci/{name}" for name in ("summary.md", "mutaflow.sarif", "junit.xml"))
REVIEW = (OVERVIEW, FINDINGS, MARKDOWN, SARIF, JUNIT)
"""Those that rest on the baseline and the gate too."""
LAST_RUN = f"{OUTPUT}/last-run.json"
PARTS = f"{OUTPUT}/parts"
PART_STATISTICS = f"{PARTS}/merged.json"

PARTIAL_JSON = f"{OUTPUT}/changed/partial-report.json"
PARTIAL_HTML = f"{OUTPUT}/changed/partial-report.html"
PARTIAL = (PARTIAL_JSON, PARTIAL_HTML)
"""Named unlike the others, so that a CI step that collects `**/mutation-report.json` leaves them out."""

EXTRAS_JSON = f"{OUTPUT}/extras/mutation-report.json"
EXTRAS_HTML = f"{OUTPUT}/extras/mutation-report.html"
EXTRAS = (EXTRAS_JSON, EXTRAS_HTML)
_WRITTEN_FOR = "reported-tree.json"


def extras_path(target: str) -> str:
    return f"{OUTPUT}/extras/targets/{target}.json"


def slice_path(name: str) -> str:
    return f"{OUTPUT}/slice-{name}/reports/mutation-report.json"


def write(run: Run, path: str, content: Iterable[str]) -> None:
    """Writes a report, whole or not at all, as this run's own."""
    make_ignored_folder(run.output)
    write_atomically(run.root / path, content)
    _current(run).add(path)


def mark_current(run: Run, *paths: str) -> None:
    """Says that these reports, though older than this run, are up to date."""
    _current(run).update(paths)


def is_current(run: Run, path: str) -> bool:
    return path in _current(run)


def withdraw_review(run: Run) -> None:
    for path in REVIEW:
        _remove(run.root / path)


def discard(run: Run) -> None:
    """After a run that failed: removes every report that could pass for its result."""
    of_targets = (extras_path(file.stem) for file in run.root.glob(extras_path("*")))
    for path in {*EXTRAS, *of_targets, *WHOLE, *REVIEW, *PARTIAL} - _current(run):
        _remove(run.root / path)
    _keep_only(run, _current(run))


@until_refresh
def withdraw_outdated(run: Run) -> None:
    """For a run that writes only some reports: removes the others, if a file has changed since they were written."""
    if read_record(run.state / _WRITTEN_FOR, str) != run.tree.digest():
        for path in {*WHOLE, *REVIEW, *PARTIAL} - _current(run):
            _remove(run.root / path)
        _keep_only(run, _current(run))
        note_reported_tree(run)


def note_reported_tree(run: Run) -> None:
    """Notes that the reports are those of today's files."""
    if read_record(run.state / _WRITTEN_FOR, str) != (today := run.tree.digest()):
        write_atomically(make_ignored_folder(run.state) / _WRITTEN_FOR, json.dumps(today))


def prune(run: Run, slice_names: Iterable[str]) -> None:
    """Removes the reports of all slices but these."""
    _keep_only(run, map(slice_path, slice_names))


def _keep_only(run: Run, paths: Iterable[str]) -> None:
    # Files are compared, not names: where case is ignored, a folder keeps the spelling that it was made with.
    kept = [run.root / path for path in paths if (run.root / path).exists()]
    for report in set(run.root.glob(slice_path("*"))).difference(kept):
        if not any(map(report.samefile, kept)):
            _remove(report)
            with suppress(OSError):  # the folders hold something else
                report.parent.rmdir()
                report.parent.parent.rmdir()


def _remove(report: Path) -> None:
    if report.is_file():
        report.unlink(missing_ok=True)


@until_refresh
def _current(run: Run) -> set[str]:
    """The reports that this run has written, or found up to date."""
    return set()
