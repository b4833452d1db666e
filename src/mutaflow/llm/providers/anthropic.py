"""Anthropic's Messages API, through its SDK."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from mutaflow.llm.protocol import Answer, Question
from mutaflow.llm.providers import transport
from mutaflow.llm.settings import CACHE_WRITE_FACTOR, Settings
from mutaflow.system import credentials

if TYPE_CHECKING:
    from anthropic import Anthropic

_FAILURES = {
    "refusal": transport.REFUSED,
    "max_tokens": transport.TRUNCATED,
    "model_context_window_exceeded": transport.TRUNCATED,
}


class _Block(Struct):
    type: str
    text: str = ""


class _Usage(Struct):
    input_tokens: transport.Amount
    output_tokens: transport.Amount
    cache_creation_input_tokens: transport.Amount | None = None
    cache_read_input_tokens: transport.Amount | None = None

    @property
    def billed_input(self) -> float:
        """We ask for no caching, but a gateway may. It is counted at its dearest."""
        written, read = self.cache_creation_input_tokens or 0, self.cache_read_input_tokens or 0
        return self.input_tokens + CACHE_WRITE_FACTOR * written + read


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class Provider:
    def __init__(self, settings: Settings, root: Path) -> None:
        self._settings = settings
        self._prices = settings.known_prices()

    def worst_case_usd(self, question: Question) -> float:
        return self._prices.worst_case(question)

    def require_ready(self) -> None:
        transport.require_key("anthropic", credentials.ANTHROPIC_KEYS)
        transport.require_installed("anthropic")

    def ask(self, question: Question) -> Answer:
        worst, client = self.worst_case_usd(question), self._client
        body = transport.exchange("anthropic", lambda: self._send(client, question), self._settings.timeout, worst)
        if isinstance(body, Answer):
            return body
        if (message := transport.decoded(body, _Message)) is None:
            return transport.unreadable(body, worst)
        cost = self._prices.of(message.usage.billed_input, message.usage.output_tokens) if message.usage else worst
        if (reason := message.stop_reason) != "end_turn":
            return Answer(None, cost, _FAILURES.get(reason or "", f"the model stopped early: {reason}"))
        return transport.answer_in("".join(each.text for each in message.content if each.type == "text"), cost)

    @cached_property
    def _client(self) -> "Anthropic":
        from anthropic import Anthropic

        keys = credentials.held(credentials.ANTHROPIC_KEYS)
        return Anthropic(
            api_key=keys.get("ANTHROPIC_API_KEY"),
            auth_token=keys.get("ANTHROPIC_AUTH_TOKEN"),
            base_url=self._settings.base_url,
            timeout=self._settings.timeout,
            max_retries=0,  # each retry must pass the budget
        )

    def _send(self, client: "Anthropic", question: Question) -> str:
        from anthropic import transform_schema

        # No temperature: newer models reject it.
        return client.messages.with_raw_response.create(
            model=self._settings.model,
            max_tokens=question.max_tokens,
            system=question.system,
            messages=[{"role": "user", "content": question.prompt}],
            output_config={"format": {"type": "json_schema", "schema": transform_schema(dict(question.schema))}},
            timeout=self._settings.timeout,
        ).http_response.text
