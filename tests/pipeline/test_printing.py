import json

import pytest

from mutaflow.model import events
from mutaflow.model.events import CanaryOutcome, Phase, RunnerChoice, RunnerKind
from mutaflow.pipeline.printing import Printer
from mutaflow.system import console
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


@pytest.fixture
def printed(capsys, monkeypatch):
    """The JSON line of an event."""
    monkeypatch.setenv("MUTAFLOW_LOG", "json")
    console.choose_format(None)

    def line_of(event):
        Printer()(event)
        return json.loads("".join(capsys.readouterr()))

    return line_of


@pytest.mark.parametrize(
    "event",
    [
        *(events.PhaseBegan(phase, "shop") for phase in Phase),
        events.TypeCheckerChosen("shop", "tsc", "it must"),
        *(events.CanariesEnded("shop", outcome) for outcome in CanaryOutcome),
    ],
)
def test_every_phase_and_outcome_has_words(printed, event):
    assert printed(event)["event"].removeprefix("shop: ").strip()


def runner_line(printed, *choices):
    return printed(events.RunnerChosen("shop", choices))["event"]


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        (RunnerChoice(RunnerKind.WARM, "vitest"), "vitest, warm: a test process is reused for many mutants"),
        (
            RunnerChoice(RunnerKind.NEW_PROCESSES, "MSTest", "it must", "VSTest"),
            "MSTest, in a new process under VSTest for each run; the faster warm host is not used, because it must",
        ),
        (
            RunnerChoice(RunnerKind.OWN_COMMAND, "jest", "a test fails:\n  {why}", "run {all}"),
            "your own test command (jest), which is the slowest: "
            "each mutant is written into the source and tested with `run {all}`, because a test fails: {why}",
        ),
    ],
)
def test_one_line_names_the_framework_how_it_runs_and_why_no_faster(printed, choice, words):
    assert runner_line(printed, choice) == f"shop: the runner is {words}"


def test_test_projects_share_the_line_and_are_named_only_if_their_runners_differ(printed):
    warm = [RunnerChoice(RunnerKind.WARM, "NUnit", used_for=name) for name in ("A.Tests", "B.Tests")]
    slow = RunnerChoice(RunnerKind.NEW_PROCESSES, "MSTest", "it must", "VSTest", "C.Tests")
    assert runner_line(printed, *warm).startswith("shop: the runner is NUnit, warm")
    first, second = runner_line(printed, *warm, slow).split(". ")
    assert first.startswith("shop: the runner for A.Tests and B.Tests is NUnit, warm")
    assert second.startswith("The runner for C.Tests is MSTest, in a new process")


def test_later_sessions_repeat_the_runner_only_if_it_is_another(tmp_path):
    heard = []
    run = Run(Tree(tmp_path), 1, heard.append)
    for session_run in (run, run.with_workers(2), run.over(Tree(tmp_path))):
        for kind in (RunnerKind.WARM, RunnerKind.NEW_PROCESSES):
            choice = RunnerChoice(kind, "jest", why=f"of session {id(session_run)}")
            session_run.emit_once(events.RunnerChosen("shop", (choice,)))
    assert [event.choices[0].kind for event in heard] == [RunnerKind.WARM, RunnerKind.NEW_PROCESSES]


@pytest.mark.parametrize(
    ("event", "level"),
    [
        (events.Warned("stand-in-token"), "warning"),
        (events.FlakyTestFound("shop", "logs in with stand-in-token"), "warning"),
        (events.RedFlagRaised("stand-in-token", "shop"), "critical"),
        (events.RunnerChosen("shop", (RunnerChoice(RunnerKind.OWN_COMMAND, "", "stand-in-token"),)), "info"),
        (events.NewTestRejected("it", "a.js", "fails", "stand-in-token"), "info"),
    ],
)
def test_an_event_has_its_level_and_no_secret(printed, monkeypatch, event, level):
    monkeypatch.setenv("SYSTEM_ACCESSTOKEN", "stand-in-token")
    line = printed(event)
    assert line["level"] == level
    assert "[SYSTEM_ACCESSTOKEN]" in line["event"] and "stand-in-token" not in line["event"]
