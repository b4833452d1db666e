"""Any server with OpenAI's chat completions, local ones included, through OpenAI's SDK."""

import re
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from mutaflow.llm.protocol import Answer, Question
from mutaflow.llm.providers import transport
from mutaflow.llm.settings import Prices, Settings
from mutaflow.system import credentials

if TYPE_CHECKING:
    from openai import OpenAI

_KEY = "OPENAI_API_KEY"
_OPENAI = "api.openai.com"
_REFUSAL_OF_MAX_TOKENS = re.compile(r"HTTP 4(00|22):.*\bmax_tokens\b")
_FAILURES = {"length": transport.TRUNCATED, "content_filter": transport.REFUSED}


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: transport.Amount
    completion_tokens: transport.Amount


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class OpenAiProvider:
    def __init__(self, settings: Settings, root: Path) -> None:
        self._settings = settings
        self._prices = settings.known_prices()
        self._refuses_max_tokens = False

    def worst_case_usd(self, question: Question) -> float:
        return self._prices.worst_case(question)

    def require_ready(self) -> None:
        is_free_local_server = self._settings.base_url and self._prices == Prices(0, 0)
        if not is_free_local_server or credentials.held([_KEY]):
            transport.require_key("openai", [_KEY])
        transport.require_installed("openai")

    def ask(self, question: Question) -> Answer:
        worst, client = self.worst_case_usd(question), self._client
        # Ollama heeds only the older `max_tokens`. OpenAI's reasoning models refuse it, also behind a gateway.
        sends_both = client.base_url.host != _OPENAI and not self._refuses_max_tokens
        send = partial(self._send, client, question, sends_both)
        body = transport.exchange("openai", send, self._settings.timeout, worst)
        if isinstance(body, Answer):
            if sends_both and _REFUSAL_OF_MAX_TOKENS.search(body.failure):
                self._refuses_max_tokens = True
                return replace(body, retry_after=0)
            return body
        if (completion := transport.decoded(body, _Completion)) is None:
            return transport.unreadable(body, worst)
        usage, choice = completion.usage, completion.choices[0]
        cost = self._prices.of(usage.prompt_tokens, usage.completion_tokens) if usage else worst
        if choice.message.refusal:
            return Answer(None, cost, f"{transport.REFUSED}: {choice.message.refusal}")
        if failure := _FAILURES.get(choice.finish_reason or ""):
            return Answer(None, cost, failure)
        return transport.answer_in(choice.message.content or "", cost)

    @cached_property
    def _client(self) -> "OpenAI":
        from openai import OpenAI

        return OpenAI(
            api_key=credentials.held([_KEY]).get(_KEY, "none"),
            base_url=self._settings.base_url,
            timeout=self._settings.timeout,
            max_retries=0,  # each retry must pass the budget
        )

    def _send(self, client: "OpenAI", question: Question, sends_both: bool) -> str:
        return client.chat.completions.with_raw_response.create(
            model=self._settings.model,
            max_completion_tokens=question.max_tokens,
            extra_body={"max_tokens": question.max_tokens} if sends_both else None,
            messages=[
                {"role": "system", "content": question.system},
                {"role": "user", "content": question.prompt},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": dict(question.schema), "strict": True},
            },
        ).http_response.text
