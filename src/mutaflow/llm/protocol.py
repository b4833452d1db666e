"""A question for a model, its answer, and `Provider`, which gets the one from the other.

Features never call a provider themselves. `asking.Asker` does, within the budget.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Question:
    """What a model is sent. The provider `command` gets these fields as the keys of its JSON."""

    system: str
    prompt: str
    schema: Mapping[str, object]
    """The answer's JSON schema. Every object in it is closed, and requires all its properties."""
    max_tokens: int


@dataclass(frozen=True)
class Answer:
    """What came of asking a question, whether or not that worked."""

    value: Mapping[str, object] | None
    """The model's JSON, or None if the call gave nothing usable. An Asker checks its schema."""
    cost_usd: float
    """What the call cost. One that failed may have been paid for all the same."""
    failure: str = ""
    """Why there is no value: a refusal, truncation, bad JSON, a server's error."""
    reached: bool = True
    """False if the failure is the service's, and says nothing about the question."""
    retry_after: float | None = None
    """The least number of seconds to wait, if asking again may help."""


class Provider(Protocol):
    """One way to reach a model."""

    def worst_case_usd(self, question: Question) -> float:
        """The most that asking once can cost. It needs no key."""

    def require_ready(self) -> None:
        """Raises UsageError if the key, the SDK or the program is missing. It makes no call."""

    def ask(self, question: Question) -> Answer:
        """Asks once, with no retry.

        It raises UsageError for what no call can get past, such as a rejected key.
        """
