"""`serve`: the Mutation Server Protocol, for the editors that are connected.

The main thread hears of everything through one queue, and a second thread answers one request at a
time. `discover` comes first. If it arrives during a test, it is answered from the last discovery
while no file has changed. Otherwise the test is cancelled, and goes on afterwards from its journal.
"""

import gc
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

import msgspec

from mutaflow.model.errors import Cancelled, Interrupted, MutaflowError, UsageError
from mutaflow.pipeline import boundary, projects
from mutaflow.pipeline.load import find, load
from mutaflow.servers import editor_work
from mutaflow.servers.editor_messages import (
    VERSION,
    Cancellation,
    Code,
    Id,
    Params,
    ProtocolError,
    Range,
    Request,
    frame,
    messages,
)
from mutaflow.servers.editor_work import Mutants, Question, Wanted
from mutaflow.servers.file_changes import SeenFiles, hashes_now
from mutaflow.system import console, processes
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.printable import printable
from mutaflow.system.tree import Tree, find_top

_PIECE = 1 << 16
_MOMENT = 0.25
_SECONDS_TO_UNWIND = 10


@dataclass(eq=False)
class _Client:
    write: Callable[[bytes], object]
    start: Path
    """What leads to its pipeline."""
    _sending: threading.Lock = field(default_factory=threading.Lock)

    def send(self, message: dict[str, object]) -> None:
        with self._sending, suppress(OSError, ValueError):  # it is gone, which its reader notices
            self.write(frame(message))

    def refuse(self, id: Id, code: Code, why: str) -> None:
        self.send({"id": id, "error": {"code": code, "message": printable(why)}})


@dataclass(eq=False)
class _Job:
    client: _Client
    request: Request
    token: CancelToken = field(default_factory=CancelToken)
    is_settled: bool = False
    """Whether it has its answer, or wants none."""

    @property
    def is_a_test(self) -> bool:
        return self.request.method == "mutationTest"


@dataclass(frozen=True)
class _Discovered:
    """What `discover` has found since the last change to a file."""

    file: Path
    seen: SeenFiles
    asked: frozenset[str]
    mutants: Mutants


