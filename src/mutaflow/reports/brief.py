"""Results for a coding agent, which pays for each byte: plain values that JSON can hold.

`verify --json`, the hook and the MCP server give them. The user's text is only ever a value.
"""

import json
from collections.abc import Sequence

from mutaflow.model.mutants import Status
from mutaflow.reports.findings import Finding, Findings

Json = dict[str, object]

MOST_BYTES = 480
"""What one survivor may take as JSON. Its file's path is never cut."""
_SHORTEST = 40
"""The bytes below which a text is not cut."""


def of_survivor(finding: Finding) -> Json:
    entry: Json = {
        "id": finding.id,
        "file": finding.file,
        "line": finding.line,
        "status": (Status.SURVIVED if finding.covered else Status.NO_COVERAGE).value,
        "original": finding.original,
        "replacement": finding.replacement,
        "hint": finding.hint,
    }
    if finding.count > 1:
        entry["stands_for"] = finding.count
    if finding.was_killed:
        entry["was_killed"] = True
    return fitted(entry, ("original", "replacement"), ("hint",))


def of_gate(findings: Findings) -> Json:
    """A gate's verdict, with its new survivors."""
    failures = findings.gate.failures if findings.gate else ()
    return {
        "passed": not failures,
        "failures": list(failures),
        "partial": findings.partial or None,
        "score": findings.counts.scores["honest_score"],
        "accepted": len(findings.accepted_ids),
        "new": len(findings.new_ids),
        "survivors": [of_survivor(finding) for finding in findings.new],
        "warnings": list(findings.warnings),
    }


def fitted(entry: Json, *ranks: Sequence[str]) -> Json:
    """The entry within MOST_BYTES. The texts under the first rank of keys are cut before the next."""
    entry = dict(entry)
    for keys in ranks:
        while len(json.dumps(entry)) > MOST_BYTES:
            key = max(keys, key=lambda key: len(json.dumps(entry.get(key, ""))))
            text = str(entry.get(key, ""))
            if len(json.dumps(text)) <= _SHORTEST:
                break
            entry[key] = f"{text[: max(0, len(text) * 7 // 8 - 3)]}..."
    return entry
