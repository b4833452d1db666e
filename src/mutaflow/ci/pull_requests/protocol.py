"""What `comments.py` needs of a pull request, on whichever service."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from mutaflow.ci.outcome import RunEnding

ACTIVE, FIXED, CLOSED = "active", "fixed", "closed"
"""The statuses that we give a thread. They are Azure's words."""
RESOLVED = "resolved"
"""The status of a thread that is not active, on a service that does not say why."""


@dataclass(frozen=True)
class Thread:
    """One of our threads."""

    id: str
    opening: str
    """The id of our own comment. It is empty if a person has deleted that."""
    text: str
    status: str = ""
    has_reply: bool = False
    path: str = ""
    """The file that it is about, from the top of the repository."""

    def has_status(self, status: str) -> bool:
        return self.status == status or (self.status == RESOLVED and status != ACTIVE)


@dataclass(frozen=True)
class ThreadPlace:
    """Where a thread goes, in the source branch's own file."""

    path: str
    line: int | None = None
    """It is None for the whole file."""
    columns: tuple[int, int] = (1, 1)


class PullRequest(Protocol):
    @property
    def source_commit(self) -> str:
        """The commit of the source branch that this build tests."""

    @property
    def build_url(self) -> str: ...

    def has_newer_commit(self) -> bool: ...

    def threads(self) -> Mapping[str, Thread]:
        """Our threads, by key. Of two with one key, the newer counts."""

    def takes_threads_on(self, path: str) -> bool: ...

    def open_thread(self, key: str, text: str, place: ThreadPlace | None) -> None:
        """With no place it is a plain comment, and no policy waits for it to be resolved."""

    def set_thread_status(self, thread: Thread, status: str) -> bool:
        """Returns False if the token may not do that."""

    def set_text(self, key: str, thread: Thread, text: str) -> None: ...

    def show_ending(self, name: str, ending: RunEnding, description: str) -> None:
        """Shows the gate's result as a status, where the job is not one already."""
