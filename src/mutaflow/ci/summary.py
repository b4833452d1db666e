"""The outcome in words: one line, and the Markdown summary of the run and of the pull request."""

import re
from collections.abc import Iterator, Sequence

from mutaflow.ci.outcome import PullRequestChanges, RunEnding, RunOutcome
from mutaflow.core.baseline import BaselineEntry
from mutaflow.model.errors import Exit
from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts, percent
from mutaflow.model.text import counted
from mutaflow.reports import extras
from mutaflow.reports.findings import Finding, Findings, clipped
from mutaflow.system.printable import printable
from mutaflow.system.run import BASELINE

# The only two ways for a user's text into Markdown. Inside code, no dialect reads markup, HTML, links or mentions.


_LONGEST_BLOCK = 4000


def code(text: str) -> str:
    """Not for a table, whose bars count even in code, nor for the start of a line, where it could open a block."""
    line = clipped(text)
    ticks = _fence(line, 1)
    return f"{ticks} {line} {ticks}" if len(ticks) > 1 or not line.strip() else f"`{line}`"


def block(text: str, language: str = "text") -> str:
    text = printable(text)
    text = text if len(text) <= _LONGEST_BLOCK else f"{text[:_LONGEST_BLOCK]}\n..."
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


IN_FULL = 10
LISTED = 40


def verdict(outcome: RunOutcome) -> str:
    """Holds no text but ours."""
    gate, exit_code = outcome.findings and outcome.findings.gate, outcome.run.exit_code
    match outcome.ending:
        case RunEnding.PASSED:
            return "The gate passed"
        case RunEnding.FAILED:
            return f"The gate failed: {', and '.join(gate.failures)}" if gate and gate.failures else "The gate failed"
        case RunEnding.UNGATED:
            return "No gate was run"
        case RunEnding.REFUSED:
            return "The result was refused, as it cannot be trusted"
    stopped = exit_code in (Exit.INTERRUPTED, Exit.TERMINATED)
    return "The run was stopped" if stopped else f"The run failed with exit code {exit_code}"


def one_line(outcome: RunOutcome) -> str:
    score = f"Honest score {percent(outcome.findings.counts.honest)}" if outcome.findings else "There is no score"
    added = len(outcome.changes.added) if outcome.changes else 0
    return f"{verdict(outcome)}. {score}." + (f" {counted(added, 'survivor')} added to the baseline." if added else "")


def summary(outcome: RunOutcome) -> str:
    return "\n\n".join(_paragraphs(outcome)) + "\n"


def survivor(finding: Finding) -> str:
    """The change, and the tests that missed it."""
    tests = [f"- {_item(name)}" for name in finding.tests]
    more = [f"- and {finding.more_tests} more"] if finding.more_tests else []
    missed = "\n".join([f"{finding.missed_by}:\n", *tests, *more]) if tests else f"{finding.missed_by}."
    return f"{block(finding.diff, 'diff')}\n\n{missed}"


def inside(declaration: str) -> str:
    return f" in {code(declaration)}" if declaration else ""


def _paragraphs(outcome: RunOutcome) -> Iterator[str]:
    found = outcome.findings
    yield f"## Mutation testing{' of ' + code(outcome.folder) if outcome.folder else ''}"
    yield f"**{verdict(outcome)}.**" + ("" if found else " There is no score, and no survivor was looked for.")
    if outcome.run.error and not (found and found.gate and found.gate.failures):
        yield block(outcome.run.error)
    if outcome.ending is RunEnding.UNGATED:
        yield f"The last command was {code('mutaflow ' + outcome.run.command)}. The gate is `mutaflow verify`."
    if found:
        yield from _scores(outcome, found)
    if outcome.changes:
        yield from _own_gate(outcome, outcome.changes)
    if outcome.new_count:
        yield from _new(outcome, outcome.new_count)


def _scores(outcome: RunOutcome, found: Findings) -> Iterator[str]:
    counts = found.counts
    cells = {
        "Honest score": f"**{percent(counts.honest)}**",
        **({"Stryker's score": percent(counts.stryker)} if counts.stryker_differs else {}),
        **{status.value: str(counts[status]) for status in Status if counts[status]},
        "Tested": str(outcome.effort.tested),
        "Reused": str(outcome.effort.reused),
    }
    yield "\n".join(f"| {' | '.join(row)} |" for row in (cells, ["---:"] * len(cells), cells.values()))
    if found.extras:
        yield extras.headline(Counts(found.extras))
    if not found.has_baseline:
        yield "There is no baseline to compare with. Run `mutaflow baseline`, and commit the file."
    if found.killed:
        yield f"The tests now kill {counted(found.killed, 'accepted survivor')}. Run `mutaflow baseline` to keep it so."


def _own_gate(outcome: RunOutcome, changes: PullRequestChanges) -> Iterator[str]:
    if changes.unknown:
        yield f"**It is not known whether this pull request adds survivors to `{BASELINE}`:**"
        yield block(f"{changes.unknown}.")
    if changes.added:
        yield f"### {counted(len(changes.added), 'survivor')} added to the baseline"
        yield "This pull request accepts these itself, so the gate lets them pass. Review them as you would code."
        yield _listed([_entry(outcome, entry) for entry in changes.added[:LISTED]], len(changes.added), BASELINE)
    if outcome.path("pipeline.yaml") in changes.files:
        yield "**This pull request changes `pipeline.yaml`,** which says what is mutated and what passes."


def _entry(outcome: RunOutcome, entry: BaselineEntry) -> str:
    reason = f"Reason: {code(entry.reason)}" if entry.reason else "No reason is given."
    change = f"{code(entry.original)} → {code(entry.replacement)}"
    return f"{_item(outcome.path(entry.file))}{inside(entry.declaration)}: {change}. {reason}"


def _new(outcome: RunOutcome, total: int) -> Iterator[str]:
    yield f"### {counted(total, 'new survivor')}"
    yield "The tests still pass with each of these changes. Kill it with a test, or accept it with `mutaflow baseline`."
    new = outcome.new
    for number, each in enumerate(new[:IN_FULL], 1):
        yield f"**{number}.** {code(_place(outcome, each))}{inside(each.declaration)}"
        yield survivor(each)
    if others := new[IN_FULL : IN_FULL + LISTED]:
        yield "#### The others"
        lines = [f"{_item(_place(outcome, each))}: {code(each.original)} → {code(each.replacement)}" for each in others]
        yield _listed(lines, total - IN_FULL, "the log")


def _place(outcome: RunOutcome, finding: Finding) -> str:
    return f"{outcome.path(finding.file)}:{finding.line}"


def _item(text: str) -> str:
    """A list item that began with three backticks would open a block in some dialects."""
    span = code(text)
    return f"&#8203;{span}" if span.startswith("```") else span


def _listed(lines: Sequence[str], total: int, rest: str) -> str:
    more = [f"and {total - len(lines)} more, in {rest}"] if total > len(lines) else []
    return "\n".join(f"- {line}" for line in (*lines, *more))
