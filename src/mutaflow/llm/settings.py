"""The `llm:` block of a stage's `with:`: the provider, the model, its prices and the limits."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal, TypeVar, get_args
from urllib.parse import urlsplit

from msgspec import Meta, structs

from mutaflow.llm.protocol import Question
from mutaflow.model.errors import UsageError
from mutaflow.model.validation import Keys, Node, convert, described

CACHE_WRITE_FACTOR = 2
"""The most that a token written to a prompt cache costs, as a multiple of a plain one."""
_FRAMING_TOKENS = 1000
"""The tokens that a service adds to a question: roles, and its instructions about the schema."""


class Prices(Keys, frozen=True):
    """Dollars for a million tokens."""

    input: Annotated[float, Meta(ge=0)]
    output: Annotated[float, Meta(ge=0)]

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6

    def worst_case(self, question: Question, framing: int = _FRAMING_TOKENS) -> float:
        """The most that a question can cost. It counts bytes, as no token is shorter than one."""
        text = question.system + question.prompt + json.dumps(question.schema)
        return self.of(len(text.encode(errors="replace")) + framing, question.max_tokens)


_LISTED_PRICES = {
    "claude-haiku-4-5": Prices(1, 5),
    "claude-haiku-4-5-20251001": Prices(1, 5),
    "claude-haiku-5-5": Prices(0.5, 2.5),  # that of a long prompt, so that the budget holds
    "claude-sonnet-4-6": Prices(3, 15),
    "claude-sonnet-5": Prices(2, 10),
    "claude-sonnet-5-5": Prices(2, 10),
    "claude-opus-4-5": Prices(5, 25),
    "claude-opus-4-5-20251101": Prices(5, 25),
    "claude-opus-4-6": Prices(5, 25),
    "claude-opus-4-7": Prices(5, 25),
    "claude-opus-4-8": Prices(5, 25),
    "claude-opus-5": Prices(5, 25),
    "claude-opus-5-5": Prices(4, 20),
    "claude-fable-5": Prices(10, 50),
    "claude-fable-5-1": Prices(10, 50),
    "claude-mythos-5": Prices(10, 50),
    "claude-mythos-5-1": Prices(10, 50),
}
_REASONS_UNASKED = re.compile(r"claude-[a-z]+-[5-9]\b")
_ROOM_TO_REASON = 8000
"""The tokens that such a model gets on top of its answer's, since its reasoning counts towards the limit."""


ProviderName = Literal["anthropic", "openai", "claude-cli", "command"]
PROVIDERS: tuple[str, ...] = get_args(ProviderName)
ALIASES = {
    "haiku": "claude-haiku-4-5-20251001",
    "sonnet": "claude-sonnet-4-6",
    "opus": "claude-opus-4-6",
}
"""The model for each short name. It is pinned, because stored answers belong to one model."""
_DEFAULT_MODELS = {"anthropic": "haiku", "claude-cli": "haiku", "command": "command"}
_LONGEST_TIMEOUT = 86400

_A_MODEL = ("the name of a model", "Write it as the provider spells it.")
_AN_ADDRESS = (
    "an http or https address, with no password or query",
    "Write it like http://localhost:8000/v1.",
)
_A_COMMAND = (
    "a program and its arguments",
    "No shell reads it: write it like [python, tools/ask.py], with any number in quotes.",
)


