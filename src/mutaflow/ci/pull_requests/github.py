"""A pull request on GitHub.

Comments are made through its REST API. Only its GraphQL API knows threads, and who wrote what.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import quote, unquote

import msgspec

from mutaflow.ci.outcome import RunEnding
from mutaflow.ci.pull_requests.protocol import ACTIVE, RESOLVED, Thread, ThreadPlace
from mutaflow.ci.rest import Api, RequestRejected, Rest, address_in, token_in, variable
from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.system.files import read_json

_MAP_THE_TOKEN = "Give this step, and no other, `env: {GITHUB_TOKEN: ${{ github.token }}}`."
_GRANT = "Give this job `permissions: {contents: read, pull-requests: write}`."
_API = Api(
    name="GitHub",
    remedies={401: f"The token was not accepted. {_MAP_THE_TOKEN}", 403: _GRANT, 404: _GRANT},
    if_rejected="The run's summary has it all.",
    headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
)
_PAGE_SIZE = 100
_MARK = re.compile(r"<!-- mutaflow (\S+) -->\s*")
"""The start of our comments, with the key. It counts only in one that the token's owner wrote."""
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)

_OF_THE_PULL_REQUEST = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    page: %s(first: 100, after: $after) { nodes { %s } pageInfo { hasNextPage endCursor } }
  } }
}"""
_COMMENT = "id body viewerDidAuthor"
COMMENTS = _OF_THE_PULL_REQUEST % ("comments", _COMMENT)
THREADS = _OF_THE_PULL_REQUEST % (
    "reviewThreads",
    f"id isResolved path comments(first: 2) {{ nodes {{ {_COMMENT} }} }}",
)
_MUTATION = "mutation($input: %sInput!) { %s(input: $input) { clientMutationId } }"

T = TypeVar("T")


# The service's objects. Only the fields that we read are declared.


class _GraphObject(msgspec.Struct, rename="camel", frozen=True):
    pass


class _PageInfo(_GraphObject, frozen=True):
    has_next_page: bool = False
    end_cursor: str | None = None


class _Page(_GraphObject, Generic[T], frozen=True):
    nodes: list[T]
    page_info: _PageInfo = _PageInfo()


class _Comment(_GraphObject, frozen=True):
    id: str
    body: str
    viewer_did_author: bool


class _ReviewThread(_GraphObject, frozen=True):
    id: str
    is_resolved: bool
    path: str
    comments: _Page[_Comment]


class _GraphError(_GraphObject, frozen=True):
    message: str
    type: str = ""


class _GraphAnswer(_GraphObject, frozen=True):
    data: Any = None
    errors: tuple[_GraphError, ...] = ()


class _Repository(msgspec.Struct, frozen=True):
    full_name: str


class _Head(msgspec.Struct, frozen=True):
    sha: str
    repo: _Repository | None = None


class _Pull(msgspec.Struct, frozen=True):
    number: int
    head: _Head


class _Event(msgspec.Struct, frozen=True):
    pull_request: _Pull


class _ChangedFile(msgspec.Struct, frozen=True):
    filename: str
    patch: str = ""
    """A large or binary file has none."""


class _Forbidden(RequestRejected):
    """The token lacks a permission."""


# The pull request


@dataclass
class GitHubPullRequest:
    rest: Rest
    graph: Rest
    repository: str
    number: int
    source_commit: str
    build_url: str

    def has_newer_commit(self) -> bool:
        return self.rest.get(f"/pulls/{self.number}", _Pull).head.sha != self.source_commit

    def threads(self) -> dict[str, Thread]:
        threads: dict[str, Thread] = {}
        for comment in self._nodes(COMMENTS, _Page[_Comment]):
            threads |= _if_ours(comment, Thread(id="", opening=comment.id, text=""))
        for thread in self._nodes(THREADS, _Page[_ReviewThread]):
            comments, status = thread.comments.nodes, RESOLVED if thread.is_resolved else ACTIVE
            for first in comments[:1]:
                threads |= _if_ours(first, Thread(thread.id, first.id, "", status, len(comments) > 1, thread.path))
        return threads

    def takes_threads_on(self, path: str) -> bool:
        return path in self._patches

    def open_thread(self, key: str, text: str, place: ThreadPlace | None) -> None:
        """GitHub refuses a line that its diff does not show, so such a thread goes on the file."""
        path, body = f"/issues/{self.number}/comments", dict[str, object](body=_marked(key, text))
        if place:
            path = f"/pulls/{self.number}/comments"
            body |= {"commit_id": self.source_commit, "path": place.path}
            is_shown = place.line is not None and shows_line(self._patches[place.path], place.line)
            body |= {"line": place.line, "side": "RIGHT"} if is_shown else {"subject_type": "file"}
        self.rest.post(path, body, lambda: key in self.threads())

    def set_thread_status(self, thread: Thread, status: str) -> bool:
        try:
            self._mutate("unresolveReviewThread" if status == ACTIVE else "resolveReviewThread", threadId=thread.id)
        except _Forbidden:
            return False
        return True

    def set_text(self, key: str, thread: Thread, text: str) -> None:
        body = _marked(key, text)
        if thread.id:
            self._mutate("updatePullRequestReviewComment", pullRequestReviewCommentId=thread.opening, body=body)
        else:
            self._mutate("updateIssueComment", id=thread.opening, body=body)

    def show_ending(self, name: str, ending: RunEnding, description: str) -> None:
        """The gate's job is a check of the pull request already."""

    @cached_property
    def _patches(self) -> dict[str, str]:
        """The diff of each changed file, by its path."""
        patches: dict[str, str] = {}
        for page in count(1):
            query = {"per_page": _PAGE_SIZE, "page": page}
            files = self.rest.get(f"/pulls/{self.number}/files", list[_ChangedFile], query)
            patches |= {file.filename: file.patch for file in files}
            if len(files) < _PAGE_SIZE:
                break
        return patches

    def _nodes(self, query: str, kind: type[_Page[T]]) -> Iterator[T]:
        owner, _, name = self.repository.partition("/")
        variables: dict[str, object] = {"owner": owner, "name": name, "number": self.number}
        while True:
            data = self._ask(query, variables)
            try:
                page = msgspec.convert(data["repository"]["pullRequest"]["page"], kind)
            except (LookupError, TypeError, msgspec.ValidationError) as error:
                what = f"the answer to a query is not as GitHub specifies it: {error}"
                raise RunFailed(what, "Check for a proxy between this machine and the service.") from None
            yield from page.nodes
            if not page.page_info.has_next_page:
                return
            variables["after"] = page.page_info.end_cursor

    def _mutate(self, name: str, **fields: str) -> None:
        self._ask(_MUTATION % (name[0].upper() + name[1:], name), {"input": fields})

    def _ask(self, query: str, variables: Mapping[str, object]) -> Any:
        answer = self.graph.ask("POST", "/graphql", _GraphAnswer, {"query": query, "variables": variables})
        for error in answer.errors[:1]:
            what = f"GitHub answered POST /graphql with an error: {error.message[:500]}"
            raise _Forbidden(what, _GRANT) if error.type == "FORBIDDEN" else RequestRejected(what, _API.if_rejected)
        return answer.data


