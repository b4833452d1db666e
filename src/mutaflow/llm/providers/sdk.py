"""What the Anthropic and OpenAI SDKs have in common: an optional install, a key, and the same errors."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from email.utils import mktime_tz, parsedate_tz
from importlib import import_module
from typing import Any

from mutaflow.llm.protocol import Answer
from mutaflow.llm.providers import replies
from mutaflow.model.errors import UsageError
from mutaflow.system import credentials, processes, secrets

_HOPELESS = {
    401: "Check the key.",
    402: "Check the account's billing.",
    403: "Check that the key may use this model.",
    404: "Check `model` and `base_url`.",
}
_GATEWAY_TIMEOUTS = (504, 524)
"""Behind a gateway that gave up, the model may have finished, and billed it."""


def require_installed(package: str) -> None:
    try:
        import_module(package)
    except ImportError:
        remedy = f'Install it beside mutaflow: pip install "mutaflow[{package}]".'
        raise UsageError(f"the provider {package} needs the {package} package", remedy) from None


def require_key(provider: str, names: Sequence[str]) -> None:
    keys = credentials.held(names)
    if not keys:
        raise UsageError(f"the provider {provider} has no key", f"Set {names[0]} in the environment.")
    for name, key in keys.items():
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{name} holds characters that no key has", "Set it again.")


def exchange(package: str, send: Callable[[], str], timeout: float, worst: float) -> str | Answer:
    """The body of a successful reply, or else the failure."""
    sdk = import_module(package)
    try:
        return _within(timeout, send)
    except (TimeoutError, sdk.APITimeoutError):
        return replies.timed_out(timeout, worst)
    except sdk.APIConnectionError as error:
        cause = error.__cause__
        was_sent = type(cause).__name__ != "ConnectError"
        return replies.outage(f"the connection failed: {cause or error}", worst if was_sent else 0, retry_after=0)
    except sdk.APIStatusError as error:
        return _rejection(package, error.response, worst)


def _within(seconds: float, send: Callable[[], str]) -> str:
    """An SDK's own timeout starts again with every byte, and a signal does not end its wait."""
    reply: Future[str] = Future()

    def work() -> None:
        try:
            reply.set_result(send())
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    end = time.monotonic() + seconds
    while not wait([reply], 0.1).done and time.monotonic() < end:
        processes.raise_if_interrupted()
    return reply.result(0)


def _rejection(package: str, response: Any, worst: float) -> Answer:
    status = response.status_code
    failure = f"the provider {package} answered HTTP {status}: {' '.join(secrets.masked(response.text).split())}"
    if status in _HOPELESS:
        raise UsageError(failure[:400], _HOPELESS[status]) from None
    cost = worst if status in _GATEWAY_TIMEOUTS else 0
    may_help = status in replies.RETRIED_STATUSES and response.headers.get("x-should-retry") != "false"
    return replies.outage(failure, cost, _asked_wait(response.headers) if may_help else None)


def _asked_wait(headers: Mapping[str, str]) -> float:
    if milliseconds := replies.decoded(headers.get("retry-after-ms", ""), float):
        return milliseconds / 1000
    asked = headers.get("retry-after", "")
    date = parsedate_tz(asked)
    return mktime_tz(date) - time.time() if date else replies.decoded(asked, float) or 0
