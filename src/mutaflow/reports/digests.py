"""The two small files that scripts read: aggregate-mutation-report.json and summary.json."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime

from mutaflow.model.mutants import Status
from mutaflow.model.results import SliceResult, survivors
from mutaflow.model.scores import Counts, count
from mutaflow.reports.excluded import Excluded

SCHEMA_VERSION = 1


def aggregate(slices: Sequence[SliceResult]) -> str:
    totals = count(slices)
    by_slice = {each.name: count([each]).as_json() for each in slices}
    return _document(slices, {"slices": by_slice, "totals": totals.as_json(), **totals.scores})


def totals_of(aggregate: bytes) -> Counts:
    return Counts({Status(name): number for name, number in json.loads(aggregate)["totals"].items()})


def equivalent_of(summary: bytes) -> int:
    return int(json.loads(summary)["equivalent"])


def excluded_of(summary: bytes) -> list[Excluded]:
    return [Excluded(**each) for each in json.loads(summary).get("excluded", ())]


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
