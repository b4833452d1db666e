import json

import pytest

from mutaflow.model import events
from mutaflow.model.events import CanaryOutcome, Fallback, Phase
from mutaflow.pipeline.printing import Printer
from mutaflow.system import console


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
        *(events.RunnerChosen("shop", runner, "tool", "it must") for runner in Fallback),
        *(events.CanariesEnded("shop", outcome) for outcome in CanaryOutcome),
    ],
)
def test_every_phase_runner_and_outcome_has_words(printed, event):
    assert printed(event)["event"].removeprefix("shop: ").strip()


def test_a_users_braces_are_no_template(printed):
    line = printed(events.RunnerChosen("shop", Fallback.OWN_COMMAND, "run {all}", "{why}"))
    assert line["event"].endswith("tested with `run {all}`, because {why}")


@pytest.mark.parametrize(
    ("event", "level"),
    [
        (events.Warned("stand-in-token"), "warning"),
        (events.FlakyTestFound("shop", "logs in with stand-in-token"), "warning"),
        (events.RedFlagRaised("stand-in-token", "shop"), "critical"),
        (events.NewTestRejected("it", "a.js", "fails", "stand-in-token"), "info"),
    ],
)
def test_an_event_has_its_level_and_no_secret(printed, monkeypatch, event, level):
    monkeypatch.setenv("SYSTEM_ACCESSTOKEN", "stand-in-token")
    line = printed(event)
    assert line["level"] == level
    assert "[SYSTEM_ACCESSTOKEN]" in line["event"] and "stand-in-token" not in line["event"]
