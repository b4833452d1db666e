"""Things that are slow to start and may outlive an edit: compilers, instrumenters and test hosts.

Inside `Residents.kept()` such a thing stays up between its uses, and a refresh does not end it.
Outside, it ends with each use. So the code that uses one is the same for a command and for a day.
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from mutaflow.model.errors import Cancelled
from mutaflow.system import environment
from mutaflow.system.cancellation import CancelToken

T = TypeVar("T")


@dataclass
class _Resident:
    version: Hashable
    value: Any = None
    stack: ExitStack = field(default_factory=ExitStack)
    token: CancelToken = field(default_factory=CancelToken)
    """Its processes are started under this token, so that they outlive the first operation's."""

    def close(self) -> None:
        with CancelToken().governing():
            self.stack.close()


class Residents:
    """The things that one project keeps up."""

    def __init__(self) -> None:
        self.outlive_edits = False
        """True in a process that waits for edits, where a slow start pays off over many rounds."""
        self._idle: dict[Hashable, _Resident] = {}
        self._keepers = 0
        self._lock = threading.Lock()

    @property
    def are_up(self) -> bool:
        """Whether anything waits for its next use."""
        return bool(self._idle)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Keeps each thing up until the outermost such block ends."""
        with self._lock:
            self._keepers += 1
        try:
            yield
        finally:
            with self._lock:
                self._keepers -= 1
                is_last = not self._keepers
            if is_last:
                self.end_all()

    @contextmanager
    def using(
        self,
        key: Hashable,
        version: Hashable,
        start: Callable[[], AbstractContextManager[T]],
        *,
        outlives_a_cancel: bool = False,
        runs_tests: bool = True,
    ) -> Iterator[T]:
        """Lends the thing of this key to one caller. It starts anew if its version is another.

        An error in the block ends it, since its state is then unknown.
        A process keeps the variables of its start, and a command from another terminal has others.
        So they are part of the version of a thing that runs tests. What a parser or a compiler makes
        is cached on disk whatever the variables are.
        """
        if runs_tests:
            version = version, frozenset(environment.inherited().items())
        with self._lock:
            resident = self._idle.pop(key, None)
        if resident and resident.version != version:
            resident.close()
            resident = None
        if not resident:
            resident = _Resident(version)
            with resident.token.governing():
                resident.value = resident.stack.enter_context(start())
        is_sound = False
        try:
            yield resident.value
            is_sound = True
        except Cancelled:
            is_sound = outlives_a_cancel
            raise
        finally:
            with self._lock:
                is_kept = is_sound and self._keepers and self._idle.setdefault(key, resident) is resident
            if not is_kept:
                resident.close()

    def end_all(self) -> None:
        """Ends each thing that is not lent."""
        with self._lock:
            residents, self._idle = self._idle, {}
        with ExitStack() as stack:
            for resident in residents.values():
                stack.callback(resident.close)
