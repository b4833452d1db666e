"""All the hosts of a session: one for each worker and suite, made when it is first wanted."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from mutaflow.languages.dotnet.host.host import Host, Recipe


class Hosts:
    def __init__(self, recipes: Mapping[str, Recipe]) -> None:
        self.recipes = recipes
        """By suite."""
        self.stop = threading.Event()
        """While it is set, every host gives up what it was asked."""
        self._hosts: dict[tuple[int, str], Host] = {}

    def of(self, worker: int, suite: str) -> Host:
        if (worker, suite) not in self._hosts:
            self._hosts[worker, suite] = Host(self.recipes[suite], self._name(worker, suite), self.stop)
        return self._hosts[worker, suite]

    def aside(self, suite: str, library: Path) -> closing[Host]:
        """A host that is no worker's."""
        return closing(Host(self.recipes[suite], self._name("aside", suite), self.stop, library))

    def close(self) -> None:
        with ExitStack() as stack:
            for host in self._hosts.values():
                stack.callback(host.close)

    def _name(self, worker: int | str, suite: str) -> str:
        return f"h{list(self.recipes).index(suite)}-{worker}"
