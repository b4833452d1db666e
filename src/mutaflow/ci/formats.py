"""The outcome as JUnit XML, for the services' test views: a case for the gate, and a failed one for each survivor."""

import json
from datetime import datetime
from importlib.metadata import version
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mutaflow.ci.outcome import RunEnding, RunOutcome
from mutaflow.ci.summary import one_line, verdict
from mutaflow.reports.findings import Finding
from mutaflow.system.printable import printable

_PROBLEMS = {RunEnding.FAILED: "failure", RunEnding.ERROR: "error", RunEnding.REFUSED: "error"}


def junit(outcome: RunOutcome, now: datetime) -> str:
    suite = Element("testsuite", name="mutaflow", package="mutaflow", id="0", hostname="localhost", time="0")
    suite.set("timestamp", now.strftime("%Y-%m-%dT%H:%M:%S"))
    SubElement(suite, "properties")
    if outcome.ending is not RunEnding.UNGATED:
        gate = _case(suite, "mutaflow", "gate")
        if kind := _PROBLEMS.get(outcome.ending):
            problem = SubElement(gate, kind, type=outcome.ending.value, message=verdict(outcome))
            problem.text = printable(outcome.run.error)
    for each in outcome.new:
        # No line in the name: the services follow a test from run to run by it.
        case = _case(suite, outcome.path(each.file), f"{each.declaration or each.mutator}: {each.change} ({each.id})")
        failure = SubElement(case, "failure", type=each.mutator, message=each.told)
        failure.text = printable(f"{outcome.path(each.file)}:{each.line}\n{each.diff}")
    SubElement(suite, "system-out").text = one_line(outcome)
    SubElement(suite, "system-err")
    for count, path in (("tests", "testcase"), ("failures", "testcase/failure"), ("errors", "testcase/error")):
        suite.set(count, str(len(suite.findall(path))))
    suites = Element("testsuites")
    suites.append(suite)
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _case(suite: Element, group: str, name: str) -> Element:
    return SubElement(suite, "testcase", classname=printable(group), name=name, time="0")


# The new survivors in SARIF 2.1.0, for the services' code scanning views.


_RULES = {
    True: ("Survived", "The tests run this code, and still pass when it is changed."),
    False: ("NoCoverage", "No test runs this code."),
}
_PLAIN = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})
"""Even in a plain message, brackets make a link, and braces a placeholder."""


def sarif(outcome: RunOutcome) -> str:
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


def _result(outcome: RunOutcome, finding: Finding) -> dict[str, object]:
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
