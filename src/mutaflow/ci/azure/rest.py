"""Requests to Azure DevOps: the token, retries, and what each refusal means."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.client import HTTPException
from time import sleep
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, OpenerDirector, Request, build_opener

import msgspec

from mutaflow.model.errors import RunFailed

API_VERSION = "7.1"
MAP_THE_TOKEN = "Give this step, and no other, `env: {SYSTEM_ACCESSTOKEN: $(System.AccessToken)}`."
PAUSES = (1, 4, 15)
"""Seconds before each further attempt, where the service names none."""
LONGEST_PAUSE = 60
_TIMEOUT = 45
"""The service holds a request back for up to 30 s before it refuses any."""

_REMEDIES = {
    401: f"The token was not accepted. {MAP_THE_TOKEN}",
    403: 'In Project settings > Repositories > Security, allow "Contribute to pull requests" to the build service.',
    404: "Check that the pull request exists, and that the build service may read its repository.",
}
T = TypeVar("T")


class Rejected(RunFailed):
    """The service took exception to one request. Others may still succeed."""


class _Unavailable(RunFailed):
    pause: float | None = None
    may_have_acted = True


class _NoRedirects(HTTPRedirectHandler):
    """The token goes to the address that the agent gave, and nowhere else."""

    def redirect_request(self, *_: object) -> None:
        return None


@cache
def _opener() -> OpenerDirector:
    """Making one reads the system's certificates."""
    return build_opener(_NoRedirects)


@dataclass(frozen=True)
class Rest:
    base: str
    token: str = field(repr=False)

    def get(self, path: str, kind: type[T], query: Mapping[str, int] | None = None) -> T:
        try:
            return msgspec.json.decode(self._insist("GET", path, query or {}), type=kind)
        except (ValueError, msgspec.DecodeError) as error:
            what = f"the answer to GET {path} is not as Azure DevOps specifies it: {error}"
            raise RunFailed(what, "Check for a proxy between the agent and the service.") from None

    def patch(self, path: str, body: object) -> None:
        self._insist("PATCH", path, {}, body)

    def post(self, path: str, body: object, exists: Callable[[], bool]) -> None:
        """A request that failed may have been carried out. `exists` is asked before it is repeated."""
        self._insist("POST", path, {}, body, exists)

    def _insist(
        self,
        method: str,
        path: str,
        query: Mapping[str, int],
        body: object = None,
        done: Callable[[], bool] = lambda: False,
    ) -> bytes:
        for pause in PAUSES:
            try:
                return self._send(method, path, query, body)
            except _Unavailable as failure:
                if (failure.pause or 0) > LONGEST_PAUSE:
                    raise
                sleep(pause if failure.pause is None else failure.pause)
                if failure.may_have_acted and done():
                    return b""
        return self._send(method, path, query, body)

    def _send(self, method: str, path: str, query: Mapping[str, int], body: object) -> bytes:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "mutaflow",
            "X-TFS-FedAuthRedirect": "Suppress",
        }
        url = f"{self.base}{path}?{urlencode({**query, 'api-version': API_VERSION})}"
        request = Request(url, None if body is None else json.dumps(body).encode(), headers, method=method)
        asked = f"{method} {path}"
        try:
            with _opener().open(request, timeout=_TIMEOUT) as response:
                if response.status == 203:
                    raise _refusal(asked, response.status, "", b"")
                return bytes(response.read())
        except HTTPError as error:
            with error:
                raise _refusal(asked, error.code, error.headers["Retry-After"] or "", error.read()) from None
        except (OSError, HTTPException) as error:
            remedy = "Check the agent's network and proxy, and run the job again."
            raise _Unavailable(f"Azure DevOps did not answer {asked}: {error}", remedy) from None


def _refusal(request: str, status: int, retry_after: str, body: bytes) -> RunFailed:
    what = f"Azure DevOps answered {request} with {status}"
    with suppress(ValueError, LookupError, TypeError):
        what += f": {json.loads(body)['message'][:500]}"
    if status == 429 or status >= 500:
        failure = _Unavailable(what, "The service is busy or down. Run the job again later.")
        failure.pause = float(retry_after) if retry_after.isdecimal() else None
        failure.may_have_acted = status != 429
        return failure
    if status < 400:  # a sign-in page, or the way to one
        return RunFailed(what, _REMEDIES[401])
    if status in _REMEDIES:
        return RunFailed(what, _REMEDIES[status])
    return Rejected(what, "The run's summary has it all.")
