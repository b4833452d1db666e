"""The reports on the whole project."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from mutaflow.core.baseline import reasons_key
from mutaflow.model.config import Explained, Target
from mutaflow.model.mutants import Status
from mutaflow.model.results import SliceResult, survivors
from mutaflow.model.scores import Counts, count, headline, raw_and_adjusted
from mutaflow.model.text import Line
from mutaflow.reports import html_report, outputs
from mutaflow.reports.breakdown import by_file
from mutaflow.reports.json_report import encode
from mutaflow.reports.survivors import described
from mutaflow.system.files import remove
from mutaflow.system.run import Run


@dataclass(frozen=True)
class Excluded:
    target: str
    kind: str
    """`files` or `calls`."""
    pattern: str
    reason: str
    """The comment beside it, if it has one."""

    @property
    def what(self) -> str:
        return f"calls of {self.pattern}" if self.kind == "calls" else self.pattern


def publish_whole(run: Run, slices: Sequence[SliceResult], targets: Sequence[Target], equivalent: int) -> list[Line]:
    """Writes the four files, and gives the table and the scores. The first target lends its engine's viewer."""
    script, totals = html_report.viewer(run, targets[0]), count(slices)
    outputs.write(run, outputs.MERGED_JSON, encode(slices, {"partial": False, **totals.scores}))
    outputs.write(
        run, outputs.MERGED_HTML, html_report.render(run.root / outputs.MERGED_JSON, script, headline(totals))
    )
    outputs.write(run, outputs.AGGREGATE, aggregate(slices))
    outputs.write(run, outputs.SUMMARY, summary(slices, equivalent, datetime.now(UTC), excluded_by(targets)))
    return [Line(f"\n{by_file(slices)}\n"), *excluded_lines(excluded_by(targets)), *score_lines(run)]


def score_lines(run: Run) -> Iterator[Line]:
    """Those of the published reports, from the smallest of them."""
    totals, html = totals_of((run.root / outputs.AGGREGATE).read_bytes()), run.root / outputs.MERGED_HTML
    yield Line(headline(totals), totals.scores)
    if reasons_key(run.root) and (equivalent := equivalent_of((run.root / outputs.SUMMARY).read_bytes())):
        yield Line(
            raw_and_adjusted(totals, equivalent), {**totals.scores, "adjusted_score": totals.adjusted(equivalent)}
        )
    yield Line(f"Report: {html}", {"report": str(html)})


# The report of `changed`, which is labelled partial wherever it shows, and kept apart from the whole ones.


def publish_partial(run: Run, slices: Sequence[SliceResult], since: str, targets: Sequence[Target]) -> list[Line]:
    """`targets` holds those of the slices: one of them lends its engine's viewer."""
    totals, html = count(slices), run.root / outputs.PARTIAL_HTML
    outputs.write(run, outputs.PARTIAL_JSON, encode(slices, {"partial": True, "since": since, **totals.scores}))
    if not totals.by_status:
        remove(html)
        return [Line(f"Partial run: there are no mutants on the lines changed since {since}, so there is no score.")]
    warning = f"Partial: only mutants on lines changed since {since}. This is not the project's score."
    used = {each.target for each in slices if each.results}
    script = html_report.viewer(run, next(target for target in targets if target.name in used))
    outputs.write(
        run,
        outputs.PARTIAL_HTML,
        html_report.render(run.root / outputs.PARTIAL_JSON, script, headline(totals), warning),
    )
    partial = {"partial": True}
    return [
        Line(f"\n{warning}\n", partial),
        *described(survivors(slices), slices),
        Line(f"{by_file(slices, 'Changed lines (partial)')}\n", partial),
        Line(f"Partial result. {headline(totals)}", {**partial, **totals.scores}),
        Line(f"Partial report: {html}", {**partial, "report": str(html)}),
    ]


# The two small files that scripts read: aggregate-mutation-report.json and summary.json.


SCHEMA_VERSION = 1


def aggregate(slices: Sequence[SliceResult]) -> str:
    totals = count(slices)
    by_slice = {each.name: count([each]).as_json() for each in slices}
    return _document(slices, {"slices": by_slice, "totals": totals.as_json(), **totals.scores})


def totals_of(content: bytes) -> Counts:
    return Counts({Status(name): number for name, number in json.loads(content)["totals"].items()})


def equivalent_of(content: bytes) -> int:
    return int(json.loads(content)["equivalent"])


def excluded_of(content: bytes) -> list[Excluded]:
    return [Excluded(**each) for each in json.loads(content).get("excluded", ())]


def summary(slices: Sequence[SliceResult], equivalent: int, now: datetime, excluded: Sequence[Excluded] = ()) -> str:
    totals = count(slices)
    content = {
        "scope": sorted({result.mutant.file for each in slices for result in each.results}),
        "captured_at": now.strftime("%Y-%m-%dT%H:%M:%SZ"),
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
    tools = {each.tool for each in slices}
    tool = tools.pop() if len(tools) == 1 else "mixed"
    return json.dumps({"schema_version": SCHEMA_VERSION, "tool": tool, **content}, indent=2) + "\n"


# What pipeline.yaml leaves out of the scores, so that no report gives one without saying so.


def excluded_by(targets: Iterable[Target]) -> list[Excluded]:
    return [
        Excluded(target.name, kind, str(each), each.reason if isinstance(each, Explained) else "")
        for target in targets
        for kind, patterns in (("files", target.exclude), ("calls", target.ignore_calls))
        for each in patterns
    ]


def excluded_lines(excluded: Iterable[Excluded]) -> list[Line]:
    return [
        Line(f"EXCLUDED {each.what} \N{EM DASH} {each.reason or 'no reason given'}", {"target": each.target})
        for each in excluded
    ]
