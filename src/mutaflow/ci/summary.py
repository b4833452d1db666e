"""A run's outcome in words: one line, and the Markdown summary for the run and its pull request.

A user's text gets into Markdown only through `code` and `block`. Inside code, no renderer reads
markup, HTML, links or mentions.
"""

from collections.abc import Iterator, Sequence

from mutaflow.ci.outcome import PullRequestChanges, RunEnding, RunOutcome
from mutaflow.core.baseline import BaselineEntry
from mutaflow.model.errors import Exit
from mutaflow.model.mutants import Status
from mutaflow.model.scores import Counts, percent
from mutaflow.model.text import counted, fence_around
from mutaflow.reports import extras
from mutaflow.reports.findings import Finding, Findings, clipped
from mutaflow.system.printable import printable
from mutaflow.system.run import BASELINE

_MOST_IN_FULL = 10
_MOST_LISTED = 40
_LONGEST_BLOCK = 4000


def headline(outcome: RunOutcome) -> str:
    """How the run ended, in a sentence without its full stop. It holds none of the user's text."""
    gate = "The partial gate" if outcome.is_partial else "The gate"
    match outcome.ending:
        case RunEnding.PASSED:
            return f"{gate} passed"
        case RunEnding.FAILED:
            failures = _gate_failures(outcome)
            return f"{gate} failed: {', and '.join(failures)}" if failures else f"{gate} failed"
        case RunEnding.UNGATED:
            return "No gate was run"
        case RunEnding.REFUSED:
            return "The result was refused, as it cannot be trusted"
    if outcome.run.exit_code in (Exit.INTERRUPTED, Exit.TERMINATED):
        return "The run was stopped"
    return f"The run failed with exit code {outcome.run.exit_code}"


def one_line(outcome: RunOutcome) -> str:
    sentences = [headline(outcome)]
    if outcome.findings and outcome.is_partial:
        sentences.append(f"It judged {counted(outcome.findings.counts.scored, 'mutant')}")
    elif outcome.findings:
        sentences.append(f"Honest score {percent(outcome.findings.counts.honest)}")
    else:
        sentences.append("There is no score")
    if outcome.changes and outcome.changes.added:
        sentences.append(f"{counted(len(outcome.changes.added), 'survivor')} added to the baseline")
    return ". ".join(sentences) + "."


def summary(outcome: RunOutcome) -> str:
    return "\n\n".join(_paragraphs(outcome)) + "\n"


def survivor(finding: Finding) -> str:
    """A survivor's diff, the tests that missed it, and the survivors that are folded under it."""
    paragraphs = [*(f"{remark}." for remark in finding.remarks), block(finding.diff, "diff")]
    tests = [f"- {_code_that_starts_an_item(name)}" for name in finding.tests]
    if finding.more_tests:
        tests.append(f"- and {finding.more_tests} more")
    paragraphs += [f"{finding.missed_by}:", "\n".join(tests)] if tests else [f"{finding.missed_by}."]
    if finding.folded:
        paragraphs.append(f"It stands for {counted(finding.count, 'survivor')}. Folded under it:")
        paragraphs.append(block("\n".join(finding.folded)))
    return "\n\n".join(paragraphs)


def inside(function: str) -> str:
    """The words that say which function a survivor is in. They are empty at the top level."""
    return f" in {code(function)}" if function else ""


def _paragraphs(outcome: RunOutcome) -> Iterator[str]:
    of_folder = f" of {code(outcome.folder)}" if outcome.folder else ""
    yield f"## Mutation testing{of_folder}"
    no_result = "" if outcome.findings else " There is no score, and no survivor was looked for."
    yield f"**{headline(outcome)}.**{no_result}"
    if outcome.run.error and not _gate_failures(outcome):
        yield block(outcome.run.error)
    if outcome.ending is RunEnding.UNGATED:
        command = code(f"mutaflow {outcome.run.command}")
        yield f"The last command was {command}. The gate is `mutaflow verify`."
    if outcome.findings:
        yield from _scores(outcome, outcome.findings)
    if outcome.changes:
        yield from _changes_to_the_gate(outcome, outcome.changes)
    if outcome.new_count:
        yield from _new_survivors(outcome, outcome.new_count)


def _gate_failures(outcome: RunOutcome) -> list[str]:
    gate = outcome.findings.gate if outcome.findings else None
    return list(gate.failures) if gate else []