def shows_line(patch: str, line: int) -> bool:
    """Whether a line of the new file is in a diff, be it only as context."""
    return any(0 <= line - int(start) < int(length or 1) for start, length in _HUNK.findall(patch))


def _marked(key: str, text: str) -> str:
    return f"<!-- mutaflow {quote(key)} -->\n\n{text}"


def _if_ours(comment: _Comment, thread: Thread) -> dict[str, Thread]:
    mark = _MARK.match(comment.body) if comment.viewer_did_author else None
    return {unquote(mark[1]): replace(thread, text=comment.body[mark.end() :])} if mark else {}


# From the runner's variables


def has_a_pull_request() -> bool:
    return bool(os.environ.get("GITHUB_BASE_REF"))


def is_from_a_fork() -> bool:
    source = _pull().head.repo
    return source is None or source.full_name.lower() != variable("GITHUB_REPOSITORY").lower()


def from_environment() -> GitHubPullRequest:
    authorization = {"Authorization": f"Bearer {token_in('GITHUB_TOKEN', _MAP_THE_TOKEN)}"}
    pull, repository = _pull(), variable("GITHUB_REPOSITORY")
    run = f"{quote(repository)}/actions/runs/{quote(variable('GITHUB_RUN_ID'))}"
    return GitHubPullRequest(
        rest=Rest(_API, f"{address_in('GITHUB_API_URL')}/repos/{quote(repository)}", authorization),
        graph=Rest(_API, address_in("GITHUB_GRAPHQL_URL").removesuffix("/graphql"), authorization),
        repository=repository,
        number=pull.number,
        source_commit=pull.head.sha,
        build_url=f"{address_in('GITHUB_SERVER_URL')}/{run}",
    )


def _pull() -> _Pull:
    if event := read_json(Path(variable("GITHUB_EVENT_PATH")), _Event):
        return event.pull_request
    raise UsageError("the file at GITHUB_EVENT_PATH describes no pull request", "Leave it as the CI service sets it.")
