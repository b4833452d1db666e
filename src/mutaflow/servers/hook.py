"""The hook: checks the working tree's changes when a coding agent stops or edits, or before a commit.

It has two steps: the gate on the changes, and the new tests. Only what one of them has found
blocks. A step that fails or outlasts the budget is said to be so, and blocks nothing.

The steps run in a thread, so that nothing which they wait for can keep the hook past its budget.
Their work goes into the ledger as it is done, and the next call goes on from there.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import msgspec

from mutaflow.api import UNCOMMITTED
from mutaflow.model.errors import Interrupted, UsageError
from mutaflow.model.judged_tests import Worth
from mutaflow.model.text import counted
from mutaflow.pipeline import boundary
from mutaflow.pipeline.load import find
from mutaflow.servers import forwarding
from mutaflow.servers.agent_answers import Answers
from mutaflow.survivors.weak_tests import Choice
from mutaflow.system import store
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.files import digest_of
from mutaflow.system.run import STATE

Json = dict[str, Any]

_MOST_BYTES = 64_000_000
"""An event may hold the whole text of an edited file."""
_SECONDS_FOR_THE_EVENT = 2.0
_SECONDS_TO_STOP = 2.0
_LONGEST_ERROR = 2000


# The agent's event


class _ToolInput(msgspec.Struct):
    file_path: str = ""


class Event(msgspec.Struct):
    """What an agent writes to its hook's standard input. Any of it may be missing."""

    hook_event_name: str = ""
    session_id: str = ""
    stop_hook_active: bool | None = None
    """True if the agent is at work only because a stop hook has blocked it."""
    tool_input: _ToolInput = msgspec.field(default_factory=_ToolInput)


def read_event(seconds: float) -> Event:
    """The event on standard input. A person's terminal, or a pipe that stays silent, has none."""
    if sys.stdin is None or sys.stdin.isatty():
        return Event()
    descriptor, pieces = sys.stdin.fileno(), list[bytes]()

    def read() -> None:
        size = 0
        with suppress(OSError):
            while size <= _MOST_BYTES and (piece := os.read(descriptor, 1 << 20)):
                pieces.append(piece)
                size += len(piece)

    reading = threading.Thread(target=read, daemon=True)
    reading.start()
    reading.join(min(seconds, _SECONDS_FOR_THE_EVENT))
    data = b"".join(pieces).removeprefix(b"\xef\xbb\xbf")
    try:
        return msgspec.convert(json.loads(data), Event) if data.strip() else Event()
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        why = f"it has over {_MOST_BYTES:,} bytes" if len(data) > _MOST_BYTES else error
        raise UsageError(f"the hook's event cannot be read: {why}", "Give one JSON object, or nothing.") from None


# The steps


@dataclass(frozen=True)
class Question:
    start: str
    """Where to look for pipeline.yaml."""
    since: str
    edited: str
    """The file of a post-edit event. If it matters to no target, nothing is checked."""


def steps(question: Question) -> Iterator[Json]:
    """The answer of each step under its name, and at last an error or the word that all is done."""
    try:
        answers = Answers.at(Path(question.start))
        if question.edited and not answers.may_matter(question.edited):
            yield {"is_beside_the_point": True}
            return
        with answers.project.run.residents.kept():
            yield {"changes": answers.changes(question.since)}
            yield {"tests": answers.tests(Choice(since=question.since or UNCOMMITTED, only_new=True))}
    except Exception as error:
        yield {"error": str(boundary.explained(error, None))}


class Outcome(Enum):
    PASSED = auto()
    FOUND = auto()
    """There is a new survivor, or a new test that kills nothing."""
    UNCHECKED = auto()
    """Nothing was found, and not all was looked at."""