def _scores(outcome: RunOutcome, findings: Findings) -> Iterator[str]:
    counts = findings.counts
    if findings.partial:
        yield f"This covers only {code(findings.partial)}, so it is not the project's score."
    yield from map(block, findings.warnings)
    cells = {"Partial score" if findings.partial else "Honest score": f"**{percent(counts.honest)}**"}
    if counts.stryker_differs:
        cells["Stryker's score"] = percent(counts.stryker)
    cells |= {status.value: str(counts[status]) for status in Status if counts[status]}
    cells |= {"Tested": str(outcome.effort.tested), "Reused": str(outcome.effort.reused)}
    rows = cells.keys(), ["---:"] * len(cells), cells.values()
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)

    if findings.extras:
        yield extras.headline(Counts(findings.extras))
    if not findings.tells_what_is_new:
        yield "There is no baseline to compare with. Run `mutaflow baseline`, and commit the file."
    if findings.killed:
        killed = counted(findings.killed, "accepted survivor")
        yield f"The tests now kill {killed}. Run `mutaflow baseline --prune` to keep it so."


def _changes_to_the_gate(outcome: RunOutcome, changes: PullRequestChanges) -> Iterator[str]:
    if changes.unknown:
        yield f"**It is not known whether this pull request adds survivors to `{BASELINE}`:**"
        yield block(f"{changes.unknown}.")
    if changes.added:
        yield f"### {counted(len(changes.added), 'survivor')} added to the baseline"
        what = "This pull request accepts these itself, so the gate lets them pass."
        yield f"{what} Review them as you would code."
        entries = [_baseline_entry(outcome, entry) for entry in changes.added[:_MOST_LISTED]]
        yield _bullets(entries, len(changes.added), rest_is_in=BASELINE)
    if outcome.path("pipeline.yaml") in changes.files:
        what = "This pull request changes `pipeline.yaml`"
        yield f"**{what},** which says what is mutated and what passes."


def _baseline_entry(outcome: RunOutcome, entry: BaselineEntry) -> str:
    place = _code_that_starts_an_item(outcome.path(entry.file)) + inside(entry.declaration)
    reason = f"Reason: {code(entry.reason)}" if entry.reason else "No reason is given."
    return f"{place}: {_change(entry)}. {reason}"


def _new_survivors(outcome: RunOutcome, total: int) -> Iterator[str]:
    yield f"### {counted(total, 'new survivor')}"
    remedy = "Kill it with a test, or accept it with `mutaflow accept ID --reason TEXT`."
    yield f"The tests still pass with each of these changes. {remedy}"

    new = outcome.new
    for number, finding in enumerate(new[:_MOST_IN_FULL], 1):
        yield f"**{number}.** {code(_place(outcome, finding))}{inside(finding.name)}"
        yield survivor(finding)
    if others := new[_MOST_IN_FULL : _MOST_IN_FULL + _MOST_LISTED]:
        yield "#### The others"
        lines = []
        for finding in others:
            place = _code_that_starts_an_item(_place(outcome, finding))
            folded = f", for {finding.count} survivors" if finding.count > 1 else ""
            lines.append(f"{place}: {_change(finding)}{folded}")
        unlisted = total - sum(finding.count for finding in new[: _MOST_IN_FULL + _MOST_LISTED])
        yield _bullets(lines, len(lines) + unlisted, rest_is_in="the log")


def _place(outcome: RunOutcome, finding: Finding) -> str:
    return f"{outcome.path(finding.file)}:{finding.line}"


def _change(mutant: Finding | BaselineEntry) -> str:
    return f"{code(mutant.original)} → {code(mutant.replacement)}"


# Markdown


def code(text: str) -> str:
    """A text as inline code.

    It is not safe in a table, whose bars count even in code. Nor is it safe at the start of a line,
    where it could open a block.
    """
    line = clipped(text)
    ticks = fence_around(line, shortest=1)
    return f"{ticks} {line} {ticks}" if len(ticks) > 1 or not line.strip() else f"`{line}`"


def block(text: str, language: str = "text") -> str:
    """A text as a fenced block of code."""
    text = printable(text)
    if len(text) > _LONGEST_BLOCK:
        text = f"{text[:_LONGEST_BLOCK]}\n..."
    fence = fence_around(text)
    return f"{fence}{language}\n{text}\n{fence}"


def _code_that_starts_an_item(text: str) -> str:
    """Inline code for the start of a list item, where three backticks could open a block."""
    span = code(text)
    return f"&#8203;{span}" if span.startswith("```") else span


def _bullets(lines: Sequence[str], total: int, rest_is_in: str) -> str:
    more = [f"and {total - len(lines)} more, in {rest_is_in}"] if total > len(lines) else []
    return "\n".join(f"- {line}" for line in (*lines, *more))
