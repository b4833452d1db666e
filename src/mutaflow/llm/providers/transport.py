"""How a provider's question travels, through a program or an SDK, and how its reply is read.

A failure that asking again might get past becomes an `Answer` with no value. One that no call can
get past, such as a rejected key, raises UsageError. Where a call's cost is unknown, it counts as
`worst`, the most that it could be.
"""

import os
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

# Replies

T = TypeVar("T")
Amount = Annotated[float, msgspec.Meta(ge=0)]
TRUNCATED = "the answer was truncated at its limit of tokens, which `max_output_tokens` sets"
REFUSED = "the model refused"
NOT_JSON = "the answer is not a JSON object"
RETRIED_STATUSES = (408, 409, 429, *range(500, 600))


def decoded(text: str, shape: type[T]) -> T | None:
    """A JSON text as this type, or None if it is not that."""
    try:
        return msgspec.json.decode(text, type=shape)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def answer_in(text: str, cost: float) -> Answer:
    """The answer in a model's text. Where no schema is enforced, it may have a Markdown fence."""
    value = decoded(text.strip().removeprefix("```json").strip("`"), dict[str, object])
    return Answer(value, cost, NOT_JSON if value is None else "")


def outage(failure: str, cost: float, retry_after: float | None = None) -> Answer:
    """The answer for a failure of the service, which says nothing about the question."""
    return Answer(None, cost, failure, reached=False, retry_after=retry_after)


def unreadable(text: str, worst: float) -> Answer:
    """The answer for a reply that is not in the provider's format."""
    reply = text or "it is empty"
    return outage(f"the reply is not the JSON that this provider sends: {reply}", worst)


def timed_out(seconds: float, worst: float) -> Answer:
    """The answer for a call that took too long. The service may yet finish it, and bill it."""
    return outage(f"no answer came within `timeout` ({seconds:g} s)", worst)


# Providers that start a program


def find_program(name: str, root: Path) -> str:
    """The full path of a program. A relative one starts at `root`, wherever the program runs."""
    program = processes.find_program(root / name if os.path.dirname(name) else name)
    if program is None:
        remedy = "Install it, put it on PATH, or give its path in `command`."
        raise UsageError(f'the provider\'s program "{name}" was not found', remedy)
    return os.path.abspath(program)


def run_program(
    argv: Sequence[str],
    folder: Path,
    env: processes.Env,
    feed: str,
    timeout: float,
) -> processes.Finished | None:
    """Runs a program with `feed` as its input. It gives None if the program ran out of time."""
    data = feed.encode(errors="replace")
    try:
        return processes.capture(argv, cwd=folder, env=env, feed=data, timeout=timeout)
    except TimeoutExpired:
        return None
    except OSError as error:
        raise UsageError(
            f"the provider's program {argv[0]} cannot be started: {error.strerror}",
            "Name its interpreter in `command`, like [python, tools/ask.py].",
        ) from None


def crashed(ended: processes.Finished, worst: float) -> Answer:
    """The answer for a program that failed. It quotes the program's last lines."""
    lines = (ended.errors.strip() or ended.output.strip()).splitlines()
    last_lines = " ".join(lines[-3:]) or "it said nothing"
    return outage(f"the provider's program exited with code {ended.code}: {last_lines}", worst)


# Providers that use an SDK. Anthropic's and OpenAI's have the same classes for their errors.

_REMEDIES = {
    401: "Check the key.",
    402: "Check the account's billing.",
    403: "Check that the key may use this model.",
    404: "Check `model` and `base_url`.",
}
"""What to do about each status that no retry can get past."""
_GATEWAY_TIMEOUTS = (504, 524)
"""Behind a gateway that gave up, the model may have finished, and billed it."""


def require_installed(package: str) -> None:
    try:
        import_module(package)
    except ImportError:
        remedy = f'Install mutaflow again as "mutaflow[{package}] @ ADDRESS", with uv, pipx or pip.'
        raise UsageError(f"the provider {package} needs the {package} package", remedy) from None


def require_key(provider: str, names: Sequence[str]) -> None:
    keys = credentials.held(names)
    if not keys:
        raise UsageError(f"the provider {provider} has no key", f"Set {names[0]} in the environment.")
    for name, key in keys.items():
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{name} holds characters that no key has", "Set it again.")


def exchange(package: str, send: Callable[[], str], timeout: float, worst: float) -> str | Answer:
    """Calls an SDK through `send`. It gives the body of the reply, or the answer for a failure."""
    sdk = import_module(package)
    try:
        return _within(timeout, send)
    except (TimeoutError, sdk.APITimeoutError):
        return timed_out(timeout, worst)
    except sdk.APIConnectionError as error:
        cause = error.__cause__
        was_sent = type(cause).__name__ != "ConnectError"
        cost = worst if was_sent else 0
        return outage(f"the connection failed: {cause or error}", cost, retry_after=0)
    except sdk.APIStatusError as error:
        return _rejection(package, error.response, worst)


def _within(seconds: float, send: Callable[[], str]) -> str:
    """Calls `send` in a thread, and raises TimeoutError if that takes too long.

    An SDK's own timeout starts again with every byte, and a signal does not end its wait.
    """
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
    body = " ".join(secrets.masked(response.text).split())
    failure = f"the provider {package} answered HTTP {status}: {body}"
    if status in _REMEDIES:
        raise UsageError(failure[:400], _REMEDIES[status]) from None
    cost = worst if status in _GATEWAY_TIMEOUTS else 0
    may_help = status in RETRIED_STATUSES and response.headers.get("x-should-retry") != "false"
    return outage(failure, cost, _asked_wait(response.headers) if may_help else None)


def _asked_wait(headers: Mapping[str, str]) -> float:
    """The seconds that a reply asks us to wait before a retry."""
    if milliseconds := decoded(headers.get("retry-after-ms", ""), float):
        return milliseconds / 1000
    asked = headers.get("retry-after", "")
    date = parsedate_tz(asked)
    return mktime_tz(date) - time.time() if date else decoded(asked, float) or 0