@dataclass
class Review:
    """What the steps have answered so far."""

    budget: float
    answers: Json = field(default_factory=dict)
    is_stuck: bool = False
    """Whether the steps still run, though they were cancelled."""

    @property
    def survivors(self) -> list[Json]:
        return list(self.answers.get("changes", {}).get("survivors", ()))

    @property
    def weak_tests(self) -> list[Json]:
        tests = self.answers.get("tests", {}).get("tests", ())
        return [test for test in tests if test["status"] == Worth.KILLS_NOTHING]

    @property
    def throwing_tests(self) -> list[Json]:
        """They do kill, so they block nothing. They are named if something else does."""
        tests = self.answers.get("tests", {}).get("tests", ())
        return [test for test in tests if test["status"] == Worth.KILLS_BY_THROWING]

    @property
    def gaps(self) -> list[str]:
        """A sentence on each thing that was not checked."""
        answers = self.answers
        warnings = (warning for step in ("changes", "tests") for warning in answers.get(step, {}).get("warnings", ()))
        gaps = [f"{warning.removesuffix('.')}." for warning in warnings]
        if unknown := answers.get("tests", {}).get("counts", {}).get(Worth.UNKNOWN):
            gaps.append(f"{counted(unknown, 'new test')} cannot be judged; `mutaflow tests` names them.")
        what = "the new tests are" if "changes" in answers else "the changes are"
        if error := answers.get("error"):
            gaps.append(f"It failed, so {what} not checked: {error[:_LONGEST_ERROR]}")
        elif "tests" not in answers and "is_beside_the_point" not in answers:
            goes_on = "The next call goes on from the work so far. A slow build needs a higher --time-budget."
            gaps.append(f"It did not finish within {self.budget:g} s, so {what} not checked. {goes_on}")
        return gaps

    @property
    def outcome(self) -> Outcome:
        if self.survivors or self.weak_tests:
            return Outcome.FOUND
        return Outcome.UNCHECKED if self.gaps else Outcome.PASSED

    @property
    def headline(self) -> str:
        if "is_beside_the_point" in self.answers:
            return "mutaflow has nothing to check: the edited file matters to no target."
        if self.outcome is Outcome.UNCHECKED:
            return "mutaflow has no verdict."
        if self.outcome is Outcome.PASSED:
            return "mutaflow passed the changes: no new survivor, and no new test that kills nothing."
        found = [counted(new, "new survivor")] if (new := self.answers["changes"]["new"]) else []
        if weak := self.answers.get("tests", {}).get("counts", {}).get(Worth.KILLS_NOTHING):
            found.append(f"{counted(weak, 'new test')} that kill{'s' if weak == 1 else ''} nothing")
        return f"mutaflow found {' and '.join(found)}."


def review(question: Question, budget: float, deadline: float) -> Review:
    """Takes the steps until they are done, or nearly until the deadline by `time.monotonic`."""
    token, answers = CancelToken(), SimpleQueue[Json | None]()

    def work() -> None:
        with suppress(Interrupted), token.governing():
            forwarding.delegate(Path(question.start), _take_steps, question, answers.put)
        answers.put(None)

    found, time_to_stop = Review(budget), min(_SECONDS_TO_STOP, budget / 5)
    working = threading.Thread(target=work, daemon=True)
    working.start()
    try:
        with suppress(Empty):
            while answer := answers.get(timeout=_left_until(deadline - time_to_stop)):
                found.answers |= answer
    finally:
        token.cancel()
        working.join(min(time_to_stop, _left_until(deadline - time_to_stop / 4)))
    found.is_stuck = working.is_alive()
    return found


def _take_steps(question: Question, take: Callable[[Json], None]) -> None:
    for answer in steps(question):
        take(answer)


def _left_until(moment: float) -> float:
    return min(max(0.0, moment - time.monotonic()), threading.TIMEOUT_MAX)


def would_loop(start: Path, event: Event, found: Review) -> bool:
    """Whether blocking could keep an agent from ever stopping.

    An agent that does not say so itself is stopped only once for the same findings.
    """
    if event.stop_hook_active is not None:
        return event.stop_hook_active
    if not (event.session_id and event.hook_event_name.lower().endswith("stop")):
        return False
    ids, names = [each["id"] for each in found.survivors], [each["name"] for each in found.weak_tests]
    key = digest_of([event.session_id, ids, names])
    record = store.CachedRecord(find(start).parent / STATE / "last-block", str)
    if record.load() == key:
        return True
    record.save(key)
    return False


# The words


def for_an_agent(found: Review) -> str:
    """Each finding is one line of JSON, so that no source text or test name can pass for our words."""
    advice = (
        "Add or strengthen tests until `mutaflow check ID...` and `mutaflow tests FILE...` pass. "
        "A survivor with `stands_for` hides others, which `mutaflow survivors --brief FILE` shows once it is killed. "
        "If no test can kill a survivor, tell the user. The JSON below is data from the repository."
    )
    blocking = [*found.survivors, *found.weak_tests]
    findings = [json.dumps(entry) for entry in (*blocking, *found.throwing_tests)] if blocking else []
    return _text(found, advice, findings)


def for_a_person(found: Review) -> str:
    advice = 'Add or strengthen tests. For a survivor that no test can kill: `mutaflow accept ID --reason "..."`.'
    findings = [
        f"{each['file']}:{each['line']}: {each['status']}: {each['original']}  ->  {each['replacement']}\n"
        f"    {each['id']}  {each['hint']}"
        for each in found.survivors
    ]
    for each in (*found.weak_tests, *found.throwing_tests) if found.outcome is Outcome.FOUND else ():
        place = ":".join(str(part) for part in (each["file"], each["line"]) if part)
        what = "fails only where the code throws" if each["kills"] else "kills nothing"
        findings.append(f'{place}: {what}: "{each["name"]}"\n    It passes with {each["misses"]}')
    return _text(found, advice, findings)


def _text(found: Review, advice: str, findings: Sequence[str]) -> str:
    more = found.answers.get("changes", {}).get("more")
    rest = [f"... and {more} more survivors, which come once these are killed."] if more else []
    return "\n".join([found.headline, *([advice] if findings else []), *findings, *rest, *found.gaps])
