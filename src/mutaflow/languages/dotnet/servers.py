"""The helpers that stay up between questions and across edits: Roslyn and the Rewriter.

Each is lent by `run.residents` for one request at a time. So a failure of the build or of the
tests leaves it running, and only its own failure ends it.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.model.errors import Cancelled, RunFailed
from mutaflow.system import cancellation, processes, rpc
from mutaflow.system.run import Run

_SECONDS_TO_FINISH = 5
"""How long a cancelled request may go on where edits follow. A new start would cost as much."""
_LONG_LIVED = {"DOTNET_TC_CallCountingDelayMs": "64"}
"""Code that every edit runs is worth optimising, which a short-lived process puts off."""


class Failed(Exception):
    """A server has ended. It holds the first lines of what it said."""

    def __init__(self, said: list[str]) -> None:
        super().__init__(*said[:1])
        self.said = said

    def as_error(self, doing: str) -> RunFailed:
        remedy = "Run `mutaflow doctor` to check the toolchain."
        return RunFailed(f"the C# compiler ended while it was {doing}", remedy, self.said)


@dataclass
class Server:
    """A running helper."""

    client: rpc.Helper
    errors: IO[bytes]
    patience: float
    holds: object = None
    """Whoever has last loaded something into it."""

    def call(self, method: str, params: rpc.Params) -> Any:
        """The answer. It raises Failed if there is none.

        A cancel waits a little for the answer, and is then left for the caller's next step.
        """
        self.errors.seek(0)
        self.errors.truncate()
        self.client.request(method, params)
        deadline = time.monotonic() + self.patience
        try:
            while not isinstance(news := self.client.receive(), rpc.Reply):
                if not cancellation.current().is_cancelled:
                    deadline = time.monotonic() + self.patience
                elif time.monotonic() >= deadline:
                    raise Cancelled
        except rpc.Ended:
            raise Failed(self.said()[:12]) from None
        return news.value

    def said(self) -> list[str]:
        """What it has printed since the last request began."""
        self.errors.seek(0)
        return self.errors.read().decode(errors="replace").strip().splitlines()


@contextmanager
def lent(run: Run, program: Path, cwd: Path, env: processes.Env) -> Iterator[Server]:
    """The server of this program that runs in this folder. It is started if none is idle."""
    lasts = run.residents.outlive_edits

    @contextmanager
    def start() -> Iterator[Server]:
        argv, variables = [require_dotnet().program, program], {**env, **(_LONG_LIVED if lasts else {})}
        with (
            tempfile.TemporaryFile("a+b", buffering=0) as errors,
            rpc.started(argv, cwd=cwd, env=variables, errors=errors) as client,
        ):
            yield Server(client, errors, _SECONDS_TO_FINISH if lasts else 0)

    processes.raise_if_interrupted()
    using = partial(run.residents.using, (program.name, cwd), program, start, runs_tests=False)
    # An idle one may have been ended since, as for want of memory. That is no failure of a request.
    with run.residents.kept():
        with suppress(Failed), using() as idle:
            if idle.client.has_ended:
                raise Failed([])
        with using() as server:
            yield server
