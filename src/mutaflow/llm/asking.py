"""The one way to ask a model: within the budget, with retries, and with the answer checked. Safe for threads."""

import json
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from mutaflow.llm.budget import Budget, Spending
from mutaflow.llm.protocol import Answer, Provider, Question
from mutaflow.llm.settings import Settings
from mutaflow.model.errors import MutaflowError
from mutaflow.system import credentials, processes, secrets

BACKOFF_SECONDS = (0.5, 2.0)
"""The least wait before each retry."""
_LONGEST_WAIT = 60
_MOST_OUTAGES = 3


def asker_for(settings: Settings, root: Path) -> "Asker":
    """Needs no credentials and imports no SDK. `root` is the folder of pipeline.yaml. An unknown price is refused."""
    module = import_module(f"mutaflow.llm.providers.{settings.provider.replace('-', '_')}")
    return Asker(module.Provider(settings, root), settings)


class Asker:
    def __init__(self, provider: Provider, settings: Settings) -> None:
        self._settings = settings
        self._provider = provider
        self._budget = Budget(settings)
        self._outages = 0
        self._counting = threading.Lock()

    @property
    def spending(self) -> Spending:
        return self._budget.spending

    @property
    def is_down(self) -> bool:
        """Whether nothing more is asked because the service keeps failing."""
        return self._outages >= _MOST_OUTAGES

    def most_usd(self, questions: Iterable[Question]) -> float:
        """The most that asking all of these can cost, retries included: for a dry run."""
        calls = [self._provider.worst_case_usd(each) for each in questions] * (1 + len(BACKOFF_SECONDS))
        return min(sum(sorted(calls, reverse=True)[: self._settings.max_calls]), self._settings.max_cost_usd)

    def require_ready(self) -> None:
        """Raises UsageError for missing credentials, SDK or executable. Makes no call."""
        self._provider.require_ready()

    def ask(self, question: Question) -> Answer | None:
        """None if it was not sent, and `spending.stopped` says why. At most `parallel` callers are served at once."""
        self.require_ready()
        question = replace(question, prompt=secrets.masked(question.prompt))
        answer = self._call(question)
        if answer is None:
            return None
        for backoff in BACKOFF_SECONDS:
            if answer.retry_after is None or answer.retry_after > _LONGEST_WAIT:
                break
            _wait(max(answer.retry_after, backoff))
            if (again := self._call(question)) is None:
                break
            answer = replace(again, cost_usd=answer.cost_usd + again.cost_usd)
        answer = checked(answer, question)
        self._note_outage(answer)
        return answer

    def _call(self, question: Question) -> Answer | None:
        processes.raise_if_interrupted()
        reserved = self._budget.reserve(self._provider.worst_case_usd(question))
        if reserved is None:
            return None
        cost = reserved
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

    def _note_outage(self, answer: Answer) -> None:
        with self._counting:
            self._outages = 0 if answer.reached and not self.is_down else self._outages + 1
            if self.is_down:
                self._budget.stop(f"the provider failed {_MOST_OUTAGES} times in a row ({answer.failure})")


def _wait(seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        processes.raise_if_interrupted()
        time.sleep(min(left, 0.1))


# What every answer passes before a feature sees it: it fits its schema, and holds no key.


_FAILURE_LENGTH = 400


def checked(answer: Answer, question: Question) -> Answer:
    failure = answer.failure
    if answer.value is not None:
        value = _respelled(answer.value, question.schema)
        if not (failure := _fault_of(value, question)):
            return replace(answer, value=value)
    return replace(answer, value=None, failure=" ".join(secrets.masked(failure).split())[:_FAILURE_LENGTH])


def _respelled(value: Any, schema: Any) -> Any:
    """Structured output does not keep the case of an enum's values."""
    if not isinstance(schema, Mapping):
        return value
    if isinstance(value, dict):
        return {key: _respelled(each, schema.get("properties", {}).get(key)) for key, each in value.items()}
    if isinstance(value, list):
        return [_respelled(each, schema.get("items")) for each in value]
    if isinstance(value, str) and value not in (allowed := schema.get("enum", ())):
        return next((each for each in allowed if str(each).lower() == value.lower()), value)
    return value


def _fault_of(value: object, question: Question) -> str:
    from jsonschema import Draft202012Validator

    text = json.dumps(value, ensure_ascii=False)
    if credentials.occur_in(text):
        return "the answer holds a key"
    error = next(Draft202012Validator(question.schema).iter_errors(value), None)
    return f"the answer does not fit the schema at {error.json_path}: {error.message}" if error else ""
