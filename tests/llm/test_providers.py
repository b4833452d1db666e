"""What each provider sends, and what only it must cope with."""

import json
import sys
import time
from email.utils import formatdate

import pytest
from llm.services import COST, KEY, QUESTION, SCHEMA, Step, claude_reply

from mutaflow.llm import asking
from mutaflow.model.errors import UsageError


def only(*names):
    return pytest.mark.parametrize("far", names, indirect=True)


def call_of(far, **given):
    assert far.asker(**given).ask(QUESTION).value
    [call] = far.service.calls
    return call


@only("anthropic")
def test_anthropic_gets_the_schema_as_output_config_and_no_temperature(far):
    call = call_of(far)
    assert (call["path"], call["headers"]["x-api-key"]) == ("/v1/messages", KEY)
    assert call["request"] == {
        "model": "small",
        "max_tokens": 50,
        "system": QUESTION.system,
        "messages": [{"role": "user", "content": QUESTION.prompt}],
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
    }


@only("openai")
def test_a_free_local_server_needs_no_key_and_may_fence_its_answer(far, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    far.service.play(Step('```json\n{"kind": "Cat"}\n```\n'))
    request = call_of(far, prices={"input": 0, "output": 0})["request"]
    assert request["max_completion_tokens"] == 50
    assert request["response_format"]["json_schema"] == {"name": "answer", "schema": SCHEMA, "strict": True}


@only("claude-cli")
def test_the_cli_runs_with_no_tools_in_an_empty_folder_and_sees_only_its_own_key(far):
    call = call_of(far)
    argv = call["argv"]
    assert argv[argv.index("--tools") + 1] == "" and float(argv[argv.index("--max-budget-usd") + 1]) > 0
    assert {"-p", "--strict-mcp-config", "--setting-sources="} <= set(argv)
    assert (call["input"], call["files"]) == (QUESTION.prompt, [])
    assert [name for name, value in call["env"].items() if value == KEY] == ["ANTHROPIC_API_KEY"]


@only("command")
def test_a_command_gets_one_versioned_line_and_no_ci_token(far, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "made-up-token")
    call = call_of(far, command=["bin/claude", "$HOME"])
    assert json.loads(call["input"]) == {"version": 1, "model": "small", **vars(QUESTION)}
    assert (call["argv"], call["folder"], call["env"]["OPENAI_API_KEY"]) == (["$HOME"], str(far.root), KEY)
    assert "GITHUB_TOKEN" not in call["env"]


@only("command", "claude-cli")
def test_a_program_that_crashes_is_quoted(far):
    far.service.play(Step(status=500, raw="out of memory"))
    assert far.asker().ask(QUESTION).failure.endswith("exited with code 1: out of memory")


@only("anthropic", "openai", "claude-cli")
def test_a_rejected_key_stops_everything(far):
    far.service.play(Step("invalid key", status=401))
    asker = far.asker()
    with pytest.raises(UsageError, match="401"):
        asker.ask(QUESTION)
    assert asker.ask(QUESTION) is None and len(far.service.calls) == 1


@only("anthropic")
def test_each_way_to_ask_for_a_wait_is_obeyed(far, monkeypatch):
    waits = []
    monkeypatch.setattr(asking, "_wait", waits.append)
    asked = [{"retry-after-ms": "1500"}, {"retry-after": formatdate(time.time() + 50, usegmt=True)}]
    declined = [{"retry-after": "3600"}, {"x-should-retry": "false"}]
    steps = [Step(status=429, headers=headers) for headers in (*asked, *declined)]
    far.service.play(*steps[:2], Step(), *steps[2:])
    asker = far.asker()
    assert [bool(asker.ask(QUESTION).value) for _ in range(3)] == [True, False, False]
    assert waits == [1.5, pytest.approx(40, abs=10)]


@only("anthropic", "openai")
def test_a_missing_sdk_names_the_install(far, monkeypatch):
    monkeypatch.setitem(sys.modules, far.name, None)
    with pytest.raises(UsageError, match=rf"mutaflow\[{far.name}\]"):
        far.asker().require_ready()


@only("claude-cli")
def test_the_cli_of_a_user_with_verbose_on_is_understood(far):
    events = [{"type": "system", "subtype": "init"}, claude_reply(Step()), {"type": "rate_limit_event"}]
    far.service.play(Step(raw=json.dumps(events)), Step(raw=json.dumps(events[:1])))
    answer = far.asker().ask(QUESTION)
    assert (answer.value, answer.cost_usd) == ({"kind": "Cat"}, COST)
    assert "not the JSON" in far.asker().ask(QUESTION).failure


@only("claude-cli")
def test_a_batch_file_gets_the_system_prompt_in_a_file(far):
    far.service.path.rename(far.service.path.with_suffix(".cmd"))
    call = call_of(far, command=["claude.cmd"])
    assert ("--system-prompt-file" in call["argv"], QUESTION.system in call["argv"], call["files"]) == (True, False, [])


@only("openai")
def test_another_server_gets_the_older_limit_too_until_it_refuses_that(far):
    far.service.play(Step("Unsupported parameter: 'max_tokens'", status=400), Step())
    asker = far.asker()
    assert asker.ask(QUESTION).value and asker.ask(QUESTION).value
    limits = [
        (call["request"].get("max_tokens"), call["request"]["max_completion_tokens"]) for call in far.service.calls
    ]
    assert limits == [(50, 50), (None, 50), (None, 50)]


@only("anthropic")
@pytest.mark.parametrize(
    ("given", "limit"),
    [({"model": "claude-haiku-4-5"}, 50), ({"model": "claude-opus-5-5"}, 8050), ({"max_output_tokens": 30000}, 30000)],
)
def test_the_output_limit_has_room_for_reasoning_and_the_budget_counts_it(far, given, limit):
    assert call_of(far, **given)["request"]["max_tokens"] == limit
    assert far.asker(**given, max_calls=1).most_usd([QUESTION]) == pytest.approx(limit * 5e-6, abs=0.002)
