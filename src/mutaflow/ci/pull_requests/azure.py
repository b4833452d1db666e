"""A pull request in Azure Repos, through the Git REST API of Azure DevOps."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import msgspec

from mutaflow.ci.outcome import RunEnding
from mutaflow.ci.pull_requests.protocol import ACTIVE, Thread, ThreadPlace
from mutaflow.ci.rest import Api, Rest, address_in, token_in, variable

_MAP_THE_TOKEN = "Give this step, and no other, `env: {SYSTEM_ACCESSTOKEN: $(System.AccessToken)}`."
_API = Api(
    name="Azure DevOps",
    remedies={
        401: f"The token was not accepted. {_MAP_THE_TOKEN}",
        403: 'In Project settings > Repositories > Security, allow "Contribute to pull requests" to the build service.',
        404: "Check that the pull request exists, and that the build service may read its repository.",
    },
    if_rejected="The run's summary has it all.",
    headers={"X-TFS-FedAuthRedirect": "Suppress"},
    query={"api-version": "7.1"},
)
_PAGE_SIZE = 2000
_KEY_PROPERTY = "Mutaflow.Key"
"""The property that marks a thread as ours. A mark in its text could be quoted, or forged."""
_STATES = {
    RunEnding.PASSED: "succeeded",
    RunEnding.FAILED: "failed",
    RunEnding.UNGATED: "notApplicable",
}

T = TypeVar("T")


# The service's objects. Only the fields that we read are declared.


class _AzureObject(msgspec.Struct, rename="camel", frozen=True):
    pass


class _AzureList(_AzureObject, Generic[T], frozen=True):
    value: list[T]


class _Comment(_AzureObject, frozen=True):
    id: int
    content: str | None = None
    comment_type: str = "text"
    is_deleted: bool = False


class _ThreadContext(_AzureObject, frozen=True):
    file_path: str | None = None


class _Thread(_AzureObject, frozen=True):
    id: int
    comments: tuple[_Comment, ...] = ()
    status: str = "unknown"
    is_deleted: bool = False
    properties: dict[str, Any] | None = None
    thread_context: _ThreadContext | None = None

    @property
    def key(self) -> str:
        """The key that we opened it with. It is empty for anyone else's thread."""
        mark = (self.properties or {}).get(_KEY_PROPERTY)
        return str(mark.get("$value", "")) if isinstance(mark, dict) else ""

    def as_thread(self) -> Thread:
        first = min(self.comments, key=lambda comment: comment.id, default=None)
        opening = None if self.is_deleted or not first or first.is_deleted else first
        written = (comment for comment in self.comments if comment.comment_type != "system")
        path = self.thread_context.file_path if self.thread_context else None
        return Thread(
            id=str(self.id),
            opening=str(opening.id) if opening else "",
            text=(opening.content or "") if opening else "",
            status=self.status,
            has_reply=sum(not comment.is_deleted for comment in written) > 1,
            path=(path or "").removeprefix("/"),
        )


class _CommitRef(_AzureObject, frozen=True):
    commit_id: str = ""


class _Iteration(_AzureObject, frozen=True):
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


