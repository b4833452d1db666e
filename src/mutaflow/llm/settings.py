"""The provider's settings, from a stage's `with:`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from urllib.parse import urlsplit

from mutaflow.llm.block import Block, without_nulls
from mutaflow.llm.prices import LISTED, Prices
from mutaflow.model.errors import UsageError

PROVIDERS = ("anthropic", "openai", "claude-cli", "command")
ALIASES = {"haiku": "claude-haiku-4-5-20251001", "sonnet": "claude-sonnet-4-6", "opus": "claude-opus-4-6"}
"""Pinned, because proposals are cached by model and a price belongs to one."""
_DEFAULT_MODELS = {"anthropic": "haiku", "claude-cli": "haiku", "command": "command"}
_DAY = 86400


@dataclass(frozen=True)
class Settings:
    provider: str = "anthropic"
    model: str = ALIASES["haiku"]
    base_url: str | None = None
    command: tuple[str, ...] = ()
    prices: Prices | None = None
    """The user's, else the listed ones. Without any, a cache can be replayed but nothing can be asked."""
    max_cost_usd: float = 5
    max_calls: int | None = None
    parallel: int = 1
    timeout: float = 300
    """Seconds, for one call."""

    def known_prices(self) -> Prices:
        if self.prices is None:
            raise UsageError(
                f'the price of the model "{self.model}" is unknown, so `max_cost_usd` cannot be kept',
                "Add `prices: {input: 1, output: 5}` beside `provider`, with its dollars for a million tokens; "
                "both are 0 for a model that costs nothing.",
            )
        return self.prices


KEYS = tuple(each.name for each in fields(Settings))


def settings_of(given: Mapping[str, object], where: str, others: Collection[str] = ()) -> Settings:
    """`where` starts each error. `others` are the caller's own keys in the same mapping. None stands for a default."""
    block = Block(without_nulls(given), where)
    block.require_known([*KEYS, *others])
    provider = provider_in(given)
    if provider not in PROVIDERS:
        raise UsageError(f'{where}: there is no provider "{provider}"', f"Use one of {', '.join(PROVIDERS)}.")
    model = _model(block, provider)
    return Settings(
        provider=provider,
        model=model,
        base_url=_base_url(block),
        command=_command(block, provider),
        prices=_prices(block) or LISTED.get(model),
        max_cost_usd=block.number("max_cost_usd", Settings.max_cost_usd, 0),
        max_calls=block.whole("max_calls", 0, 0) if "max_calls" in block.given else None,
        parallel=block.whole("parallel", Settings.parallel, 1),
        timeout=min(block.number("timeout", Settings.timeout, 0.1), _DAY),
    )


def provider_in(given: Mapping[str, object]) -> str:
    """The one that these settings are for, whether or not they name it."""
    given = without_nulls(given)
    return str(given.get("provider", "command" if "command" in given else Settings.provider))


def _model(block: Block, provider: str) -> str:
    name = block.given.get("model", _DEFAULT_MODELS.get(provider))
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or name.startswith("-"):
        raise block.wrong("model", "the name of a model", "Write it as the provider spells it.")
    return ALIASES.get(name, name) if provider in ("anthropic", "claude-cli") else name


def _base_url(block: Block) -> str | None:
    url = block.given.get("base_url")
    if url is None or (isinstance(url, str) and _is_plain_address(url)):
        return url
    remedy = "Write it like http://localhost:8000/v1."
    raise block.wrong("base_url", "an http or https address, with no password or query", remedy)


def _command(block: Block, provider: str) -> tuple[str, ...]:
    argv = block.given.get("command")
    if argv is None and provider != "command":
        return ()
    if provider not in ("command", "claude-cli"):
        raise block.wrong("command", f"left out for the provider {provider}", "Or write `provider: command`.")
    if not isinstance(argv, list) or not argv or any(type(each) is not str or "\0" in each for each in argv):
        remedy = "No shell reads it: write it like [python, tools/ask.py], with any number in quotes."
        raise block.wrong("command", "a program and its arguments", remedy)
    return tuple(argv)


def _prices(block: Block) -> Prices | None:
    prices = block.given.get("prices")
    if prices is None:
        return None
    if not isinstance(prices, Mapping) or set(prices) != {"input", "output"}:
        raise block.wrong("prices", "dollars for a million tokens", "Write it like {input: 1, output: 5}.")
    inner = Block(prices, f"{block.where}: prices")
    return Prices(inner.number("input", 0, 0), inner.number("output", 0, 0))


def _is_plain_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    has_secret = "@" in parts.netloc or bool(parts.query)
    return parts.scheme in ("http", "https") and has_host and url.isprintable() and not has_secret
