"""The Claude Code CLI as a plain model: no tools, no settings, and an empty folder to run in."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from mutaflow.llm.protocol import Answer, Question
from mutaflow.llm.providers import transport
from mutaflow.llm.settings import CACHE_WRITE_FACTOR, Settings
from mutaflow.model.errors import UsageError
from mutaflow.system import credentials, secrets, windows

# `--allowedTools` would restrict nothing, and `--bare` would rule out a token.
_ISOLATION = (
    *("--tools", ""),
    *("--strict-mcp-config", "--setting-sources=", "--no-session-persistence"),
)
_FRAMING_TOKENS = 4000
_TURNS = 3
"""How many turns' worth one call can cost.

The CLI checks its cap only between turns. So it may spend the cap, which is one turn's worth, and
then take one more turn, which reads the earlier ones as well.
"""
_REJECTED = (401, 402, 403, 404)
_FAILURES = {"refusal": transport.REFUSED, "max_tokens": transport.TRUNCATED}


class _Result(Struct):
    subtype: str
    is_error: bool = False
    result: str | None = None
    stop_reason: str | None = None
    structured_output: dict[str, object] | None = None
    total_cost_usd: transport.Amount | None = None
    api_error_status: int | None = None
    errors: list[object] | None = None


class ClaudeCliProvider:
    def __init__(self, settings: Settings, root: Path) -> None:
        self._settings = settings
        self._root = root
        self._prices = settings.known_prices()

    def worst_case_usd(self, question: Question) -> float:
        return _TURNS * self._turn_usd(question)

    def require_ready(self) -> None:
        if not credentials.held(credentials.CLAUDE_KEYS):
            remedy = "Set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN, in the environment."
            raise UsageError("the provider claude-cli has no key", remedy)
        self._program()

    def ask(self, question: Question) -> Answer:
        settings, worst = self._settings, self.worst_case_usd(question)
        env = dict(credentials.held(credentials.CLAUDE_KEYS))
        env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(question.max_tokens)
        if settings.base_url:
            env["ANTHROPIC_BASE_URL"] = settings.base_url
        with TemporaryDirectory(prefix="mutaflow-", ignore_cleanup_errors=True) as scratch:
            # The CLI would run the hooks and MCP servers of the folder that it starts in.
            empty, argv = Path(scratch, "empty"), self._argv(question, Path(scratch))
            empty.mkdir()
            ended = transport.run_program(argv, empty, env, question.prompt, settings.timeout)
        if ended is None:
            return transport.timed_out(settings.timeout, worst)
        if result := _result_in(ended.output):
            return _answer_of(result, worst)
        if ended.code:
            return transport.crashed(ended, worst)
        return transport.unreadable(ended.output, worst)

    def _turn_usd(self, question: Question) -> float:
        """The most that one turn can cost. The CLI writes its input to the prompt cache."""
        output_usd = self._prices.of(0, question.max_tokens)
        input_usd = self._prices.worst_case(question, _FRAMING_TOKENS) - output_usd
        return output_usd + CACHE_WRITE_FACTOR * input_usd

    def _program(self) -> list[str]:
        name, *arguments = self._settings.command or ["claude"]
        return [transport.find_program(name, self._root), *arguments]

    def _argv(self, question: Question, scratch: Path) -> list[str]:
        program, cap = self._program(), self._turn_usd(question)
        system = "--system-prompt", question.system
        if windows.is_a_batch_file(program[0]):  # npm installs one, and its arguments end at a line break
            (scratch / "system.txt").write_bytes(question.system.encode(errors="replace"))
            system = "--system-prompt-file", str(scratch / "system.txt")
        return [
            *program,
            *("-p", "--output-format", "json", *_ISOLATION),
            *("--model", self._settings.model),
            *system,
            *("--json-schema", json.dumps(question.schema)),
            *(("--max-budget-usd", f"{cap:.6f}") if cap else ()),
        ]


def _result_in(output: str) -> _Result | None:
    """The result. For a user who has `verbose` on, the CLI prints a list of events that holds it."""
    events = transport.decoded(output, list[dict[str, object]]) or ()
    results = [json.dumps(event) for event in events if event.get("type") == "result"]
    return transport.decoded(results[-1] if results else output, _Result)


def _answer_of(result: _Result, worst: float) -> Answer:
    cost = worst if result.total_cost_usd is None else result.total_cost_usd
    status = result.api_error_status
    errors = " ".join(map(str, [result.subtype, *(result.errors or ())]))
    said = secrets.masked(result.result or errors)
    if status in _REJECTED:
        raise UsageError(
            f"the provider claude-cli got HTTP {status}: {said[:400]}",
            "Check the key, and `model`.",
        )
    if status:
        retry_after = 0 if status in transport.RETRIED_STATUSES else None
        return transport.outage(f"the provider claude-cli got HTTP {status}: {said}", cost, retry_after)
    if failure := _FAILURES.get(result.stop_reason or ""):
        return Answer(None, cost, failure)
    if result.is_error or result.subtype != "success":
        return transport.outage(f"the provider claude-cli failed: {said}", cost)
    # Before 2.1.205, a schema that the CLI did not take gave plain text in silence.
    if result.structured_output is None:
        return Answer(None, cost, transport.NOT_JSON)
    return Answer(result.structured_output, cost)
