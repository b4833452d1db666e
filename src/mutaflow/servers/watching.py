"""`watch`: runs a round after each change, and between rounds the commands of other terminals.

The main thread only decides what comes next. It hears of everything through one queue, and a second
thread does one piece of work at a time. A round that is cancelled has left its verdicts in the
journal, so the next one goes on from them.
"""

import gc
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from mutaflow.model.errors import Exit, Interrupted, MutaflowError, RunFailed
from mutaflow.pipeline import projects
from mutaflow.servers import callers
from mutaflow.servers.callers import Caller, Perform
from mutaflow.servers.file_changes import FolderWatcher, SeenFiles
from mutaflow.servers.rounds import Round
from mutaflow.system import console, processes

_News = set[str] | SeenFiles | Caller | MutaflowError | None
"""Paths with events, a round's look at the files, a call, the watcher's failure, or the end of the work."""

_MOMENT = 0.25
_SECONDS_TO_UNWIND = 10
_LARGEST_LOG = 100_000_000
_MOST_ECHOES = 3
_DECLARE_IT = "If a stage writes it, name it in that stage's `outputs`."


def watch(file: Path, perform: Perform) -> Exit:
    """Watches the pipeline in this file until a signal comes, and gives that signal's exit code."""
    news: SimpleQueue[_News] = SimpleQueue()
    try:
        with (
            projects.resident() as residence,
            closing(FolderWatcher(news.put)) as folders,
            closing(_Watch(file, residence, folders, news, perform)) as loop,
            callers.accepted(file.parent, news.put),
        ):
            console.show(loop.banner, pid=os.getpid())
            while True:
                loop.step()
    except Interrupted as interruption:
        return interruption.exit


