"""A client for one pull request, through the Git REST API of Azure DevOps.

`Rest` sends the requests: it holds the token, retries, and says what each refusal means.
`PullRequest` has the operations that `comments.py` needs.
"""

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

from mutaflow.model.errors import RunFailed, UsageError

API_VERSION = "7.1"
_PAUSES = (1, 4, 15)
"""The seconds before each further attempt, if the service names none."""
_LONGEST_PAUSE = 60
_TIMEOUT = 45
"""The seconds to wait for an answer. The service may hold a request back for 30."""
_PAGE_SIZE = 2000
_KEY_PROPERTY = "Mutaflow.Key"
"""The property that marks a thread as ours. A mark in its text could be quoted, or forged."""

_MAP_THE_TOKEN = "Give this step, and no other, `env: {SYSTEM_ACCESSTOKEN: $(System.AccessToken)}`."
_REMEDIES = {
    401: f"The token was not accepted. {_MAP_THE_TOKEN}",
    403: 'In Project settings > Repositories > Security, allow "Contribute to pull requests" to the build service.',
    404: "Check that the pull request exists, and that the build service may read its repository.",
}

T = TypeVar("T")


# Requests


class RequestRejected(RunFailed):
    """The service rejected one request. Others may still succeed."""


class _ServiceUnavailable(RunFailed):
    """The service was busy, down or out of reach. The request may be repeated."""

    retry_after: float | None = None
    may_have_acted = True


class _NoRedirects(HTTPRedirectHandler):
    """Refuses redirects, so that the token goes only to the address that the agent gave."""

    def redirect_request(self, *_: object) -> None:
        return None


@cache
def _opener() -> OpenerDirector:
    """The one opener. Making one is slow, since it reads the system's certificates."""
    return build_opener(_NoRedirects)


@dataclass(frozen=True)
class Rest:
    base: str
    token: str = field(repr=False)

    def get(self, path: str, kind: type[T], query: Mapping[str, int] | None = None) -> T:
        try:
            return msgspec.json.decode(self._send_with_retries("GET", path, query or {}), type=kind)
        except (ValueError, msgspec.DecodeError) as error:
            what = f"the answer to GET {path} is not as Azure DevOps specifies it: {error}"
            raise RunFailed(what, "Check for a proxy between the agent and the service.") from None

    def patch(self, path: str, body: object) -> None:
        self._send_with_retries("PATCH", path, {}, body)

    def post(self, path: str, body: object, exists: Callable[[], bool]) -> None:
        """Creates something. A failed attempt may have worked, so a retry first asks `exists`."""
        self._send_with_retries("POST", path, {}, body, exists)

    def _send_with_retries(
        self,
        method: str,
        path: str,
        query: Mapping[str, int],
        body: object = None,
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

    def _send(self, method: str, path: str, query: Mapping[str, int], body: object) -> bytes:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "mutaflow",
            "X-TFS-FedAuthRedirect": "Suppress",
        }
        url = f"{self.base}{path}?{urlencode({**query, 'api-version': API_VERSION})}"
        data = None if body is None else json.dumps(body).encode()
        request, asked = Request(url, data, headers, method=method), f"{method} {path}"
        try:
            with _opener().open(request, timeout=_TIMEOUT) as response:
                if response.status == 203:
                    raise _error_for(asked, response.status, "", b"")
                return bytes(response.read())
        except HTTPError as error:
            with error:
                retry_after = error.headers["Retry-After"] or ""
                raise _error_for(asked, error.code, retry_after, error.read()) from None
        except (OSError, HTTPException) as error:
            what = f"Azure DevOps did not answer {asked}: {error}"
            remedy = "Check the agent's network and proxy, and run the job again."
            raise _ServiceUnavailable(what, remedy) from None


def _error_for(request: str, status: int, retry_after: str, body: bytes) -> RunFailed:
    what = f"Azure DevOps answered {request} with {status}"
    with suppress(ValueError, LookupError, TypeError):
        what += f": {json.loads(body)['message'][:500]}"
    if status == 429 or status >= 500:
        failure = _ServiceUnavailable(what, "The service is busy or down. Run the job again later.")
        failure.retry_after = float(retry_after) if retry_after.isdecimal() else None
        failure.may_have_acted = status != 429
        return failure
    if status < 400:  # a sign-in page, or the way to one
        return RunFailed(what, _REMEDIES[401])
    if status in _REMEDIES:
        return RunFailed(what, _REMEDIES[status])
    return RequestRejected(what, "The run's summary has it all.")


# The service's objects. Only the fields that we read are declared.


class _AzureObject(msgspec.Struct, rename="camel", frozen=True):
    pass


class _AzureList(_AzureObject, Generic[T], frozen=True):
    value: list[T]


class Comment(_AzureObject, frozen=True):
    id: int
    content: str | None = None
    comment_type: str = "text"
    is_deleted: bool = False


class _ThreadContext(_AzureObject, frozen=True):
    file_path: str | None = None


