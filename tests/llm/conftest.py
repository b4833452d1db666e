import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from llm.services import KEY, PRICES, Program, Server, Step, claude_reply, command_reply

from mutaflow.llm import asking
from mutaflow.llm.settings import PROVIDERS, Settings, settings_of
from mutaflow.system import credentials


@dataclass(frozen=True)
class Far:
    """A provider, and the stand-in that it talks to."""

    name: str
    service: Server | Program
    url: str
    root: Path

    def asker(self, **given):
        own = {"command": ["claude"]} if self.name == "command" else {"base_url": self.url}
        block = {"provider": self.name, "model": "small", "prices": PRICES, **own, **given}
        return asking.asker_for(settings_of(block, "the test", Settings), self.root)


@pytest.fixture(scope="session")
def server():
    with Server() as started:
        yield started
        started.shutdown()


@pytest.fixture(params=PROVIDERS)
def far(request, server, tmp_path, monkeypatch):
    """PATH holds the stand-in alone, every address is the loopback server's, and every key is made up."""
    program = Program(tmp_path / "bin/claude", claude_reply if request.param == "claude-cli" else command_reply)
    for name in [*os.environ]:
        if name in credentials.WITHHELD or name.upper().startswith(("ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)
    addresses = {"ANTHROPIC_BASE_URL": server.url, "OPENAI_BASE_URL": server.url, "no_proxy": "*", "NO_PROXY": "*"}
    keys = {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}
    for name, value in {"PATH": str(program.path.parent), **addresses, **keys}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(asking, "BACKOFF_SECONDS", (0, 0))
    service = server if request.param in ("anthropic", "openai") else program
    service.play(Step())
    return Far(request.param, service, server.url, tmp_path)