@dataclass
class AzurePullRequest:
    rest: Rest
    source_commit: str
    build_url: str

    def has_newer_commit(self) -> bool:
        commits = [push.source_ref_commit.commit_id for push in self._iterations]
        return self.source_commit in commits and self.source_commit != commits[-1]

    def threads(self) -> dict[str, Thread]:
        listed = self.rest.get("/threads", _AzureList[_Thread]).value
        oldest_first = sorted(listed, key=lambda thread: thread.id)
        return {thread.key: thread.as_thread() for thread in oldest_first if thread.key}

    def takes_threads_on(self, path: str) -> bool:
        return True

    def open_thread(self, key: str, text: str, place: ThreadPlace | None) -> None:
        def exists() -> bool:
            thread = self.threads().get(key)
            return bool(thread and thread.opening)

        body = {
            "comments": [{"parentCommentId": 0, "content": text, "commentType": "text"}],
            "properties": {_KEY_PROPERTY: key},
            **(self._fields_of(place) if place else {}),
        }
        self.rest.post("/threads", body, exists)

    def set_thread_status(self, thread: Thread, status: str) -> bool:
        self.rest.patch(f"/threads/{thread.id}", {"status": status})
        return True

    def set_text(self, key: str, thread: Thread, text: str) -> None:
        self.rest.patch(f"/threads/{thread.id}/comments/{thread.opening}", {"content": text})

    def show_ending(self, name: str, ending: RunEnding, description: str) -> None:
        """Adds a status, unless it equals the newest of this name, which the service shows."""
        context = {"genre": "mutaflow", "name": name}
        body: dict[str, object] = {
            "context": context,
            "state": _STATES.get(ending, "error"),
            "description": description,
            "targetUrl": self.build_url,
        }
        if self._iterations:
            body["iterationId"] = self._iterations[-1].id

        def is_set() -> bool:
            listed = self.rest.get("/statuses", _AzureList[dict[str, Any]]).value
            ours = [status for status in listed if status.get("context") == context]
            newest = max(ours, key=lambda status: status.get("id", 0), default={})
            return body.items() <= newest.items()

        if not is_set():
            self.rest.post("/statuses", body, is_set)

    def _fields_of(self, place: ThreadPlace) -> dict[str, object]:
        path = f"/{place.path}"
        context: dict[str, object] = {"filePath": path}
        if place.line is not None:
            # The spec says that offsets start at 0, and its examples start at 1. Only 1 is valid for both.
            start, end = ({"line": place.line, "offset": column} for column in place.columns)
            context |= {"rightFileStart": start, "rightFileEnd": end}
        fields: dict[str, object] = {"status": ACTIVE, "threadContext": context}
        if path in self._tracking_ids:  # a file that is not changed has no id
            iteration = self._iterations[-1].id
            fields["pullRequestThreadContext"] = {
                "changeTrackingId": self._tracking_ids[path],
                "iterationContext": {  # equal iterations mean the whole pull request
                    "firstComparingIteration": iteration,
                    "secondComparingIteration": iteration,
                },
            }
        return fields

    @cached_property
    def _iterations(self) -> list[_Iteration]:
        """Its iterations, oldest first."""
        listed = self.rest.get("/iterations", _AzureList[_Iteration]).value
        return sorted(listed, key=lambda iteration: iteration.id)

    @cached_property
    def _tracking_ids(self) -> dict[str, int]:
        """The id of each changed file, by its path. The paths start with a slash."""
        ids: dict[str, int] = {}
        skip = 0
        while self._iterations:
            query = {"$top": _PAGE_SIZE, "$skip": skip}
            page = self.rest.get(f"/iterations/{self._iterations[-1].id}/changes", _PageOfChanges, query)
            for change in page.change_entries:
                if change.item.path:
                    ids[change.item.path] = change.change_tracking_id
            if page.next_skip <= skip:
                break
            skip = page.next_skip
        return ids


# From the agent's variables


def has_a_pull_request() -> bool:
    return bool(os.environ.get("SYSTEM_PULLREQUEST_PULLREQUESTID"))


def is_in_azure_repos() -> bool:
    return os.environ.get("BUILD_REPOSITORY_PROVIDER") == "TfsGit"


def is_from_a_fork() -> bool:
    return os.environ.get("SYSTEM_PULLREQUEST_ISFORK", "").lower() == "true"


def from_environment() -> AzurePullRequest:
    authorization = {"Authorization": f"Bearer {token_in('SYSTEM_ACCESSTOKEN', _MAP_THE_TOKEN)}"}
    project = f"{address_in('SYSTEM_COLLECTIONURI')}/{_path_segment('SYSTEM_TEAMPROJECTID')}"
    repository = f"{project}/_apis/git/repositories/{_path_segment('BUILD_REPOSITORY_ID')}"
    number = _path_segment("SYSTEM_PULLREQUEST_PULLREQUESTID")
    return AzurePullRequest(
        rest=Rest(_API, f"{repository}/pullRequests/{number}", authorization),
        source_commit=os.environ.get("SYSTEM_PULLREQUEST_SOURCECOMMITID", ""),
        build_url=f"{project}/_build/results?buildId={_path_segment('BUILD_BUILDID')}",
    )


def _path_segment(name: str) -> str:
    return quote(variable(name), safe="")
