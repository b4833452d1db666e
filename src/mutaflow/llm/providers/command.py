"""Any program: one JSON question on its standard input, one JSON reply on its standard output."""

import json
from dataclasses import asdict
from pathlib import Path

from msgspec import Struct

from mutaflow.llm.protocol import Answer, Question
from mutaflow.llm.providers import transport
from mutaflow.llm.settings import Settings
from mutaflow.system import credentials

VERSION = 1


class _Usage(Struct):
    input_tokens: transport.Amount
    output_tokens: transport.Amount


class _Reply(Struct):
    answer: dict[str, object] | None = None
    error: str | None = None
    retry_after: transport.Amount | None = None
    usage: _Usage | None = None
    cost_usd: transport.Amount | None = None


class Provider:
    def __init__(self, settings: Settings, root: Path) -> None:
        self._settings = settings
        self._root = root
        self._prices = settings.known_prices()

    def worst_case_usd(self, question: Question) -> float:
        return self._prices.worst_case(question)

    def require_ready(self) -> None:
        transport.located(self._settings.command[0], self._root)

    def ask(self, question: Question) -> Answer:
        settings, worst = self._settings, self.worst_case_usd(question)
        request = json.dumps({"version": VERSION, "model": settings.model, **asdict(question)})
        keys = credentials.held(credentials.PROVIDER_KEYS)
        ended = transport.finished(settings.command, self._root, keys, f"{request}\n", settings.timeout)
        if ended is None:
            return transport.timed_out(settings.timeout, worst)
        if ended.code:
            return transport.outage(transport.last_words(ended), worst)
        reply = transport.decoded(ended.output.removeprefix("\ufeff"), _Reply)
        if reply is None or (reply.answer is None and not reply.error):
            return transport.unreadable(ended.output, worst)
        cost = self._cost_of(reply, worst)
        if reply.error:
            return Answer(None, cost, reply.error, reached=reply.retry_after is None, retry_after=reply.retry_after)
        return Answer(reply.answer, cost)

    def _cost_of(self, reply: _Reply, worst: float) -> float:
        if reply.cost_usd is not None:
            return reply.cost_usd
        return self._prices.of(reply.usage.input_tokens, reply.usage.output_tokens) if reply.usage else worst
