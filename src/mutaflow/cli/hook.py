"""`mutaflow hook`: the gate for a coding agent's stop or post-edit hook, and for pre-commit.

Its exit codes are those of its caller's convention, and not mutaflow's own.
"""

import json
import os
import time
from argparse import ArgumentParser, Namespace

import psutil

from mutaflow.ci.parts.flags import seconds_in
from mutaflow.pipeline import boundary
from mutaflow.servers import hook
from mutaflow.servers.hook import Event, Outcome, Question, Review
from mutaflow.system import console

_FOR_AN_AGENT = {Outcome.PASSED: 0, Outcome.UNCHECKED: 1, Outcome.FOUND: 2}
"""Only 2 blocks an agent. With 1 it shows the text to its user, and goes on."""
_FOR_PRE_COMMIT = {Outcome.PASSED: 0, Outcome.UNCHECKED: 0, Outcome.FOUND: 1}


def configure(parser: ArgumentParser) -> None:
    budget = "give up after this long, such as 90s or 5m, and keep the work so far"
    parser.add_argument("--time-budget", default="60s", metavar="TIME", help=budget)
    since = "check the changes since the merge base with this git ref, and not only the uncommitted ones"
    parser.add_argument("--since", default="", metavar="REF", help=since)
    pre_commit = "read no event, write for a person, and block with exit code 1"
    parser.add_argument("--pre-commit", action="store_true", help=pre_commit)


def main(arguments: Namespace) -> int:
    budget = seconds_in(arguments.time_budget)
    deadline = time.monotonic() + budget - _seconds_to_start(budget)
    found, would_loop = Review(budget), False
    try:
        event = Event() if arguments.pre_commit else hook.read_event(budget / 4)
        question = Question(str(arguments.pipeline), arguments.since, event.tool_input.file_path)
        found = hook.review(question, budget, deadline)
        would_loop = found.outcome is Outcome.FOUND and hook.would_loop(arguments.pipeline, event, found)
    except Exception as error:  # at the boundary it would exit with 2, which blocks an agent
        found = Review(budget, {"error": str(boundary.explained(error, None))}, found.is_stuck)

    code = (_FOR_PRE_COMMIT if arguments.pre_commit else _FOR_AN_AGENT)[found.outcome]
    if would_loop:
        message = f"{found.headline} The agent was told once, and is not held back again."
        console.show_json(json.dumps({"systemMessage": message}))
        code = 0
    console.error(hook.for_a_person(found) if arguments.pre_commit else hook.for_an_agent(found))
    if found.is_stuck:
        os._exit(code)  # Python would wait for its threads. The reaper ends any child.
    return code


def _seconds_to_start(budget: float) -> float:
    """The age of this process, which counts towards the budget. The clock may have been set since."""
    age = time.time() - psutil.Process().create_time()
    return min(max(0.0, age), budget / 4)
