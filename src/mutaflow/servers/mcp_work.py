"""Carries out one call of an MCP tool. A running watch does that, if there is one."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mutaflow.model import events
from mutaflow.pipeline import boundary
from mutaflow.reports.brief import Json
from mutaflow.servers import forwarding, mcp_tools
from mutaflow.servers.agent_answers import Answers
from mutaflow.system.printable import one_line, printable
from mutaflow.system.tree import EditedDuringRun

_MOST_TRIES = 3
_MOST_NOTES = 5
_LONGEST_ERROR = 3000


@dataclass(frozen=True)
class Question:
    start: str
    """Where to look for pipeline.yaml."""
    tool: str
    arguments: dict[str, Any]


def answer(question: Question, report: Callable[[str], None]) -> Json:
    """`report` gets a few words whenever the work has come further."""
    answers: list[Json] = [{"error": "`mutaflow watch` gave no answer"}]

    def take(value: str | Json) -> None:
        if isinstance(value, str):
            report(value)
        else:
            answers.append(value)

    forwarding.delegate(Path(question.start), _work, question, take)
    return answers[-1]


def of_an_error(error: BaseException) -> Json:
    return {"error": printable(str(boundary.explained(error, None)))[:_LONGEST_ERROR]}


def _work(question: Question, send: forwarding.Send) -> None:
    """An edit during the work starts it again, as the client wants an answer on the files as they are."""
    call = mcp_tools.parse(mcp_tools.TOOLS[question.tool], question.arguments)
    assert not isinstance(call, mcp_tools.Poll)
    for tries_left in reversed(range(_MOST_TRIES)):
        follower = _Follower(send)
        try:
            answers = Answers.at(Path(question.start), follower)
            os.chdir(answers.pipeline.root)  # where the paths of a call start
            return send(call.answer(answers) | ({"notes": follower.notes} if follower.notes else {}))
        except Exception as error:
            if not (tries_left and isinstance(error, EditedDuringRun)):
                return send(of_an_error(error))
    return None


@dataclass
class _Follower:
    """A listener that puts the progress into words, and collects the first warnings."""

    report: Callable[[str], None]
    notes: list[str] = field(default_factory=list)
    _doing: str = ""
    _done: int = 0
    _total: int | None = None

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.PhaseBegan() | events.ProgressBegan():
                self._doing = f"{event.target}: {event.phase.name.lower().replace('_', ' ')}".removeprefix(": ")
                self._done, self._total = 0, event.total if isinstance(event, events.ProgressBegan) else None
            case events.ProgressMade():
                self._done += 1
            case events.WaitingForLock():
                self._doing, self._total = f"waiting for {event.holder or 'another run'}", None
            case events.Warned():
                self.notes = list(dict.fromkeys([*self.notes, one_line(event.what)]))[:_MOST_NOTES]
                return
            case _:
                return
        self.report(one_line(f"{self._doing}, {self._done} of {self._total}" if self._total else self._doing))
