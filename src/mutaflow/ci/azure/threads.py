"""Which threads to open, reword, close and reopen. Their text is ours; their status, only until a person steps in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mutaflow.ci import summary
from mutaflow.ci.azure.pull_request import Thread
from mutaflow.ci.markdown import code
from mutaflow.ci.outcome import one_a_line
from mutaflow.model.text import counted
from mutaflow.reports.findings import Finding, Findings

ACTIVE = "active"
_FAREWELLS = {
    "fixed": "**This mutant no longer survives:** a test kills it, or its code has changed.\n\n---\n\n",
    "closed": "**This mutant is now accepted in the baseline.**\n\n---\n\n",
}
"""By the status that we close a thread with. One of them before its text tells that we, and no person, closed it."""


@dataclass(frozen=True)
class Update:
    thread: Thread
    text: str
    status: str | None


def to_open(threads: Mapping[str, Thread], new: Sequence[Finding], found: Findings, cap: int) -> list[Finding]:
    """`threads` is by survivor. One that a person resolved or deleted still holds its line, and counts to the cap."""
    taken = {each.spot for each in new if each.id in threads}
    room = cap - len(threads.keys() & found.new_ids)
    return [each for each in one_a_line(list(new)) if each.spot not in taken][: max(0, room)]


def updates(threads: Mapping[str, Thread], new: Sequence[Finding], found: Findings) -> list[Update]:
    told, still_new, accepted = {each.id: each for each in new}, set(found.new_ids), set(found.accepted_ids)
    wanted = []
    for survivor, thread in threads.items():
        if not thread.opening:
            continue
        closed_as, body = _without_farewell(thread.opening.content or "")
        if survivor in still_new:
            reopen = closed_as == thread.status and not thread.has_reply
            text = text_of(told[survivor], new) if survivor in told else body
            wanted.append(Update(thread, text, ACTIVE if reopen else None))
        else:
            status = "closed" if survivor in accepted else "fixed"
            is_as_we_left_it = thread.status == (closed_as or ACTIVE) and not thread.has_reply
            close = is_as_we_left_it and thread.status != status
            wanted.append(Update(thread, _FAREWELLS[status] + body, status if close else None))
    return wanted


def text_of(finding: Finding, new: Sequence[Finding]) -> str:
    others = sum(each.spot == finding.spot for each in new) - 1
    return "\n\n".join(
        [
            f"**New survivor**{summary.inside(finding.declaration)}, by {code(finding.mutator)}:",
            summary.survivor(finding),
            *([f"This line has {counted(others, 'more new survivor')}."] if others else []),
            f"Add a test, and try it with `mutaflow check {finding.id}`. If the change makes no difference, "
            f'run `mutaflow accept {finding.id} --reason "..."`.',
        ]
    )


def _without_farewell(text: str) -> tuple[str | None, str]:
    for status, farewell in _FAREWELLS.items():
        if text.startswith(farewell):
            return status, text.removeprefix(farewell)
    return None, text
