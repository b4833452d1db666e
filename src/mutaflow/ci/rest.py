"""Requests to a service that takes a token: the retries, and what each refusal means.

No redirect is followed, so the token goes only to the address that it was given for.
"""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from functools import cache
from http.client import HTTPException
from time import sleep
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, OpenerDirector, Request, build_opener

import msgspec

from mutaflow.model.errors import RunFailed, UsageError

_PAUSES = (1, 4, 15)
"""The seconds before each further attempt, if the service names none."""
_LONGEST_PAUSE = 60
_TIMEOUT = 45
"""The seconds to wait for an answer. Azure DevOps may hold a request back for 30."""
_LONGEST_MESSAGE = 500

T = TypeVar("T")
Query = Mapping[str, object]


class RequestRejected(RunFailed):
    """The service rejected one request. Others may still succeed."""


class _ServiceUnavailable(RunFailed):
    """The service was busy, down or out of reach. The request may be repeated."""

    retry_after: float | None = None
    may_have_acted = True


@dataclass(frozen=True)
class Api:
    """What tells one service's requests and refusals from another's."""

    name: str
    remedies: Mapping[int, str]
    """What to do about each status that ends all requests. 401 is always among them."""
    if_rejected: str
    """What to do about any other refusal."""
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Query = field(default_factory=dict)


@dataclass(frozen=True)
class Rest:
    api: Api
    base: str
    authorization: Mapping[str, str] = field(repr=False)
    """The header with the token."""

    def get(self, path: str, kind: type[T], query: Query | None = None) -> T:
        return self.ask("GET", path, kind, query=query)

    def ask(self, method: str, path: str, kind: type[T], body: object = None, query: Query | None = None) -> T:
        """The answer to a request that does no harm if it is repeated. Bytes are sent as they are."""
        try:
            return msgspec.json.decode(self._send_with_retries(method, path, query or {}, body), type=kind)
        except (ValueError, msgspec.DecodeError) as error:
            what = f"the answer to {method} {path} is not as {self.api.name} specifies it: {error}"
            raise RunFailed(what, "Check for a proxy between this machine and the service.") from None

    def patch(self, path: str, body: object) -> None:
        self._send_with_retries("PATCH", path, {}, body)

    def post(self, path: str, body: object, exists: Callable[[], bool]) -> None:
        """Creates something. A failed attempt may have worked, so a retry first asks `exists`."""
        self._send_with_retries("POST", path, {}, body, exists)

    def _send_with_retries(
        self,
        method: str,
        path: str,
        query: Query,
        body: object,
        is_done: Callable[[], bool] = lambda: False,
    ) -> bytes:
        for pause in _PAUSES:
            try:
                return self._send(method, path, query, body)
            except _ServiceUnavailable as failure:
                seconds = pause if failure.retry_after is None else failure.retry_after
                if seconds > _LONGEST_PAUSE:
                    raise
                sleep(seconds)
                if failure.may_have_acted and is_done():
                    return b""
        return self._send(method, path, query, body)

    def _send(self, method: str, path: str, query: Query, body: object) -> bytes:
        headers = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "mutaflow"}
        headers |= {**self.api.headers, **self.authorization}
        url = f"{self.base}{path}?{urlencode({**query, **self.api.query})}".removesuffix("?")
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request, asked = Request(url, data, headers, method=method), f"{method} {path}"
        try:
            with _opener().open(request, timeout=_TIMEOUT) as response:
                if response.status == 203:
                    raise self._error_for(asked, response.status, response.headers, b"")
                return bytes(response.read())
        except HTTPError as error:
            with error:
                raise self._error_for(asked, error.code, error.headers, error.read()) from None
        except (OSError, HTTPException) as error:
            what = f"{self.api.name} did not answer {asked}: {error}"
            remedy = "Check this machine's network and proxy, and run the job again."
            raise _ServiceUnavailable(what, remedy) from None

    def _error_for(self, request: str, status: int, headers: Message, body: bytes) -> RunFailed:
        what = f"{self.api.name} answered {request} with {status}"
        with suppress(ValueError, LookupError, TypeError):
            what += f": {json.loads(body)['message'][:_LONGEST_MESSAGE]}"
        retry_after = headers["Retry-After"] or ""
        is_throttled = status == 429 or (status == 403 and bool(retry_after))  # the latter is GitHub's way
        if is_throttled or status >= 500:
            failure = _ServiceUnavailable(what, "The service is busy or down. Run the job again later.")
            failure.retry_after = float(retry_after) if retry_after.isdecimal() else None
            failure.may_have_acted = not is_throttled
            return failure
        if status < 400:  # a sign-in page, or the way to one
            return RunFailed(what, self.api.remedies[401])
        if status in self.api.remedies:
            return RunFailed(what, self.api.remedies[status])
        return RequestRejected(what, self.api.if_rejected)


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


@cache
def _opener() -> OpenerDirector:
    """The one opener. Making one is slow, since it reads the system's certificates."""
    return build_opener(_NoRedirects)


# What a request needs from the environment


def token_in(name: str, remedy: str) -> str:
    """A variable's token. Azure leaves `$(Name)` in the place of a variable that it does not know."""
    token = os.environ.get(name, "").strip()
    if not token or token.startswith("$(") or not (token.isascii() and token.isprintable()):
        raise UsageError(f"{name} holds no token", remedy)
    return token


def variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise UsageError(f"{name} is not set", "Run this step in the CI service, which sets it.")


def address_in(name: str) -> str:
    address = variable(name).rstrip("/")
    if not address.startswith(("https://", "http://")):
        raise UsageError(f"{name} is not a web address", "Leave it as the CI service sets it.")
    return address
