"""The reports on the whole project, which merge all slices.

The whole project gets four files. Two are the standard report, as JSON and as HTML. The other two,
aggregate-mutation-report.json and summary.json, are small and meant for scripts.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from mutaflow.core.baseline import reasons_key
from mutaflow.languages import engine_for
from mutaflow.languages.paths import folder_of, holds
from mutaflow.model.config import Explained, Target
from mutaflow.model.mutants import Status
from mutaflow.model.results import SliceResult, survivors
from mutaflow.model.scores import Counts, count, headline
from mutaflow.model.text import Line
from mutaflow.reports import html_report, outputs
from mutaflow.reports.breakdown import table_by_file
from mutaflow.reports.json_report import encode
from mutaflow.system import globs
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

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
    totals, excluded = count(slices), excluded_by(run.tree, targets)
    outputs.write(run, outputs.MERGED_JSON, encode(slices, {"partial": False, **totals.scores}))
    html = html_report.render(run.root / outputs.MERGED_JSON, script, headline(totals), totals)
    outputs.write(run, outputs.MERGED_HTML, html)
    outputs.write(run, outputs.AGGREGATE, aggregate(slices))
    outputs.write(run, outputs.SUMMARY, _summary(slices, equivalent, excluded))
    return [Line(f"\n{table_by_file(slices)}\n"), *excluded_lines(run.tree, excluded), *score_lines(run)]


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


def excluded_by(tree: Tree, targets: Sequence[Target]) -> list[Excluded]:
    """The entries of these targets, less those that only hand their files to another target."""
    excluded = []
    for target in targets:
        handed_over = _handed_over(tree, target, targets)
        files = [pattern for pattern in target.exclude if pattern not in handed_over]
        for kind, patterns in (("files", files), ("calls", target.ignore_calls)):
            for pattern in patterns:
                reason = pattern.reason if isinstance(pattern, Explained) else ""
                excluded.append(Excluded(target.name, kind, str(pattern), reason))
    return excluded


def _handed_over(tree: Tree, target: Target, targets: Sequence[Target]) -> list[str]:
    """The entries of a target's `exclude` all of whose files are scored under another target."""

    def overlaps(other: Target) -> bool:
        folders = [folder_of(own.project) if own.project in tree.files else own.project for own in (target, other)]
        return other is not target and (holds(folders[0], f"{folders[1]}/") or holds(folders[1], folders[0]))

    others = list(filter(overlaps, targets)) if target.exclude else []
    if not others:
        return []
    scored = {path for other in others for path in engine_for(other.engine).likely_sources(tree, other)}
    widened = (replace(target, exclude=()), replace(target, exclude=(), mutate=()))
    own = {path for wide in widened for path in engine_for(target.engine).likely_sources(tree, wide)}
    matches = {pattern: globs.matching(own, [pattern]) for pattern in target.exclude}
    return [pattern for pattern, files in matches.items() if files and scored.issuperset(files)]


def excluded_in_summary(run: Run) -> list[Excluded]:
    file = run.root / outputs.SUMMARY
    entries = json.loads(file.read_bytes()).get("excluded", ()) if file.exists() else ()
    return [Excluded(**entry) for entry in entries]


def excluded_lines(tree: Tree, excluded: Iterable[Excluded]) -> list[Line]:
    """One line for each reason. A glob that matches no file yet leaves nothing out, and gets none."""
    by_reason = defaultdict(list)
    for entry in excluded:
        if entry.kind == "calls" or globs.matching(tree.files, [entry.pattern]):
            by_reason[entry.kind, entry.reason or "no reason given"].append(entry)
    lines = []
    for (_, reason), (first, *others) in by_reason.items():
        further = dict.fromkeys(entry.pattern for entry in others if entry.pattern != first.pattern)
        what = ", ".join([first.what, *further])
        lines.append(Line(f"EXCLUDED {what} \N{EM DASH} {reason}", {"target": first.target}))
    return lines


# The two files for scripts


def aggregate(slices: Sequence[SliceResult]) -> str:
    """The text of aggregate-mutation-report.json."""
    totals = count(slices)
    names = dict.fromkeys(part.name for part in slices)
    by_slice = {name: count(part for part in slices if part.name == name).as_json() for name in names}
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