class Settings(Keys, frozen=True):
    """Which model is asked, through which provider, and within which limits."""

    provider: Annotated[
        ProviderName,
        described("It is `command` by default if that key is given."),
    ] = "anthropic"
    model: Annotated[
        str,
        described("As the provider spells it. `openai` has no default."),
    ] = ALIASES["haiku"]
    base_url: Annotated[str, described("Where the provider is. Your key is sent there.")] | None = None
    command: Annotated[
        tuple[str, ...],
        described(
            "A program that answers, and its arguments.",
            wanted=_A_COMMAND[0],
            remedy=_A_COMMAND[1],
        ),
    ] = ()
    prices: Annotated[Prices, described(remedy="Write it like {input: 1, output: 5}.")] | None = None
    """The user's prices, or else the listed ones. Without any, only stored answers can be used."""
    max_cost_usd: Annotated[
        float,
        Meta(ge=0),
        described("The most that one command may spend."),
    ] = 5
    max_calls: Annotated[int, Meta(ge=0), described("The most calls, with retries.")] | None = None
    max_output_tokens: Annotated[int, Meta(ge=1), described("The longest answer, with its reasoning.")] | None = None
    parallel: Annotated[int, Meta(ge=1), described("Calls at once.")] = 1
    timeout: Annotated[float, Meta(ge=0.1), described("Seconds for one call.")] = 300

    def output_limit(self, for_the_answer: int) -> int:
        """The most tokens that the model may write, for a question whose answer needs so many."""
        to_reason = _ROOM_TO_REASON if _REASONS_UNASKED.search(self.model) else 0
        return self.max_output_tokens or for_the_answer + to_reason

    def known_prices(self) -> Prices:
        if self.prices is None:
            raise UsageError(
                f'the price of the model "{self.model}" is unknown, so `max_cost_usd` cannot be kept',
                "Add `prices: {input: 1, output: 5}` beside `provider`, "
                "with its dollars for a million tokens; both are 0 for a model that costs nothing.",
            )
        return self.prices


KEYS = Settings.__struct_fields__
S = TypeVar("S", bound=Settings)


def settings_of(given: object, where: str, kind: type[S]) -> S:
    """Checks an `llm:` block, and fills in what depends on the provider.

    `kind` is `Settings`, or a subclass with a stage's further keys. `where` starts an error, unless
    the block is one of pipeline.yaml. No error repeats a value: it may be a key in the wrong place.
    """
    block = Node.of(given, where, "llm")
    if isinstance(block.value, dict):
        with_values = {key: node for key, node in block.value.items() if node.value is not None}
        block = replace(block, value=with_values)
        _refuse_api_keys(block)
    settings = convert(block, kind, quote=False)

    keys = block.mapping()
    provider = "command" if "command" in keys and "provider" not in keys else settings.provider
    name = settings.model if "model" in keys else _DEFAULT_MODELS.get(provider, "")
    model = _model(block, name, provider)
    if settings.base_url is not None and not _is_plain_address(settings.base_url):
        raise keys["base_url"].mismatch(*_AN_ADDRESS, quote=False)
    _check_command(block, settings.command, provider)
    return structs.replace(
        settings,
        provider=provider,
        model=model,
        prices=settings.prices or _LISTED_PRICES.get(model),
        timeout=min(settings.timeout, _LONGEST_TIMEOUT),
    )


def provider_in(given: Mapping[str, object]) -> str:
    """The provider that an unchecked block is for, whether or not it names one."""
    given = without_nulls(given)
    return str(given.get("provider", "command" if "command" in given else Settings().provider))


def without_nulls(given: Mapping[str, object]) -> dict[str, object]:
    """The keys that have a value. One with none stands for its default."""
    return {key: value for key, value in given.items() if value is not None}


def _refuse_api_keys(block: Node) -> None:
    for key, node in block.mapping().items():
        if key.lower().endswith(("key", "token")):
            remedy = "Keys are read from the environment only: take this one out of the file."
            raise node.error(f'{block.label} has the unknown key "{key}"', remedy)


def _model(block: Node, name: str, provider: str) -> str:
    if not name.strip() or not name.isprintable() or name.startswith("-"):
        raise _wrong(block, "model", *_A_MODEL)
    return ALIASES.get(name, name) if provider in ("anthropic", "claude-cli") else name


def _check_command(block: Node, argv: tuple[str, ...], provider: str) -> None:
    if "command" not in block.mapping() and provider != "command":
        return
    if provider not in ("command", "claude-cli"):
        wanted = f"left out for the provider {provider}"
        raise _wrong(block, "command", wanted, "Or write `provider: command`.")
    if not argv or any("\0" in argument for argument in argv):
        raise _wrong(block, "command", *_A_COMMAND)


def _wrong(block: Node, key: str, wanted: str, remedy: str) -> UsageError:
    """The error about a key that may be absent."""
    node = replace(block.nearest([key]), path=f"{block.path}.{key}")
    return node.mismatch(wanted, remedy, quote=False)


def _is_plain_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    has_secret = "@" in parts.netloc or bool(parts.query)
    return parts.scheme in ("http", "https") and has_host and url.isprintable() and not has_secret
