"""The paths of the reports, and which of them are current.

A report is current if this run wrote it, or found it up to date. A run that fails removes all
the others, so that none can pass for its result.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mutaflow.system import store
from mutaflow.system.files import make_ignored_folder, write_atomically
from mutaflow.system.run import OUTPUT, Run, until_refresh

MERGED_JSON = f"{OUTPUT}/mutation-report.json"
MERGED_HTML = f"{OUTPUT}/mutation-report.html"
AGGREGATE = f"{OUTPUT}/aggregate-mutation-report.json"
SUMMARY = f"{OUTPUT}/summary.json"
WHOLE = (MERGED_JSON, MERGED_HTML, AGGREGATE, SUMMARY)
"""The reports on the whole project."""

OVERVIEW = f"{OUTPUT}/overview.html"
FINDINGS = f"{OUTPUT}/findings.json"
MARKDOWN = f"{OUTPUT}/ci/summary.md"
SARIF = f"{OUTPUT}/ci/mutaflow.sarif"
JUNIT = f"{OUTPUT}/ci/junit.xml"
CODE_QUALITY = f"{OUTPUT}/ci/code-quality.json"
SONARQUBE = f"{OUTPUT}/ci/sonarqube.json"
REVIEW = (OVERVIEW, FINDINGS, MARKDOWN, SARIF, JUNIT, CODE_QUALITY, SONARQUBE)
"""The reports that rest on the baseline and the gate too."""
LAST_RUN = f"{OUTPUT}/last-run.json"
PARTS = f"{OUTPUT}/parts"
PART_STATISTICS = f"{PARTS}/merged.json"

PARTIAL_JSON = f"{OUTPUT}/changed/partial-report.json"
PARTIAL_HTML = f"{OUTPUT}/changed/partial-report.html"
PARTIAL = (PARTIAL_JSON, PARTIAL_HTML)
"""The reports of `changed`. Their names keep them out of a glob for `**/mutation-report.json`."""

EXTRAS_JSON = f"{OUTPUT}/extras/mutation-report.json"
EXTRAS_HTML = f"{OUTPUT}/extras/mutation-report.html"
EXTRAS = (EXTRAS_JSON, EXTRAS_HTML)

_REPORTED_TREE_FORMAT = 1
"""The file with the hash of the tree that the reports were written for."""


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
    """Removes every report that is not current, after a run that failed."""
    of_targets = (extras_path(file.stem) for file in run.root.glob(extras_path("*")))
    for path in {*EXTRAS, *of_targets, *WHOLE, *REVIEW, *PARTIAL} - _current(run):
        _remove(run.root / path)
    _keep_only(run, _current(run))


@until_refresh
def withdraw_outdated(run: Run) -> None:
    """Removes the reports that are not current, if a file has changed since they were written.

    It is for a run that writes only some of them.
    """
    if _reported_tree(run).load() != run.tree.digest():
        for path in {*WHOLE, *REVIEW, *PARTIAL} - _current(run):
            _remove(run.root / path)
        _keep_only(run, _current(run))
        note_reported_tree(run)


def note_reported_tree(run: Run) -> None:
    """Notes that the reports are those of the current files."""
    tree_hash = run.tree.digest()
    if _reported_tree(run).load() != tree_hash:
        make_ignored_folder(run.state)
        _reported_tree(run).save(tree_hash)


def _reported_tree(run: Run) -> store.CachedRecord[str]:
    """The hash of the files that the reports are about."""
    return store.CachedRecord(run.state / "reported-tree.json", str, _REPORTED_TREE_FORMAT)


def prune(run: Run, slice_names: Iterable[str]) -> None:
    """Removes the reports of all slices but these."""
    _keep_only(run, map(slice_path, slice_names))


def _keep_only(run: Run, paths: Iterable[str]) -> None:
    """Removes the reports of slices, apart from these."""
    # Files are compared, not names: where case is ignored, a folder keeps its first spelling.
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
