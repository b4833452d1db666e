"""Requests to Azure DevOps: the token, retries, and what each refusal means."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.client import HTTPException
from time import sleep
from typing import Any, Generic, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import HTTPRedirectHandler, OpenerDirector, Request, build_opener

import msgspec
from msgspec import Struct

from mutaflow.model.errors import RunFailed, UsageError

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


class RequestRejected(RunFailed):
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
    return RequestRejected(what, "The run's summary has it all.")


# One pull request, through the Git REST API. Only the fields that we read are declared.


_MARK = "Mutaflow.Key"
"""The property by which we know a thread for ours. Its text could be quoted, or forged by a source file."""
_PAGE = 2000


class _Wire(Struct, rename="camel", frozen=True):
    pass


class _List(_Wire, Generic[T], frozen=True):
    value: list[T]


class Comment(_Wire, frozen=True):
    id: int
    content: str | None = None
    comment_type: str = "text"
    is_deleted: bool = False


class Thread(_Wire, frozen=True):
    id: int
    comments: tuple[Comment, ...] = ()
    status: str = "unknown"
    is_deleted: bool = False
    properties: dict[str, Any] | None = None

    @property
    def key(self) -> str:
        mark = (self.properties or {}).get(_MARK)
        return str(mark.get("$value", "")) if isinstance(mark, dict) else ""

    @property
    def opening(self) -> Comment | None:
        """Our own comment, unless a person has deleted it."""
        first = min(self.comments, key=lambda each: each.id, default=None)
        return None if self.is_deleted or not first or first.is_deleted else first

    @property
    def has_reply(self) -> bool:
        return sum(not each.is_deleted and each.comment_type != "system" for each in self.comments) > 1


class _Commit(_Wire, frozen=True):
    commit_id: str = ""


class Iteration(_Wire, frozen=True):
    id: int
    source_ref_commit: _Commit = _Commit()


class _Item(_Wire, frozen=True):
    path: str | None = None


class _Change(_Wire, frozen=True):
    change_tracking_id: int = 0
    item: _Item = _Item()


class _Changes(_Wire, frozen=True):
    change_entries: list[_Change] = []
    next_skip: int = 0


@dataclass(frozen=True)
class PullRequest:
    rest: Rest
    source_commit: str
    build_url: str

    def iterations(self) -> list[Iteration]:
        return sorted(self.rest.get("/iterations", _List[Iteration]).value, key=lambda each: each.id)

    def tracking_ids(self, iteration: int) -> dict[str, int]:
        """By the paths of the changed files, which start with a slash."""
        found: dict[str, int] = {}
        skip = 0
        while True:
            page = self.rest.get(f"/iterations/{iteration}/changes", _Changes, {"$top": _PAGE, "$skip": skip})
            found |= {each.item.path: each.change_tracking_id for each in page.change_entries if each.item.path}
            if page.next_skip <= skip:
                return found
            skip = page.next_skip

    def threads(self) -> dict[str, Thread]:
        """Ours, by key; of two with one key, the newer."""
        listed = sorted(self.rest.get("/threads", _List[Thread]).value, key=lambda each: each.id)
        return {thread.key: thread for thread in listed if thread.key}

    def open_thread(self, key: str, text: str, more: dict[str, object]) -> None:
        body = {
            "comments": [{"parentCommentId": 0, "content": text, "commentType": "text"}],
            "properties": {_MARK: key},
            **more,
        }
        self.rest.post("/threads", body, lambda: bool((thread := self.threads().get(key)) and thread.opening))

    def update(self, thread: Thread, text: str, status: str | None = None) -> bool:
        """Whether anything changed. The text goes last, as it is our record of having set the status."""
        if status:
            self.rest.patch(f"/threads/{thread.id}", {"status": status})
        if (comment := thread.opening) and (comment.content or "").strip() != text.strip():
            self.rest.patch(f"/threads/{thread.id}/comments/{comment.id}", {"content": text})
            return True
        return bool(status)

    def set_status(self, name: str, state: str, description: str, iteration: int | None) -> None:
        """Of the statuses with one context, the service shows the newest."""
        context = {"genre": "mutaflow", "name": name}
        status = {"context": context, "state": state, "description": description, "targetUrl": self.build_url}
        body = {**status, **({"iterationId": iteration} if iteration else {})}

        def is_set() -> bool:
            listed = self.rest.get("/statuses", _List[dict[str, Any]]).value
            ours = [each for each in listed if each.get("context") == context]
            return bool(ours) and body.items() <= max(ours, key=lambda each: each.get("id", 0)).items()

        if not is_set():
            self.rest.post("/statuses", body, is_set)


def from_environment() -> PullRequest:
    token = os.environ.get("SYSTEM_ACCESSTOKEN", "").strip()
    if not token or token.startswith("$(") or not (token.isascii() and token.isprintable()):
        raise UsageError("SYSTEM_ACCESSTOKEN holds no token", MAP_THE_TOKEN)
    collection = _variable("SYSTEM_COLLECTIONURI").rstrip("/")
    if not collection.startswith(("https://", "http://")):
        raise UsageError("SYSTEM_COLLECTIONURI is not a web address", "Leave it as the agent sets it.")
    names = ("SYSTEM_TEAMPROJECTID", "BUILD_REPOSITORY_ID", "SYSTEM_PULLREQUEST_PULLREQUESTID", "BUILD_BUILDID")
    project, repository, number, build = (quote(_variable(name), safe="") for name in names)
    return PullRequest(
        Rest(f"{collection}/{project}/_apis/git/repositories/{repository}/pullRequests/{number}", token),
        os.environ.get("SYSTEM_PULLREQUEST_SOURCECOMMITID", ""),
        f"{collection}/{project}/_build/results?buildId={build}",
    )


def _variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise UsageError(f"{name} is not set", "Run this step in Azure Pipelines, whose agent sets it.")
