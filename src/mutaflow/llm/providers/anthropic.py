"""Anthropic's Messages API, through its SDK."""

from functools import cached_property, partial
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
        """The input, in plain tokens. A gateway may cache, and that is counted at its dearest."""
        written = self.cache_creation_input_tokens or 0
        read = self.cache_read_input_tokens or 0
        return self.input_tokens + CACHE_WRITE_FACTOR * written + read


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class AnthropicProvider:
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
        send = partial(self._send, client, question)
        body = transport.exchange("anthropic", send, self._settings.timeout, worst)
        if isinstance(body, Answer):
            return body
        if (message := transport.decoded(body, _Message)) is None:
            return transport.unreadable(body, worst)
        usage, reason = message.usage, message.stop_reason
        cost = self._prices.of(usage.billed_input, usage.output_tokens) if usage else worst
        if reason != "end_turn":
            failure = _FAILURES.get(reason or "", f"the model stopped early: {reason}")
            return Answer(None, cost, failure)
        text = "".join(block.text for block in message.content if block.type == "text")
        return transport.answer_in(text, cost)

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

        schema = transform_schema(dict(question.schema))
        # It sends no temperature, which newer models reject.
        return client.messages.with_raw_response.create(
            model=self._settings.model,
            max_tokens=question.max_tokens,
            system=question.system,
            messages=[{"role": "user", "content": question.prompt}],
            output_config={"format": {"type": "json_schema", "schema": schema}},
            timeout=self._settings.timeout,
        ).http_response.text
