"""A run's outcome in the formats that services read.

They are JUnit XML, SARIF 2.1.0, GitLab's Code Quality report and SonarQube's generic issues.
"""

import json
from datetime import datetime
from importlib.metadata import version
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mutaflow.ci.outcome import RunEnding, RunOutcome
from mutaflow.ci.summary import headline, one_line
from mutaflow.reports.findings import Finding
from mutaflow.system.files import digest_of
from mutaflow.system.printable import printable

_RULES = {
    "Survived": "The tests run this code, and still pass when it is changed.",
    "NoCoverage": "No test runs this code.",
}

_JUNIT_ELEMENTS = {
    RunEnding.FAILED: "failure",
    RunEnding.ERROR: "error",
    RunEnding.REFUSED: "error",
}
_JUNIT_COUNTS = {"tests": "testcase", "failures": "testcase/failure", "errors": "testcase/error"}

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_SARIF_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})
"""The escapes of a plain message, in which brackets would make a link, and braces a placeholder."""


def junit(outcome: RunOutcome, now: datetime) -> str:
    """The file for a service's test tab: a case for the gate, and a failure for each survivor."""
    suites = Element("testsuites")
    suite = SubElement(
        suites,
        "testsuite",
        name="mutaflow",
        package="mutaflow",
        id="0",
        hostname="localhost",
        time="0",
        timestamp=now.strftime("%Y-%m-%dT%H:%M:%S"),
    )
    SubElement(suite, "properties")
    if outcome.ending is not RunEnding.UNGATED:
        _add_gate(suite, outcome)
    for finding in outcome.new:
        _add_survivor(suite, finding, outcome.path(finding.file))
    SubElement(suite, "system-out").text = one_line(outcome)
    SubElement(suite, "system-err")
    for attribute, elements in _JUNIT_COUNTS.items():
        suite.set(attribute, str(len(suite.findall(elements))))

    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _add_gate(suite: Element, outcome: RunOutcome) -> None:
    case = _add_case(suite, "mutaflow", "gate")
    if tag := _JUNIT_ELEMENTS.get(outcome.ending):
        problem = SubElement(case, tag, type=outcome.ending.value, message=headline(outcome))
        problem.text = printable(outcome.run.error)


def _add_survivor(suite: Element, finding: Finding, path: str) -> None:
    """Adds a failed case. Its name has no line number, since services follow a test by its name."""
    name = f"{finding.name or finding.mutator}: {finding.change} ({finding.id})"
    case = _add_case(suite, path, name)
    failure = SubElement(case, "failure", type=finding.mutator, message=finding.description)
    failure.text = printable(f"{path}:{finding.line}\n{finding.diff}")


def _add_case(suite: Element, group: str, name: str) -> Element:
    return SubElement(suite, "testcase", classname=printable(group), name=name, time="0")


def sarif(outcome: RunOutcome) -> str:
    """The file for a service's code scanning, with a result for each new survivor.

    A run with no result has no `results`: an empty list would say that it looked and found nothing.
    """
    rules = [{"id": id_, "shortDescription": {"text": text}} for id_, text in _RULES.items()]
    run: dict[str, object] = {
        "tool": {"driver": {"name": "mutaflow", "version": version("mutaflow"), "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "invocations": [_invocation(outcome)],
    }
    if outcome.new_count is not None:
        run["results"] = [_result(finding, outcome.path(finding.file)) for finding in outcome.new]
    document = {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
    return json.dumps(document, indent=1) + "\n"


def _invocation(outcome: RunOutcome) -> dict[str, object]:
    notes = []
    if not outcome.findings:
        notes.append(f"{headline(outcome)}. {printable(outcome.run.error)}".strip())
    elif outcome.is_partial:
        notes.append(f"Partial: this covers only {outcome.findings.partial}.")
    listed, total = sum(finding.count for finding in outcome.new), outcome.new_count or 0
    if total > listed:
        notes.append(f"Only the {listed} most useful of {total} new survivors are listed.")

    level = "note" if outcome.findings else "error"
    notifications = [{"level": level, "message": _message(note)} for note in notes]
    return {
        "executionSuccessful": outcome.findings is not None,
        "exitCode": outcome.run.exit_code,
        "toolExecutionNotifications": notifications,
    }


def _result(finding: Finding, path: str) -> dict[str, object]:
    start, end = finding.location
    region = {
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    }
    file = {"uri": quote(path), "uriBaseId": "%SRCROOT%"}
    return {
        "ruleId": _rule_of(finding),
        "level": "warning",
        "message": _message(_described(finding)),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "partialFingerprints": {"mutaflow/v1": finding.id},
    }


def _message(text: str) -> dict[str, str]:
    return {"text": text.translate(_SARIF_ESCAPES)}


# The next two formats cannot say that a run had no result. An empty list would close every issue.


def code_quality(outcome: RunOutcome) -> str | None:
    """GitLab's Code Quality report. A fingerprint has no line, since GitLab follows an issue by it."""
    if not outcome.findings:
        return None
    issues = [
        {
            "description": _described(finding),
            "check_name": f"mutaflow/{_rule_of(finding)}",
            "fingerprint": digest_of([outcome.path(finding.file), finding.id]),
            "severity": "major",
            "location": {"path": outcome.path(finding.file), "lines": {"begin": finding.line}},
        }
        for finding in outcome.findings.new
    ]
    return json.dumps(issues, indent=1) + "\n"


def sonarqube(outcome: RunOutcome) -> str | None:
    """SonarQube's generic issues. They have no columns: one that it counts otherwise fails the whole scan."""
    if not outcome.findings:
        return None
    rules = [
        {
            "id": id_,
            "name": text.removesuffix("."),
            "description": text,
            "engineId": "mutaflow",
            "cleanCodeAttribute": "TESTED",
            "impacts": [{"softwareQuality": "MAINTAINABILITY", "severity": "MEDIUM"}],
        }
        for id_, text in _RULES.items()
    ]
    issues = [
        {
            "ruleId": _rule_of(finding),
            "primaryLocation": {
                "message": _described(finding),
                "filePath": outcome.path(finding.file),
                "textRange": {"startLine": finding.line},
            },
        }
        for finding in outcome.findings.new
    ]
    return json.dumps({"rules": rules, "issues": issues}, indent=1) + "\n"


def _rule_of(finding: Finding) -> str:
    return "Survived" if finding.covered else "NoCoverage"


def _described(finding: Finding) -> str:
    return f"{finding.mutator}: {finding.description}"
