"""Which calls only write a log. `init` ignores their mutants, and `improve` suggests that."""

import re
from collections.abc import Iterable, Sequence

from mutaflow.model.config import Explained

_LOGGERS = frozenset({"log", "logger", "logging", "console", "debug", "trace"})
_LEVELS = (
    *("trace", "verbose", "debug", "info", "information"),
    *("warn", "warning", "error", "fatal", "critical"),
)
_METHODS = frozenset({*_LEVELS, "log", "write", "writeline"})
_CALL = re.compile(rf"(?<![\w$])(_?log(?:ger)?|\w+logger)\??\.({'|'.join(_LEVELS)}|log)\(")
_NAMES_OF_A_LOGGER = frozenset({"log", "logs", "logger", "logging"})


def is_logging(callee: Sequence[str]) -> bool:
    """Whether a call's dotted name, given in its parts, is that of a logging call."""
    if len(callee) < 2:
        return False
    *_, receiver, method = callee
    return receiver.strip("_#").lower() in _LOGGERS and method.lower() in _METHODS


def calls_of_loggers(sources: Iterable[bytes]) -> list[str]:
    """The calls of a logger's levels in this code, with the usual other levels of each logger.

    A call is named exactly, since `log.push` and `auditLogger.record` may do the product's work.
    Both engines match names in any case.
    """
    texts = (source.decode("latin-1").lower() for source in sources)
    found = {call for text in texts if "log" in text for call in _CALL.findall(text)}
    spells_them_out = any(method in ("information", "warning") for _, method in found)
    usual = ("debug", "error", *(("information", "warning") if spells_them_out else ("info", "warn")))
    calls = {(_ending(logger), method) for logger, own in found for method in (own, *usual)}
    return sorted(".".join(call) for call in calls)


def to_ignore(product: str, calls: Iterable[str]) -> tuple[str, ...]:
    """The entries of `ignore_calls`. A product that is itself a logger gets none."""
    if not _NAMES_OF_A_LOGGER.isdisjoint(re.split(r"[\W_]+", product.lower())):
        return ()
    return tuple(Explained.by(call, "logging calls") for call in calls)


def _ending(logger: str) -> str:
    return "*logger" if logger.endswith("logger") else logger
