"""Any program that reads one JSON question from its input, and writes one JSON reply."""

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


class CommandProvider:
    def __init__(self, settings: Settings, root: Path) -> None:
        self._settings = settings
        self._root = root
        self._prices = settings.known_prices()

    def worst_case_usd(self, question: Question) -> float:
        return self._prices.worst_case(question)

    def require_ready(self) -> None:
        transport.find_program(self._settings.command[0], self._root)

    def ask(self, question: Question) -> Answer:
        settings, worst = self._settings, self.worst_case_usd(question)
        line = json.dumps({"version": VERSION, "model": settings.model, **asdict(question)}) + "\n"
        keys = credentials.held(credentials.PROVIDER_KEYS)
        ended = transport.run_program(settings.command, self._root, keys, line, settings.timeout)
        if ended is None:
            return transport.timed_out(settings.timeout, worst)
        if ended.code:
            return transport.crashed(ended, worst)
        reply = transport.decoded(ended.output.removeprefix("\ufeff"), _Reply)
        if reply is None or (reply.answer is None and not reply.error):
            return transport.unreadable(ended.output, worst)
        cost = self._cost_of(reply, worst)
        if reply.error and reply.retry_after is not None:
            return transport.outage(reply.error, cost, reply.retry_after)
        if reply.error:
            return Answer(None, cost, reply.error)
        return Answer(reply.answer, cost)

    def _cost_of(self, reply: _Reply, worst: float) -> float:
        if reply.cost_usd is not None:
            return reply.cost_usd
        if reply.usage:
            return self._prices.of(reply.usage.input_tokens, reply.usage.output_tokens)
        return worst