class Server:
    def __init__(self, start: Path) -> None:
        """`start` leads to the pipeline. The paths in messages start at the current folder."""
        self._folder = Path.cwd()
        self._start = start.absolute()
        self._news: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._clients: set[_Client] = set()
        self._waiting: list[_Job] = []
        self._job: _Job | None = None
        self._thread: threading.Thread | None = None
        self._discovered: _Discovered | None = None
        self._resident = ExitStack()

    def serve_stdio(self) -> None:
        """It returns once the client has closed our input."""
        with _own_standard_output() as write, self._ending_all():
            self._connect(partial(os.read, 0, _PIECE), write)
            while self._clients:
                self._step()

    def serve_socket(self, address: str, port: int) -> None:
        """It serves one editor after another, or several at once, until a signal comes."""
        with _listening(address, port) as listener, _own_standard_output(), self._ending_all():
            host, port = listener.getsockname()[:2]
            console.say(f"listening on {host}, port {port}", address=host, port=port)
            threading.Thread(target=self._accept, args=[listener], daemon=True).start()
            while True:
                self._step()

    # Connections

    def _accept(self, listener: socket.socket) -> None:
        while listener.fileno() >= 0:
            with suppress(OSError):
                peer, _ = listener.accept()
                self._news.put(partial(self._connect, partial(peer.recv, _PIECE), peer.sendall, peer.close))

    def _connect(
        self,
        read: Callable[[], bytes],
        write: Callable[[bytes], object],
        close: Callable[[], None] = lambda: None,
    ) -> None:
        client = _Client(write, self._start)
        if not self._clients:
            self._resident.enter_context(projects.resident())
        self._clients.add(client)

        def listen() -> None:
            with suppress(OSError):
                for message in messages(read):
                    self._news.put(partial(self._take, client, message))
            self._news.put(partial(self._disconnect, client))
            self._news.put(close)

        threading.Thread(target=listen, daemon=True).start()

    def _disconnect(self, client: _Client) -> None:
        self._clients.remove(client)
        for job in self._jobs_of(client):
            self._drop(job)
        if not self._clients:
            self._end_all()

    @contextmanager
    def _ending_all(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._end_all()

    def _end_all(self) -> None:
        """Ends the work, and every child."""
        if self._job and self._thread:
            self._drop(self._job)
            self._thread.join(_SECONDS_TO_UNWIND)
        self._resident.close()

    # What comes next

    def _step(self) -> None:
        processes.raise_if_interrupted()  # Python drops what a signal raises inside a finalizer
        if self._waiting and not self._job and self._news.empty():
            job = self._job = min(self._waiting, key=lambda job: job.is_a_test)
            self._waiting.remove(job)
            self._thread = threading.Thread(target=self._work_on, args=[job], daemon=True)
            self._thread.start()
        try:
            news = self._news.get(timeout=_MOMENT)
        except Empty:
            return
        news()

    def _take(self, client: _Client, message: Request | Cancellation | ProtocolError) -> None:
        match message:
            case ProtocolError():
                client.refuse(message.id, message.code, str(message))
            case Cancellation():
                for job in self._jobs_of(client):
                    if job.request.id == message.id and not job.is_settled:
                        self._drop(job)
                        client.refuse(job.request.id, Code.CANCELLED, "the request was cancelled")
            case Request(method="configure"):
                self._answer(_Job(client, message), self._configure)
            case Request():
                self._queue(_Job(client, message))

    def _queue(self, job: _Job) -> None:
        if self._job and self._job.is_a_test and not job.is_a_test:
            self._answer(job, self._as_last_discovered)
            if job.is_settled:
                return
            self._job.token.cancel()
        self._waiting.append(job)

    def _work_on(self, job: _Job) -> None:
        try:
            self._answer(job, self._test if job.is_a_test else self._discover)
        finally:
            self._news.put(partial(self._finish, job))

    def _finish(self, job: _Job) -> None:
        self._job = None
        if not job.is_settled:
            self._waiting.insert(0, _Job(job.client, job.request))
        if not self._waiting:
            gc.collect()  # it is rare otherwise, and nobody is waiting now

    def _jobs_of(self, client: _Client) -> list[_Job]:
        return [job for job in (self._job, *self._waiting) if job and job.client is client]

    def _drop(self, job: _Job) -> None:
        job.is_settled = True
        job.token.cancel()
        if job in self._waiting:
            self._waiting.remove(job)

    def _answer(self, job: _Job, method: Callable[[_Job], object | None]) -> None:
        """Sends the method's result or error. If it has none or is cancelled, the job stays open."""
        client, id = job.client, job.request.id
        try:
            with job.token.governing():
                result = method(job)
            if result is None or job.is_settled:
                return
            client.send({"id": id, "result": result})
        except Cancelled:
            return
        except Interrupted:
            if threading.current_thread() is threading.main_thread():
                raise
        except ProtocolError as error:
            client.refuse(id, error.code, str(error))
        except Exception as error:
            client.refuse(id, Code.FAILED, str(boundary.tell(error)))
        job.is_settled = True

    # The methods

    def _configure(self, job: _Job) -> object:
        job.client.start = self._start
        if path := job.request.params.config_file_path:
            file = self._within(self._top(), path)
            if file.suffix not in (".yaml", ".yml"):  # the setting may be left from Stryker's own server
                console.warn(f"{path} is no pipeline, so it is passed over")
            elif not file.is_file():
                raise ProtocolError(Code.INVALID_PARAMS, f"{path} is no file of the repository")
            else:
                job.client.start = file
        return {"version": VERSION}

    def _discover(self, job: _Job) -> object:
        file = find(job.client.start)
        own = hashes_now(file.parent, [file.name])
        pipeline = load(file)
        wanted = self._wanted(pipeline.tree, Params(files=job.request.params.files))
        seen = SeenFiles.of(pipeline.tree, (), own)
        question = Question(str(file), False, {path: Wanted(is_whole=True) for path in wanted})
        mutants = editor_work.answer(question, lambda _: None) if wanted else {}

        asked, last = frozenset(wanted), self._discovered
        if last and last.file == file and last.seen.hashes == seen.hashes:
            asked, mutants = asked | last.asked, last.mutants | mutants
        self._discovered = _Discovered(file, seen, asked, mutants)
        return self._result(pipeline.root, _chosen(mutants, wanted))

    def _as_last_discovered(self, job: _Job) -> object | None:
        last = self._discovered
        if not last or last.file != find(job.client.start) or last.seen.changed():
            return None
        tree = last.seen.tree
        wanted = self._wanted(tree, Params(files=job.request.params.files))
        return self._result(tree.root, _chosen(last.mutants, wanted)) if wanted.keys() <= last.asked else None

    def _test(self, job: _Job) -> object:
        file = find(job.client.start)
        pipeline = load(file)

        def report(mutants: Mutants) -> None:
            progress = self._result(pipeline.root, mutants)
            job.client.send({"method": "reportMutationTestProgress", "params": progress})

        question = Question(str(file), True, self._wanted(pipeline.tree, job.request.params))
        return self._result(pipeline.root, editor_work.answer(question, report))

    # Paths

    def _wanted(self, tree: Tree, params: Params) -> dict[str, Wanted]:
        """What a request asks for, by the files of the tree. A path that names none is passed over."""
        wanted: dict[str, Wanted] = {}

        def at(path: str) -> list[Wanted]:
            named = tree.relative(self._within(tree.top, path))
            files = [named] if named in tree.files else tree.under(named)
            return [wanted.setdefault(file, Wanted()) for file in files if file not in ignored]

        ignored = tree.git_ignored
        if params.mutants is not None:
            for path, named in params.mutants.items():
                for of_a_file in at(path):
                    of_a_file.ids.update(mutant.id for mutant in named.mutants)
        elif params.files is not None:
            for place in params.files:
                for of_a_file in at(place.path):
                    of_a_file.is_whole |= not place.range
                    of_a_file.ranges += [place.range] if place.range else []
        else:
            return {file: Wanted(is_whole=True) for file in tree.files if file not in ignored}
        return wanted

    def _within(self, top: Path, path: str) -> Path:
        """The place that a path names. An editor may know the repository through a link."""
        with suppress(OSError, ValueError, RuntimeError):
            spelt = Path(os.path.normpath(self._folder / path))
            if (real := spelt.resolve()).is_relative_to(top):
                return spelt if spelt.is_relative_to(top) else real
        raise ProtocolError(Code.INVALID_PARAMS, f"{path} is outside the repository")

    def _top(self) -> Path:
        with suppress(MutaflowError):
            return find_top(find(self._start).parent)
        return self._folder

    def _result(self, root: Path, mutants: Mutants) -> object:
        def spelt(file: str) -> str:
            return Path(os.path.relpath(root / file, self._folder)).as_posix()

        return {"files": {spelt(file): {"mutants": listed} for file, listed in sorted(mutants.items())}}


def _chosen(mutants: Mutants, wanted: dict[str, Wanted]) -> Mutants:
    return {
        file: [one for one in listed if wanted[file].holds(one["id"], msgspec.convert(one["location"], Range))]
        for file, listed in mutants.items()
        if file in wanted
    }


@contextmanager
def _own_standard_output() -> Iterator[Callable[[bytes], None]]:
    """Gives the only way to standard output. Whatever else is printed goes to standard error."""
    original = os.dup(1)
    os.dup2(2, 1)

    def write(data: bytes) -> None:
        while data:
            data = data[os.write(original, data) :]

    try:
        yield write
    finally:
        os.dup2(original, 1)


def _listening(address: str, port: int) -> socket.socket:
    try:
        family, *_, place = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(place, family=family)
    except (OSError, UnicodeError) as error:
        why = str(error).partition(" (")[0]
        raise UsageError(f"port {port} of {address} cannot be opened: {why}", "Choose another.") from None
