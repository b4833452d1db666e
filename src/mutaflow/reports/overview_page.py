"""The content of overview.html, the page that tells a person what to do next.

It has no script, loads nothing, and lists a bounded number of things.
"""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from os.path import commonprefix
from urllib.parse import quote

from mutaflow.core import guards
from mutaflow.model.mutants import Status
from mutaflow.model.results import SliceResult, survivors
from mutaflow.model.scores import Counts, count_by_file, percent, strykers_score
from mutaflow.model.text import counted
from mutaflow.reports import breakdown, merged, outputs
from mutaflow.reports.findings import FindingMaker, Findings, clipped
from mutaflow.reports.html_report import environment
from mutaflow.reports.last_run import effort
from mutaflow.system import store
from mutaflow.system.files import make_ignored_folder
from mutaflow.system.run import Run

_MOST_LISTED = {"new": 100, "uncovered": 100, "files": 50, "in_file": 5}
_VIEWER = posixpath.basename(outputs.MERGED_HTML)

_HISTORY_FORMAT = 1
"""The history outlives an upgrade, since past scores cannot be worked out again."""
_MOST_POINTS = 40
_SMALLEST_RANGE = 4
"""The fewest points of score that the trend's height stands for, so a tenth looks like no fall."""


def render(
    run: Run,
    findings: Findings,
    slices: Sequence[SliceResult],
    maker: FindingMaker,
) -> Iterator[str]:
    """The pieces of the page. It also adds the score to the history."""
    now, files, living = datetime.now(UTC), count_by_file(slices), survivors(slices)
    shared_folders = len(commonprefix([file.split("/")[:-1] for file in files]))
    guards_by_target = {
        target: (guards.passes(run, target), guards.passed_in_this_run(run, target))
        for target in sorted({part.target for part in slices})
    }

    def link(file: str) -> str:
        """A file's address in the viewer, whose paths leave out the folders that all share."""
        path = quote("/".join(file.split("/")[shared_folders:]), errors="backslashreplace")
        return f"{_VIEWER}#mutant/{path}"

    pages = environment()
    pages.filters.update(
        percent=percent,
        strykers_score=strykers_score,
        counted=counted,
        clipped=clipped,
        thousands="{:,}".format,
    )
    return pages.get_template("overview/page.html.j2").generate(
        project=run.root.name,
        now=now,
        link=link,
        best_of=maker.best,
        findings=findings,
        counts=findings.counts,
        extras=Counts(findings.extras),
        Status=Status,
        most=_MOST_LISTED,
        uncovered=breakdown.uncovered(living, maker.folder.name_of),
        untestable=breakdown.untestable(slices),
        weakest=breakdown.weakest(living, files),
        file_count=len(files),
        dots=_dots(_extend_history(run, findings.counts, now)),
        effort=effort(run.root, int(run.tally["tested"]), int(run.tally["reused"])),
        starts=int(run.tally["engine_invocations"]),
        guards=guards_by_target,
        excluded=merged.excluded_in_summary(run),
        viewer=_VIEWER,
    )


# The trend of the honest score. Its history lies with the ledger, and like that it is a cache.


@dataclass(frozen=True)
class _PastScore:
    at: datetime
    killed: int
    scored: int

    @property
    def score(self) -> float:
        return 100 * self.killed / self.scored


@dataclass(frozen=True)
class _History:
    points: list[_PastScore]


@dataclass(frozen=True)
class _Dot:
    """A score's place in the chart, in percent of its width and height."""

    x: float
    y: float
    point: _PastScore


def _extend_history(run: Run, counts: Counts, now: datetime) -> list[_PastScore]:
    """The history, with the current score added unless it is the last one again."""
    record = store.CachedRecord(run.state / "history.json", _History, _HISTORY_FORMAT)
    history = record.load() or _History([])
    points = [point for point in history.points if point.scored > 0]
    current = _PastScore(now, counts[Status.KILLED], counts.scored)
    if points and (points[-1].killed, points[-1].scored) == (current.killed, current.scored):
        return points
    points = [*points, current][-_MOST_POINTS:]
    make_ignored_folder(run.state)
    record.save(_History(points))
    return points


def _dots(points: Sequence[_PastScore]) -> list[_Dot]:
    scores = [point.score for point in points]
    middle = (min(scores) + max(scores)) / 2
    height = max(max(scores) - min(scores), _SMALLEST_RANGE)
    dots = []
    for index, point in enumerate(points):
        x = 100 * index / max(1, len(points) - 1)
        y = 50 - 100 * (point.score - middle) / height
        dots.append(_Dot(round(x, 2), round(y, 2), point))
    return dots
