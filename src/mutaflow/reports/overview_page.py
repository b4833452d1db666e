"""The page for people: what to do next. It has no script, asks for nothing, and lists a bounded number of things."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from os.path import commonprefix
from urllib.parse import quote

import msgspec

from mutaflow.core import guards
from mutaflow.model import results as model
from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts, count_by_file, percent
from mutaflow.model.text import counted
from mutaflow.reports import breakdown, merged, outputs
from mutaflow.reports.findings import FindingMaker, Findings, clipped, ranked
from mutaflow.reports.html_report import environment
from mutaflow.reports.last_run import effort
from mutaflow.system.files import make_ignored_folder, read_record, write_atomically
from mutaflow.system.run import Run

MOST = {"new": 100, "uncovered": 100, "files": 50, "in_file": 5}
_SMALLEST_RANGE = 4
"""Points of score that the trend's height stands for at least, so that a tenth of a point does not look like a fall."""


@dataclass(frozen=True)
class Point:
    at: datetime
    killed: int
    scored: int

    @property
    def score(self) -> float:
        return 100 * self.killed / self.scored


@dataclass(frozen=True)
class _Dot:
    x: float
    y: float
    """In percent of the chart."""
    point: Point


def render(run: Run, findings: Findings, slices: Sequence[model.SliceResult], told: FindingMaker) -> Iterator[str]:
    now, files, survivors = datetime.now(UTC), count_by_file(slices), model.survivors(slices)
    targets = sorted({each.target for each in slices})
    shared = len(commonprefix([file.split("/")[:-1] for file in files]))

    def link(file: str) -> str:
        """The viewer's paths leave out the folders that all files share."""
        path = quote("/".join(file.split("/")[shared:]), errors="backslashreplace")
        return f"{posixpath.basename(outputs.MERGED_HTML)}#mutant/{path}"

    pages = environment()
    pages.filters.update(percent=percent, counted=counted, clipped=clipped, ranked=ranked, thousands="{:,}".format)
    return pages.get_template("overview/page.html.j2").generate(
        project=run.root.name,
        now=now,
        link=link,
        finding_of=told.finding,
        findings=findings,
        counts=findings.counts,
        extras=Counts(findings.extras),
        Status=Status,
        most=MOST,
        uncovered=breakdown.uncovered(survivors),
        untestable=breakdown.untestable(slices),
        weakest=breakdown.weakest(survivors, files),
        file_count=len(files),
        dots=_dots(extended(run, findings.counts, now)),
        effort=effort(run.root, int(run.tally["tested"]), int(run.tally["reused"])),
        starts=int(run.tally["engine_invocations"]),
        guards={name: (guards.passes(run, name), guards.passed_in_this_run(run, name)) for name in targets},
        excluded=merged.excluded_of(summary.read_bytes()) if (summary := run.root / outputs.SUMMARY).exists() else [],
        viewer=posixpath.basename(outputs.MERGED_HTML),
    )


def _dots(points: Sequence[Point]) -> list[_Dot]:
    low, high = min(each.score for each in points), max(each.score for each in points)
    middle, height = (low + high) / 2, max(high - low, _SMALLEST_RANGE)
    return [
        _Dot(round(100 * index / max(1, len(points) - 1), 2), round(50 - 100 * (each.score - middle) / height, 2), each)
        for index, each in enumerate(points)
    ]


# The honest score over time. It lies with the ledger, and like that it is a cache.


MAX_POINTS = 40
_FILE = "history.json"
_VERSION = 1


@dataclass(frozen=True)
class _History:
    version: int
    points: list[Point]


def extended(run: Run, counts: Counts, now: datetime) -> list[Point]:
    """Adds today's score, unless it is the last one again."""
    points, today = _read(run), Point(now, counts[Status.KILLED], counts.scored)
    if not points or (points[-1].killed, points[-1].scored) != (today.killed, today.scored):
        points = [*points, today][-MAX_POINTS:]
        write_atomically(make_ignored_folder(run.state) / _FILE, msgspec.json.encode(_History(_VERSION, points)))
    return points


def _read(run: Run) -> list[Point]:
    history = read_record(run.state / _FILE, _History)
    return [point for point in history.points if point.scored > 0] if history and history.version == _VERSION else []
