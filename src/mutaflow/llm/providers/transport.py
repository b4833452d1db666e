"""A provider's raw reply, turned into types and into an Answer."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from email.utils import mktime_tz, parsedate_tz
from importlib import import_module
from pathlib import Path
from subprocess import TimeoutExpired
from typing import Annotated, Any, TypeVar

import msgspec

from mutaflow.llm.protocol import Answer
from mutaflow.model.errors import UsageError
from mutaflow.system import credentials, processes, secrets

T = TypeVar("T")
Amount = Annotated[float, msgspec.Meta(ge=0)]
TRUNCATED = "the answer was truncated at its limit of tokens"
REFUSED = "the model refused"
NOT_JSON = "the answer is not a JSON object"
RETRIED_STATUSES = (408, 409, 429, *range(500, 600))


def decoded(text: str, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(text, type=shape)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def answer_in(text: str, cost: float) -> Answer:
    """A server that does not enforce the schema leaves the model free to put a Markdown fence around it."""
    value = decoded(text.strip().removeprefix("```json").strip("`"), dict[str, object])
    return Answer(value, cost, NOT_JSON if value is None else "")


def outage(failure: str, cost: float, retry_after: float | None = None) -> Answer:
    return Answer(None, cost, failure, reached=False, retry_after=retry_after)


def unreadable(text: str, worst: float) -> Answer:
    """What it cost is unknown, so it counts in full."""
    return outage(f"the reply is not the JSON that this provider sends: {text or 'it is empty'}", worst)


def timed_out(seconds: float, worst: float) -> Answer:
    """The service may yet finish, and bill it."""
    return outage(f"no answer came within `timeout` ({seconds:g} s)", worst)


# What the providers that start a program have in common.


def located(name: str, root: Path) -> str:
    """A path is relative to pipeline.yaml, wherever the program then runs."""
    program = shutil.which(root / name if os.path.dirname(name) else name)
    if program is None:
        remedy = "Install it, put it on PATH, or give its path in `command`."
        raise UsageError(f'the provider\'s program "{name}" was not found', remedy)
    return os.path.abspath(program)


def finished(
    argv: Sequence[str], folder: Path, env: processes.Env, feed: str, timeout: float
) -> processes.Finished | None:
    """None if it ran out of time, and was ended."""
    try:
        return processes.capture(argv, cwd=folder, env=env, feed=feed.encode(errors="replace"), timeout=timeout)
    except TimeoutExpired:
        return None
    except OSError as error:
        remedy = "Name its interpreter in `command`, like [python, tools/ask.py]."
        raise UsageError(f"the provider's program {argv[0]} cannot be started: {error.strerror}", remedy) from None


def last_words(ended: processes.Finished) -> str:
    lines = (ended.errors.strip() or ended.output.strip()).splitlines()
    return f"the provider's program exited with code {ended.code}: {' '.join(lines[-3:]) or 'it said nothing'}"


# What the Anthropic and OpenAI SDKs have in common: an optional install, a key, and the same errors.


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
        return timed_out(timeout, worst)
    except sdk.APIConnectionError as error:
        cause = error.__cause__
        was_sent = type(cause).__name__ != "ConnectError"
        return outage(f"the connection failed: {cause or error}", worst if was_sent else 0, retry_after=0)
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
    may_help = status in RETRIED_STATUSES and response.headers.get("x-should-retry") != "false"
    return outage(failure, cost, _asked_wait(response.headers) if may_help else None)


def _asked_wait(headers: Mapping[str, str]) -> float:
    if milliseconds := decoded(headers.get("retry-after-ms", ""), float):
        return milliseconds / 1000
    asked = headers.get("retry-after", "")
    date = parsedate_tz(asked)
    return mktime_tz(date) - time.time() if date else decoded(asked, float) or 0
