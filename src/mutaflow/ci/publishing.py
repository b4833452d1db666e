"""Hands the last run's outcome to the CI service, and writes it in the formats that services read."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from mutaflow.ci import summary
from mutaflow.ci.formats import junit, sarif
from mutaflow.ci.outcome import RunEnding, RunOutcome, one_a_line, read
from mutaflow.model.text import counted
from mutaflow.reports import last_run, outputs
from mutaflow.system import services
from mutaflow.system.console import show, warn
from mutaflow.system.files import make_ignored_folder, write_atomically
from mutaflow.system.run import OUTPUT
from mutaflow.system.services import Place, Service

MAX_ANNOTATIONS = 10
"""Both services keep this many warnings of a step."""


def publish_unasked(root: Path) -> None:
    """At the end of a run in a CI service. Whatever goes wrong here, the run keeps its exit code."""
    try:
        publish(root)
        if ended := last_run.read(root):
            last_run.write(root, replace(ended, published=True))
    except Exception as error:
        warn(f"the result was not published: {error}")


def publish(root: Path, base: str = "") -> None:
    outcome, service = read(root, base), services.current()
    make_ignored_folder(root / OUTPUT)
    write_atomically(root / outputs.MARKDOWN, summary.summary(outcome))
    write_atomically(root / outputs.SARIF, sarif(outcome))
    write_atomically(root / outputs.JUNIT, junit(outcome, datetime.now(UTC)))
    variables = _variables(outcome)
    show(summary.one_line(outcome), **variables)
    show(f"Summary, SARIF and JUnit: {(root / outputs.MARKDOWN).parent}")
    if not service:
        return
    for name, value in variables.items():
        service.set_output(name, value)
    if outcome.run.published:
        show(
            "The run has published its annotations and summary itself. MUTAFLOW_PUBLISH=false leaves them to this step."
        )
        return
    _annotate(service, outcome)
    service.add_summary(root / outputs.MARKDOWN)
    if outcome.findings and (root / outputs.MERGED_HTML).is_file():
        service.add_report(root / outputs.MERGED_HTML)


def _variables(outcome: RunOutcome) -> dict[str, str]:
    """What is not known is empty, never 0."""
    scores = outcome.findings.counts.scores if outcome.findings else {}
    values = {
        "result": outcome.ending.value,
        "exit_code": int(outcome.run.exit_code),
        "honest_score": scores.get("honest_score"),
        "stryker_score": scores.get("stryker_score"),
        "new_survivors": outcome.new_count,
        "added_to_baseline": len(outcome.changes.added) if outcome.changes and not outcome.changes.unknown else None,
        "tested": outcome.effort.tested,
        "reused": outcome.effort.reused,
    }
    return {name: "" if value is None else str(value) for name, value in values.items()}


def _annotate(service: Service, outcome: RunOutcome) -> None:
    if outcome.ending is RunEnding.FAILED and outcome.findings:
        service.annotate("error", summary.one_line(outcome))
    elif outcome.ending not in (RunEnding.PASSED, RunEnding.UNGATED):
        service.annotate("error", f"{summary.verdict(outcome)}. {outcome.run.error[:2000]}")
    about_the_gate = _about_the_gate(outcome)
    room = MAX_ANNOTATIONS - 1 if about_the_gate else MAX_ANNOTATIONS
    for each in one_a_line(outcome.new)[:room]:
        title = f"New survivor in {each.declaration}" if each.declaration else "New survivor"
        service.annotate("warning", each.told, Place(outcome.path(each.file), each.location.start, title))
    if about_the_gate:
        service.annotate("warning", about_the_gate)


def _about_the_gate(outcome: RunOutcome) -> str:
    if outcome.changes and outcome.changes.unknown:
        return f"The baseline was not compared with the target branch's: {outcome.changes.unknown}."
    if outcome.changes and outcome.changes.added:
        return f"This pull request adds {counted(len(outcome.changes.added), 'survivor')} to the baseline."
    return ""