class _Watch:
    def __init__(
        self,
        file: Path,
        residence: projects.Residence,
        folders: FolderWatcher,
        news: SimpleQueue[_News],
        perform: Perform,
    ) -> None:
        self.banner = f"Watching as process {os.getpid()} since {time.strftime('%H:%M:%S')}. Ctrl+C ends it."
        self._file = file
        self._residence = residence
        self._folders = folders
        self._news = news
        self._perform = perform
        self._work: Round | Caller | None = None
        self._thread: threading.Thread | None = None
        self._callers: deque[Caller] = deque()
        self._seen: SeenFiles | None = None
        self._touched: set[str] = set()
        """The paths with events that have not been looked at."""
        self._touched_lately: set[str] = set()
        """All paths with events since the last round began."""
        self._changed: set[str] = set()
        """The files that differ from what the last round saw."""
        self._last_round: Round | None = None
        self._echoes: list[frozenset[str]] = []
        """The changes of the latest rounds, as far back as each may be the work of the round before."""
        self._outputs: set[str] = set()
        """The files that a stage has turned out to write, without saying so."""
        self._is_round_due = True
        self._has_met_an_edit = False

    def step(self) -> None:
        processes.raise_if_interrupted()  # Python drops what a signal raises inside a finalizer
        self._look_at_the_files()
        self._drop_callers_that_left()
        if isinstance(self._work, Round) and self._is_someone_out_of_patience():
            self._work.token.cancel()
        if not self._work:
            self._start_what_is_next()
        with suppress(Empty):
            self._take(self._news.get(timeout=_MOMENT))

    def close(self) -> None:
        if self._work and self._thread:
            if isinstance(self._work, Caller):
                self._work.dismiss()
            self._work.token.cancel()
            self._thread.join(_SECONDS_TO_UNWIND)

    def _take(self, news: _News) -> None:
        match news:
            case set():
                self._touched |= news
                self._touched_lately |= news
            case SeenFiles():
                self._touched |= self._touched_lately  # this look may have taken them in, or not
                self._seen, self._changed = news, set()
                self._folders.follow(news.tree.top, news.quiet_folders)
            case Caller():
                self._callers.append(news)
                if self._work:
                    news.say("waiting for `mutaflow watch` to finish its work in this folder")
            case MutaflowError():
                raise news
            case None:
                self._finish()

    # Changes

    def _look_at_the_files(self) -> None:
        """It waits while the process has a caller's variables, and while a newer look is on its way."""
        if not (self._touched and self._seen) or isinstance(self._work, Caller) or not self._news.empty():
            return
        seen, touched, self._touched = self._seen, self._touched, set()
        try:
            changed = seen.changed_at(touched)
        except (MutaflowError, OSError):  # the round meets the same, and shows it
            changed = {seen.tree.relative(Path(place)) for place in touched}
        self._folders.follow(seen.tree.top, seen.quiet_folders)
        self._changed |= {path for path in changed - self._outputs if not self._is_our_log(seen.tree.root / path)}
        work = self._work
        if isinstance(work, Round) and work.has_seen(seen) and any(map(work.is_outdated_by, self._changed)):
            work.token.cancel()

    def _is_our_log(self, file: Path) -> bool:
        """Whether our output is piped into this file. Each round would otherwise start the next."""
        with suppress(OSError), file.open("rb") as opened:
            return self.banner.encode() in opened.read(_LARGEST_LOG)
        return False

    # Work

    def _drop_callers_that_left(self) -> None:
        for caller in [caller for caller in self._callers if caller.token.is_cancelled]:
            self._callers.remove(caller)
            caller.dismiss()

    def _is_someone_out_of_patience(self) -> bool:
        return any(caller.deadline <= time.monotonic() for caller in self._callers)

    def _start_what_is_next(self) -> None:
        """A round comes before a call, which then finds its verdicts in the ledger."""
        if not self._news.empty():
            return
        if self._changed and not self._is_round_due and self._is_feeding_itself():
            console.warn(f"each round changes {min(self._changed)}, which now starts none. {_DECLARE_IT}")
            self._outputs |= self._changed
            self._changed = set()
        if (self._is_round_due or self._changed) and not self._is_someone_out_of_patience():
            is_last_try = self._has_met_an_edit and not self._changed
            next_round = Round(self._file, self._residence, self._changed, self._news.put, is_last_try=is_last_try)
            self._is_round_due, self._changed, self._touched_lately = False, set(), set()
            self._start(next_round, next_round.perform)
        elif self._callers:
            caller = min(self._callers, key=lambda caller: caller.deadline)
            self._callers.remove(caller)
            console.say("working for another terminal or program", command=caller.call.argv)
            self._start(caller, lambda: caller.serve(self._perform))

    def _is_feeding_itself(self) -> bool:
        """Whether a user's stage has written these same files in each of the last rounds."""
        last = self._last_round
        is_an_echo = last and all(last.may_have_written(path) for path in self._changed)
        self._echoes = [*self._echoes, frozenset(self._changed)][-_MOST_ECHOES:] if is_an_echo else []
        return self._echoes.count(frozenset(self._changed)) == _MOST_ECHOES

    def _start(self, work: Round | Caller, perform: Callable[[], None]) -> None:
        def perform_and_tell() -> None:
            try:
                perform()
            finally:
                self._news.put(None)

        self._work, self._thread = work, threading.Thread(target=perform_and_tell, daemon=True)
        self._thread.start()

    def _finish(self) -> None:
        work, self._work = self._work, None
        if isinstance(work, Round):
            self._last_round, self._is_round_due = work, not work.is_finished
            self._has_met_an_edit = not (work.is_finished or work.token.is_cancelled)
            if self._has_met_an_edit:
                self._touched.add(str(self._file.parent))
            if not work.is_finished:
                console.say("the round is put off, and keeps its verdicts so far", round="cancelled")
            elif not self._seen:
                raise RunFailed("the files cannot be listed, so they cannot be watched", "Mend the error above.")
        if not (self._is_round_due or self._changed or self._callers):
            gc.collect()  # it is rare otherwise, and nobody is waiting now
