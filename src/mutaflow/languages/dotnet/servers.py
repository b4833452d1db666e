"""The helpers that stay up between questions and across edits: Roslyn and the Rewriter.

Each is lent by `run.residents` for one request at a time. So a failure of the build or of the
tests leaves it running, and only its own failure ends it.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.model.errors import Cancelled
from mutaflow.system import cancellation, processes, rpc
from mutaflow.system.run import Run

_SECONDS_TO_FINISH = 5
"""How long a cancelled request may go on where edits follow. A new start would cost as much."""


class Failed(Exception):
    """A server has ended. It holds the first lines of what it said."""

    def __init__(self, said: list[str]) -> None:
        super().__init__(*said[:1])
        self.said = said


@dataclass
class Server:
    """A running helper."""

    client: rpc.Client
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


def lent(run: Run, program: Path, cwd: Path, env: processes.Env) -> AbstractContextManager[Server]:
    """The server of this program that runs in this folder. It is started if none is idle."""

    @contextmanager
    def start() -> Iterator[Server]:
        lasts = run.residents.outlive_edits
        argv = [require_dotnet().program, program]
        with (
            tempfile.TemporaryFile("a+b", buffering=0) as errors,
            rpc.started(argv, cwd=cwd, env={**env, **_jit_settings(run, program)}, errors=errors) as client,
        ):
            yield Server(client, errors, _SECONDS_TO_FINISH if lasts else 0)

    processes.raise_if_interrupted()
    return run.residents.using((program.name, cwd), program, start, runs_tests=False)


def _jit_settings(run: Run, program: Path) -> dict[str, str]:
    if run.residents.outlive_edits:
        # Code that every edit runs is worth optimising, which a short-lived process puts off.
        return {"DOTNET_TC_CallCountingDelayMs": "64"}
    return {}
