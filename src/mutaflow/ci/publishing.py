"""`publish`: writes the last run in the formats that services read, and hands it to the CI service."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from mutaflow.ci import summary
from mutaflow.ci.formats import code_quality, junit, sarif, sonarqube
from mutaflow.ci.outcome import PullRequestChanges, RunEnding, RunOutcome, first_on_each_line, read
from mutaflow.model.text import counted
from mutaflow.reports import last_run, outputs
from mutaflow.system import services
from mutaflow.system.console import show, warn
from mutaflow.system.files import make_ignored_folder, write_atomically
from mutaflow.system.run import OUTPUT
from mutaflow.system.services import Place, Service

_MOST_WARNINGS = 10
"""The number of a step's warnings that both services keep."""
_LONGEST_ERROR = 2000


def publish_unasked(root: Path) -> None:
    """Publishes at the end of a run in a CI service. If that fails, the run keeps its exit code."""
    try:
        publish(root)
        if ended := last_run.read(root):
            last_run.write(root, replace(ended, published=True))
    except Exception as error:
        warn(f"the result was not published: {error}")


def publish(root: Path, base: str = "") -> None:
    """Writes the files. In a CI service, it also sets the outputs, annotations and summary."""
    outcome = read(root, base)
    make_ignored_folder(root / OUTPUT)
    files = {
        outputs.MARKDOWN: summary.summary(outcome),
        outputs.SARIF: sarif(outcome),
        outputs.JUNIT: junit(outcome, datetime.now(UTC)),
        outputs.CODE_QUALITY: code_quality(outcome),
        outputs.SONARQUBE: sonarqube(outcome),
    }
    for path, text in files.items():
        if text is None:
            (root / path).unlink(missing_ok=True)
        else:
            write_atomically(root / path, text)
    variables = _output_variables(outcome)
    show(summary.one_line(outcome), **variables)
    show(f"The summary, and the files for services: {(root / outputs.MARKDOWN).parent}")

    if not (service := services.current()):
        return
    for name, value in variables.items():
        service.set_output(name, value)
    if outcome.run.published:
        remedy = "MUTAFLOW_PUBLISH=false leaves them to this step."
        show(f"The run has published its annotations and summary itself. {remedy}")
        return
    _annotate(service, outcome)
    service.add_summary(root / outputs.MARKDOWN)
    report = root / (outputs.PARTIAL_HTML if outcome.is_partial else outputs.MERGED_HTML)
    if outcome.findings and report.is_file():
        service.add_report(report)


def _output_variables(outcome: RunOutcome) -> dict[str, str]:
    """The variables for later steps and jobs. One that is not known is empty, and never 0."""
    scores = outcome.findings.counts.scores if outcome.findings and not outcome.is_partial else {}
    changes = outcome.changes
    values = {
        "result": outcome.ending.value,
        "exit_code": int(outcome.run.exit_code),
        "honest_score": scores.get("honest_score"),
        "stryker_score": scores.get("stryker_score"),
        "new_survivors": outcome.new_count,
        "added_to_baseline": len(changes.added) if changes and not changes.unknown else None,
        "tested": outcome.effort.tested,
        "reused": outcome.effort.reused,
    }
    return {name: "" if value is None else str(value) for name, value in values.items()}


def _annotate(service: Service, outcome: RunOutcome) -> None:
    """Adds an error if the run failed, and warnings on new survivors and on the baseline."""
    if outcome.ending is RunEnding.FAILED and outcome.findings:
        service.annotate("error", summary.one_line(outcome))
    elif outcome.ending not in (RunEnding.PASSED, RunEnding.UNGATED):
        error = outcome.run.error[:_LONGEST_ERROR]
        service.annotate("error", f"{summary.headline(outcome)}. {error}")

    about_the_baseline = _baseline_warning(outcome.changes)
    room = _MOST_WARNINGS - 1 if about_the_baseline else _MOST_WARNINGS
    for finding in first_on_each_line(outcome.new)[:room]:
        title = f"New survivor in {finding.name}" if finding.name else "New survivor"
        place = Place(outcome.path(finding.file), finding.location.start, title)
        service.annotate("warning", finding.description, place)
    if about_the_baseline:
        service.annotate("warning", about_the_baseline)


def _baseline_warning(changes: PullRequestChanges | None) -> str:
    if changes and changes.unknown:
        return f"The baseline was not compared with the target branch's: {changes.unknown}."
    if changes and changes.added:
        return f"This pull request adds {counted(len(changes.added), 'survivor')} to the baseline."
    return ""
