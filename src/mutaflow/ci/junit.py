"""The outcome as JUnit XML, for the services' test views: a case for the gate, and a failed one for each survivor."""

from datetime import datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mutaflow.ci.outcome import Ending, Outcome
from mutaflow.ci.summary import one_line, verdict
from mutaflow.system.printable import printable

_PROBLEMS = {Ending.FAILED: "failure", Ending.ERROR: "error", Ending.REFUSED: "error"}


def junit(outcome: Outcome, now: datetime) -> str:
    suite = Element("testsuite", name="mutaflow", package="mutaflow", id="0", hostname="localhost", time="0")
    suite.set("timestamp", now.strftime("%Y-%m-%dT%H:%M:%S"))
    SubElement(suite, "properties")
    if outcome.ending is not Ending.UNGATED:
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
