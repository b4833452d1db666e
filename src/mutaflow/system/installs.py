"""Leave to install. `doctor` and `explain` only look, so they withhold it while they work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mutaflow.model.errors import UsageError
from mutaflow.system.store import CachedFolder

_are_allowed = ContextVar("installs_are_allowed", default=True)


class NotInstalled(UsageError):
    """Work that may install nothing needs a tool or packages that this machine lacks."""

    def __init__(self, subject: str) -> None:
        super().__init__(f"the first run will install {subject}", "mutaflow build")


@contextmanager
def allowed(is_allowed: bool) -> Iterator[None]:
    token = _are_allowed.set(is_allowed)
    try:
        yield
    finally:
        _are_allowed.reset(token)


def are_allowed() -> bool:
    return _are_allowed.get()


def require_leave(subject: str) -> None:
    if not are_allowed():
        raise NotInstalled(subject)


def once(folder: CachedFolder, subject: str, install: Callable[[Path], None]) -> Path:
    """The folder, into which `install` puts the subject unless that has been done."""
    if folder.built_at is None:
        require_leave(subject)
    return folder.get(install)
