from typing import get_args

import pytest

from mutaflow.llm.settings import Prices, Settings, settings_of
from mutaflow.model.errors import UsageError


def test_an_alias_is_pinned_and_priced_and_the_users_prices_win():
    assert settings_of({"model": "sonnet"}, "here", Settings).model == "claude-sonnet-4-6"
    assert settings_of({}, "here", Settings).prices == Prices(1, 5)
    assert settings_of({"prices": {"input": 2, "output": 0}}, "here", Settings).prices == Prices(2, 0)


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"provider": "other"}, '"llm.provider" cannot be "other"'),
        ({"provider": "openai"}, '"llm.model" must be'),
        ({"provider": "command"}, '"llm.command" must be'),
        ({"command": "ask --secret"}, "No shell reads it"),
        ({"max_cost": 1}, 'Did you mean "max_cost_usd"'),
        ({"max_cost_usd": float("nan")}, '"llm.max_cost_usd" must be'),
        ({"max_cost_usd": -1}, '"llm.max_cost_usd" must be'),
        ({"max_cost_usd": float("inf")}, '"llm.max_cost_usd" must be'),
        ({"max_calls": "secret"}, '"llm.max_calls" must be a whole number of at least 0'),
        ({"prices": "secret"}, "Write it like {input: 1, output: 5}"),
        ({"provider": "anthropic", "command": ["secret"]}, "left out for the provider anthropic"),
        ({"parallel": 0}, '"llm.parallel" must be'),
        ({"prices": {"input": 1}}, '"llm.prices" lacks the key "output"'),
        ({"prices": {"input": -1, "output": 1}}, '"llm.prices.input" must be'),
        ({"api_key": "secret"}, "from the environment only"),
        ({"base_url": "http://me:secret@127.0.0.1"}, "no password"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not_repeated(given, told):
    with pytest.raises(UsageError, match=told) as refusal:
        settings_of(given, "here", Settings)
    assert str(refusal.value).startswith("here: ") and "secret" not in str(refusal.value)


def test_a_key_with_no_value_stands_for_its_default():
    assert settings_of({"model": None, "timeout": None}, "here", Settings) == settings_of({}, "here", Settings)


def test_every_model_of_the_sdk_has_a_price_unless_it_is_retired():
    from anthropic.types import Model

    named = get_args(get_args(Model)[0])
    unpriced = {name for name in named if not settings_of({"model": name}, "here", Settings).prices}
    assert named and unpriced <= {"claude-mythos-preview", "claude-sonnet-4-5", "claude-sonnet-4-5-20250929"}
