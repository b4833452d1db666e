"""The reports on the whole project, which merge all slices.

The whole project gets four files. Two are the standard report, as JSON and as HTML. The other two,
aggregate-mutation-report.json and summary.json, are small and meant for scripts.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from mutaflow.core.baseline import reasons_key
from mutaflow.model.config import Explained, Target
from mutaflow.model.mutants import Status
from mutaflow.model.results import SliceResult, survivors
from mutaflow.model.scores import Counts, count, headline
from mutaflow.model.text import Line
from mutaflow.reports import html_report, outputs
from mutaflow.reports.breakdown import table_by_file
from mutaflow.reports.json_report import encode
from mutaflow.system.run import Run

_SCHEMA_VERSION = 1


# The whole project


def publish_whole(
    run: Run,
    slices: Sequence[SliceResult],
    targets: Sequence[Target],
    equivalent: int,
) -> list[Line]:
    """Writes the four files, and gives the table and the score."""
    script = html_report.viewer(run, targets[0])
    totals, excluded = count(slices), excluded_by(targets)
    outputs.write(run, outputs.MERGED_JSON, encode(slices, {"partial": False, **totals.scores}))
    html = html_report.render(run.root / outputs.MERGED_JSON, script, headline(totals), totals)
    outputs.write(run, outputs.MERGED_HTML, html)
    outputs.write(run, outputs.AGGREGATE, aggregate(slices))
    outputs.write(run, outputs.SUMMARY, _summary(slices, equivalent, excluded))
    return [Line(f"\n{table_by_file(slices)}\n"), *excluded_lines(excluded), *score_lines(run)]


def score_lines(run: Run) -> list[Line]:
    """The score of the reports on disk, and where they are. It reads only the small ones."""
    totals = totals_of((run.root / outputs.AGGREGATE).read_bytes())
    equivalent = 0
    if reasons_key(run.root):
        equivalent = int(json.loads((run.root / outputs.SUMMARY).read_bytes())["equivalent"])
    adjusted = {"adjusted_score": totals.adjusted(equivalent)} if equivalent else {}
    html = run.root / outputs.MERGED_HTML
    return [
        Line(headline(totals, equivalent), {**totals.scores, **adjusted}),
        Line(f"Report: {html}", {"report": str(html)}),
    ]


# What pipeline.yaml leaves out. No report gives a score without naming it.


@dataclass(frozen=True)
class Excluded:
    """One entry of a target's `exclude` or `ignore_calls`."""

    target: str
    kind: str
    """It is `files` or `calls`."""
    pattern: str
    reason: str
    """The comment beside the entry, if it has one."""

    @property
    def what(self) -> str:
        return f"calls of {self.pattern}" if self.kind == "calls" else self.pattern


def excluded_by(targets: Iterable[Target]) -> list[Excluded]:
    excluded = []
    for target in targets:
        for kind, patterns in (("files", target.exclude), ("calls", target.ignore_calls)):
            for pattern in patterns:
                reason = pattern.reason if isinstance(pattern, Explained) else ""
                excluded.append(Excluded(target.name, kind, str(pattern), reason))
    return excluded


def excluded_in_summary(run: Run) -> list[Excluded]:
    file = run.root / outputs.SUMMARY
    entries = json.loads(file.read_bytes()).get("excluded", ()) if file.exists() else ()
    return [Excluded(**entry) for entry in entries]


def excluded_lines(excluded: Iterable[Excluded]) -> list[Line]:
    lines = []
    for entry in excluded:
        reason = entry.reason or "no reason given"
        lines.append(Line(f"EXCLUDED {entry.what} \N{EM DASH} {reason}", {"target": entry.target}))
    return lines


# The two files for scripts


def aggregate(slices: Sequence[SliceResult]) -> str:
    """The text of aggregate-mutation-report.json."""
    totals = count(slices)
    by_slice = {part.name: count([part]).as_json() for part in slices}
    return _document(slices, {"slices": by_slice, "totals": totals.as_json(), **totals.scores})


def totals_of(aggregate_report: bytes) -> Counts:
    totals = json.loads(aggregate_report)["totals"]
    return Counts({Status(name): number for name, number in totals.items()})


def _summary(slices: Sequence[SliceResult], equivalent: int, excluded: Sequence[Excluded]) -> str:
    """The text of summary.json."""
    totals = count(slices)
    content = {
        "scope": sorted({result.mutant.file for part in slices for result in part.results}),
        "captured_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "total": totals.scored,
        "killed": totals[Status.KILLED],
        "survived": totals.survivors,
        "equivalent": equivalent,
        "no_coverage": totals[Status.NO_COVERAGE],
        "timeout": totals[Status.TIMEOUT],
        **totals.scores,
        "adjusted_score": totals.adjusted(equivalent),
        **({"excluded": list(map(asdict, excluded))} if excluded else {}),
        "survivors": [
            {
                "file": result.mutant.file,
                "line": result.mutant.location.start.line,
                "operator": result.mutant.mutator,
                "status": "survived",
                "covered": result.verdict.status is Status.SURVIVED,
            }
            for result in survivors(slices)
        ],
    }
    return _document(slices, content)


def _document(slices: Sequence[SliceResult], content: Mapping[str, object]) -> str:
    tools = {part.tool for part in slices}
    tool = tools.pop() if len(tools) == 1 else "mixed"
    return json.dumps({"schema_version": _SCHEMA_VERSION, "tool": tool, **content}, indent=2) + "\n"
