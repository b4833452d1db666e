"""Stopping work from another thread.

A token governs all that is done inside `with token.governing():`.
Cancelling it ends the child processes that were started there, and the work raises `Cancelled`.
A thread does not inherit the token, so work that is handed to one is wrapped in `inheriting`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

from mutaflow.model.errors import Cancelled, Exit

P = ParamSpec("P")
T = TypeVar("T")


class CancelToken:
    """A request to stop, which any thread may make. A token that has been cancelled stays so."""

    def __init__(self) -> None:
        self.signal: Exit | None = None
        """The signal for which it was cancelled, if any."""
        self._is_cancelled = False
        self._actions: list[Callable[[], object]] = []
        self._lock = threading.RLock()

    @property
    def is_cancelled(self) -> bool:
        return self._is_cancelled

    def cancel(self, signal: Exit | None = None) -> None:
        """Returns without waiting for the work to unwind."""
        with self._lock:
            self.signal = self.signal or signal
            # The flag comes first, so that a child that we end never passes for one that crashed.
            self._is_cancelled = True
            for action in list(self._actions):
                action()

    @contextmanager
    def governing(self) -> Iterator[None]:
        with _governed_by(self):
            raise_if_cancelled()
            yield

    @contextmanager
    def calling(self, action: Callable[[], object]) -> Iterator[None]:
        """Calls the action if the token is cancelled before the block ends."""
        with self._lock:
            self._actions.append(action)
        try:
            yield
        finally:
            with self._lock:
                self._actions.remove(action)


_NEVER_CANCELLED = CancelToken()
_current = ContextVar("cancel token", default=_NEVER_CANCELLED)


def current() -> CancelToken:
    return _current.get()


def raise_if_cancelled() -> None:
    if current().is_cancelled:
        raise Cancelled(current().signal)


def inheriting(work: Callable[P, T]) -> Callable[P, T]:
    """The same function, governed by this thread's token in whichever thread it is called."""
    token = current()

    def governed(*arguments: P.args, **keywords: P.kwargs) -> T:
        with _governed_by(token):
            return work(*arguments, **keywords)

    return governed


@contextmanager
def _governed_by(token: CancelToken) -> Iterator[None]:
    before = _current.set(token)
    try:
        yield
    finally:
        _current.reset(before)