class Thread(_AzureObject, frozen=True):
    id: int
    comments: tuple[Comment, ...] = ()
    status: str = "unknown"
    is_deleted: bool = False
    properties: dict[str, Any] | None = None
    thread_context: _ThreadContext | None = None

    @property
    def path(self) -> str | None:
        """The file that it is about, from the top of the repository and with a slash in front."""
        return self.thread_context.file_path if self.thread_context else None

    @property
    def key(self) -> str:
        """The key that we opened it with. It is empty for anyone else's thread."""
        mark = (self.properties or {}).get(_KEY_PROPERTY)
        return str(mark.get("$value", "")) if isinstance(mark, dict) else ""

    @property
    def opening(self) -> Comment | None:
        """Our own comment, unless a person has deleted it."""
        first = min(self.comments, key=lambda comment: comment.id, default=None)
        return None if self.is_deleted or not first or first.is_deleted else first

    @property
    def has_reply(self) -> bool:
        written = (comment for comment in self.comments if comment.comment_type != "system")
        return sum(not comment.is_deleted for comment in written) > 1


class _CommitRef(_AzureObject, frozen=True):
    commit_id: str = ""


class Iteration(_AzureObject, frozen=True):
    """One push to the pull request."""

    id: int
    source_ref_commit: _CommitRef = _CommitRef()


class _ChangedFile(_AzureObject, frozen=True):
    path: str | None = None


class _ChangeEntry(_AzureObject, frozen=True):
    change_tracking_id: int = 0
    item: _ChangedFile = _ChangedFile()


class _PageOfChanges(_AzureObject, frozen=True):
    change_entries: list[_ChangeEntry] = []
    next_skip: int = 0


# The pull request


@dataclass(frozen=True)
class PullRequest:
    rest: Rest
    source_commit: str
    """The commit of the source branch that this build tests."""
    build_url: str

    def iterations(self) -> list[Iteration]:
        """Its iterations, oldest first."""
        listed = self.rest.get("/iterations", _AzureList[Iteration]).value
        return sorted(listed, key=lambda iteration: iteration.id)

    def tracking_ids(self, iteration: int) -> dict[str, int]:
        """The id of each changed file, by its path. The paths start with a slash."""
        ids: dict[str, int] = {}
        skip = 0
        while True:
            query = {"$top": _PAGE_SIZE, "$skip": skip}
            page = self.rest.get(f"/iterations/{iteration}/changes", _PageOfChanges, query)
            for change in page.change_entries:
                if change.item.path:
                    ids[change.item.path] = change.change_tracking_id
            if page.next_skip <= skip:
                return ids
            skip = page.next_skip

    def threads(self) -> dict[str, Thread]:
        """Our threads, by key. Of two with one key, the newer counts."""
        listed = self.rest.get("/threads", _AzureList[Thread]).value
        oldest_first = sorted(listed, key=lambda thread: thread.id)
        return {thread.key: thread for thread in oldest_first if thread.key}

    def open_thread(self, key: str, text: str, fields: Mapping[str, object]) -> None:
        def exists() -> bool:
            thread = self.threads().get(key)
            return bool(thread and thread.opening)

        body = {
            "comments": [{"parentCommentId": 0, "content": text, "commentType": "text"}],
            "properties": {_KEY_PROPERTY: key},
            **fields,
        }
        self.rest.post("/threads", body, exists)

    def update(self, thread: Thread, text: str, status: str | None = None) -> bool:
        """Sets a thread's text and status, and returns whether that changed anything.

        The text goes last, as it is our record of having set the status.
        """
        if status:
            self.rest.patch(f"/threads/{thread.id}", {"status": status})
        if (comment := thread.opening) and (comment.content or "").strip() != text.strip():
            self.rest.patch(f"/threads/{thread.id}/comments/{comment.id}", {"content": text})
            return True
        return bool(status)

    def set_status(self, name: str, state: str, description: str, iteration: int | None) -> None:
        """Adds a status, unless it equals the newest of this name, which the service shows."""
        context = {"genre": "mutaflow", "name": name}
        body: dict[str, object] = {
            "context": context,
            "state": state,
            "description": description,
            "targetUrl": self.build_url,
        }
        if iteration:
            body["iterationId"] = iteration

        def is_set() -> bool:
            listed = self.rest.get("/statuses", _AzureList[dict[str, Any]]).value
            ours = [status for status in listed if status.get("context") == context]
            newest = max(ours, key=lambda status: status.get("id", 0), default={})
            return body.items() <= newest.items()

        if not is_set():
            self.rest.post("/statuses", body, is_set)


def from_environment() -> PullRequest:
    """The pull request of this build, from the variables that the agent sets."""
    token = os.environ.get("SYSTEM_ACCESSTOKEN", "").strip()
    if not token or token.startswith("$(") or not (token.isascii() and token.isprintable()):
        raise UsageError("SYSTEM_ACCESSTOKEN holds no token", _MAP_THE_TOKEN)
    collection = _variable("SYSTEM_COLLECTIONURI").rstrip("/")
    if not collection.startswith(("https://", "http://")):
        remedy = "Leave it as the agent sets it."
        raise UsageError("SYSTEM_COLLECTIONURI is not a web address", remedy)

    project = f"{collection}/{_path_segment('SYSTEM_TEAMPROJECTID')}"
    repository = f"{project}/_apis/git/repositories/{_path_segment('BUILD_REPOSITORY_ID')}"
    number = _path_segment("SYSTEM_PULLREQUEST_PULLREQUESTID")
    return PullRequest(
        rest=Rest(f"{repository}/pullRequests/{number}", token),
        source_commit=os.environ.get("SYSTEM_PULLREQUEST_SOURCECOMMITID", ""),
        build_url=f"{project}/_build/results?buildId={_path_segment('BUILD_BUILDID')}",
    )


def _path_segment(variable: str) -> str:
    return quote(_variable(variable), safe="")


def _variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise UsageError(f"{name} is not set", "Run this step in Azure Pipelines, whose agent sets it.")
