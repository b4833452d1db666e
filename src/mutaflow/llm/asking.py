"""The one way to ask a model: within the budget, with retries, and with the answer checked.

Several threads may use one `Asker` at once.
"""

import json
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mutaflow.llm.budget import Budget, Spending
from mutaflow.llm.protocol import Answer, Provider, Question
from mutaflow.llm.providers.anthropic import AnthropicProvider
from mutaflow.llm.providers.claude_cli import ClaudeCliProvider
from mutaflow.llm.providers.command import CommandProvider
from mutaflow.llm.providers.openai import OpenAiProvider
from mutaflow.llm.settings import ProviderName, Settings
from mutaflow.model.errors import MutaflowError
from mutaflow.system import credentials, processes, secrets

BACKOFF_SECONDS = (0.5, 2.0)
"""The least wait before each retry."""
_LONGEST_WAIT_SECONDS = 60
_MOST_OUTAGES = 3
_LONGEST_FAILURE = 400

_PROVIDERS: Mapping[ProviderName, Callable[[Settings, Path], Provider]] = {
    "anthropic": AnthropicProvider,
    "openai": OpenAiProvider,
    "claude-cli": ClaudeCliProvider,
    "command": CommandProvider,
}


def asker_for(settings: Settings, root: Path) -> "Asker":
    """An asker for the provider that the settings name. `root` is the folder of pipeline.yaml.

    It needs no key and imports no SDK. It raises UsageError if the model's price is unknown.
    """
    return Asker(_PROVIDERS[settings.provider](settings, root), settings)


class Asker:
    """One provider with one budget."""

    def __init__(self, provider: Provider, settings: Settings) -> None:
        self._settings = settings
        self._provider = provider
        self._budget = Budget(settings)
        self._outages_in_a_row = 0
        self._outages_lock = threading.Lock()

    @property
    def spending(self) -> Spending:
        return self._budget.spending

    @property
    def is_down(self) -> bool:
        """Whether nothing more is asked because the service keeps failing."""
        return self._outages_in_a_row >= _MOST_OUTAGES

    def most_usd(self, questions: Iterable[Question]) -> float:
        """The most that asking all of these can cost, retries included. A dry run shows it."""
        attempts = 1 + len(BACKOFF_SECONDS)
        costs = [self._provider.worst_case_usd(self._as_sent(question)) for question in questions] * attempts
        dearest_calls = sorted(costs, reverse=True)[: self._settings.max_calls]
        return min(sum(dearest_calls), self._settings.max_cost_usd)

    def require_ready(self) -> None:
        """Raises UsageError if the key, the SDK or the program is missing. It makes no call."""
        self._provider.require_ready()

    def ask(self, question: Question) -> Answer | None:
        """The checked answer, or None if the question was not sent: `spending.stopped` says why.

        At most `parallel` callers are served at once, and the others wait.
        """
        self.require_ready()
        question = self._as_sent(replace(question, prompt=secrets.masked(question.prompt)))
        answer = self._call(question)
        if answer is None:
            return None
        for backoff in BACKOFF_SECONDS:
            if answer.retry_after is None or answer.retry_after > _LONGEST_WAIT_SECONDS:
                break
            _wait(max(answer.retry_after, backoff))
            if (again := self._call(question)) is None:
                break
            answer = replace(again, cost_usd=answer.cost_usd + again.cost_usd)
        answer = _checked(answer, question)
        self._count_outage(answer)
        return answer

    def _as_sent(self, question: Question) -> Question:
        return replace(question, max_tokens=self._settings.output_limit(question.max_tokens))

    def _call(self, question: Question) -> Answer | None:
        """Sends the question once, if the budget allows it."""
        processes.raise_if_interrupted()
        reserved = self._budget.reserve(self._provider.worst_case_usd(question))
        if reserved is None:
            return None
        cost = reserved  # a call that is interrupted counts in full
        try:
            answer = self._provider.ask(question)
            cost = answer.cost_usd
        except MutaflowError as error:
            cost = 0
            self._budget.stop(error.what)
            raise
        finally:
            self._budget.settle(reserved, cost)
        return answer

    def _count_outage(self, answer: Answer) -> None:
        with self._outages_lock:
            if answer.reached and not self.is_down:
                self._outages_in_a_row = 0
            else:
                self._outages_in_a_row += 1
            if self.is_down:
                reason = f"the provider failed {_MOST_OUTAGES} times in a row ({answer.failure})"
                self._budget.stop(reason)


def _wait(seconds: float) -> None:
    """Sleeps, and wakes often enough to notice an interruption."""
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        processes.raise_if_interrupted()
        time.sleep(min(left, 0.1))


def _checked(answer: Answer, question: Question) -> Answer:
    """An answer as a feature may see it. Its value fits the schema, and nothing in it is a key."""
    failure = answer.failure
    if answer.value is not None:
        value = _with_enums_respelled(answer.value, question.schema)
        failure = _fault_of(value, question)
        if not failure:
            return replace(answer, value=value)
    one_line = " ".join(secrets.masked(failure).split())
    return replace(answer, value=None, failure=one_line[:_LONGEST_FAILURE])


def _with_enums_respelled(value: Any, schema: Any) -> Any:
    """A value with its enums in the schema's case, which structured output does not keep."""
    if not isinstance(schema, Mapping):
        return value
    if isinstance(value, dict):
        properties = schema.get("properties", {})
        return {key: _with_enums_respelled(value[key], properties.get(key)) for key in value}
    if isinstance(value, list):
        return [_with_enums_respelled(item, schema.get("items")) for item in value]
    allowed = schema.get("enum", ())
    if isinstance(value, str) and value not in allowed:
        return next((choice for choice in allowed if str(choice).lower() == value.lower()), value)
    return value


def _fault_of(value: object, question: Question) -> str:
    """Why a value cannot be used. It is empty if it can."""
    from jsonschema import Draft202012Validator

    if credentials.occur_in(json.dumps(value, ensure_ascii=False)):
        return "the answer holds a key"
    error = next(Draft202012Validator(question.schema).iter_errors(value), None)
    if error is not None:
        return f"the answer does not fit the schema at {error.json_path}: {error.message}"
    return ""
