"""The Node helpers that stay up from one edit to the next: the instrumenter and the splitter.

Each also remembers its answer for each file on disk, so a new process redoes only what was edited.
helpers/answering.cjs holds the other side.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from mutaflow.languages.js.build import install_version, installation_for
from mutaflow.languages.js.frameworks import HELPERS
from mutaflow.model.config import Target
from mutaflow.system import own_code, processes, rpc
from mutaflow.system.files import digest, digest_of
from mutaflow.system.run import Run
from mutaflow.system.usage import Meter
from mutaflow.system.workspace import TOOL_CACHE, workspace


class HelperFailed(Exception):
    """The helper ended, or gave no answer in time. The message is what it printed."""


@dataclass(frozen=True)
class ResidentHelper:
    """How one helper starts. It starts anew when any of this is another."""

    script: str
    arguments: Sequence[Path]
    cwd: Path
    env: processes.Env
    rests_on: object = None
    """Whatever else it reads only once, besides the installed packages."""

    def ask(self, run: Run, target: Target, method: str, params: Mapping[str, object]) -> Any:
        places = [str(path) for path in (*self.arguments, self.cwd)]
        install = install_version(run.outermost, installation_for(run, target))
        version = digest_of([own_code.digest(), install, places, self.rests_on])
        folder = workspace(run.tree, "js/0").private / TOOL_CACHE / digest(self.script + target.name)[:8]
        memory = {"folder": str(folder), "version": version}
        key = self.script, target.name
        using = run.residents.using(key, version, self._started, outlives_a_cancel=True, runs_tests=False)
        with using as (helper, errors):
            helper.request(method, {**params, "memory": memory})
            try:
                return _result_of(helper, target.max_silence)
            except rpc.Ended as ended:
                errors.seek(0)
                raise HelperFailed(errors.read().decode(errors="replace") or str(ended)) from None

    @contextmanager
    def _started(self) -> Iterator[tuple[rpc.Helper, IO[bytes]]]:
        argv: processes.Argv = ["node", HELPERS / self.script, *self.arguments]
        with (
            tempfile.TemporaryFile() as errors,
            rpc.started(argv, cwd=self.cwd, env=self.env, errors=errors) as helper,
        ):
            yield helper, errors


def _result_of(helper: rpc.Helper, most_seconds: float) -> Any:
    meter = Meter(helper.pid)
    while not isinstance(reply := helper.receive(), rpc.Reply):
        processes.raise_if_interrupted()
        meter.look()
        if meter.seconds > most_seconds:
            raise HelperFailed(f"it gave no answer within {most_seconds:g} s")
    return reply.value
