"""The new survivors in SARIF 2.1.0, for the services' code scanning views."""

import json
from importlib.metadata import version
from urllib.parse import quote

from mutaflow.ci.outcome import Outcome
from mutaflow.ci.summary import verdict
from mutaflow.reports.findings import Finding
from mutaflow.system.printable import printable

_RULES = {
    True: ("Survived", "The tests run this code, and still pass when it is changed."),
    False: ("NoCoverage", "No test runs this code."),
}
_PLAIN = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})
"""Even in a plain message, brackets make a link, and braces a placeholder."""


def sarif(outcome: Outcome) -> str:
    """A run with no result has no `results`: an empty list would say that it looked, and found nothing."""
    notes = [] if outcome.findings else [f"{verdict(outcome)}. {printable(outcome.run.error)}".strip()]
    if (total := outcome.new_count or 0) > len(outcome.new):
        notes.append(f"Only the {len(outcome.new)} most useful of {total} new survivors are listed.")
    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in _RULES.values()]
    invocation = {
        "executionSuccessful": outcome.findings is not None,
        "exitCode": outcome.run.exit_code,
        "toolExecutionNotifications": [
            {"level": "note" if outcome.findings else "error", "message": _message(note)} for note in notes
        ],
    }
    run = {
        "tool": {"driver": {"name": "mutaflow", "version": version("mutaflow"), "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "invocations": [invocation],
        **({} if outcome.new_count is None else {"results": [_result(outcome, each) for each in outcome.new]}),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _result(outcome: Outcome, finding: Finding) -> dict[str, object]:
    start, end = finding.location
    region = {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column}
    file = {"uri": quote(outcome.path(finding.file)), "uriBaseId": "%SRCROOT%"}
    return {
        "ruleId": _RULES[finding.covered][0],
        "level": "warning",
        "message": _message(f"{finding.mutator}: {finding.told}"),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "partialFingerprints": {"mutaflow/v1": finding.id},
    }


def _message(text: str) -> dict[str, str]:
    return {"text": text.translate(_PLAIN)}
