import os

import pytest
from repositories import Repository

from mutaflow.compat import slice_runner, wrapper
from mutaflow.model.errors import Exit


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A repository as the current folder, with none of the old scripts' variables set."""
    unset = {*wrapper.VARIABLES.values(), "CI", "STRYKER_SINCE_TARGET", "MUTAFLOW_WORKERS", "MUTAFLOW_STRYKER_NET"}
    monkeypatch.setattr(os, "environ", {name: value for name, value in os.environ.items() if name not in unset})
    monkeypatch.chdir(tmp_path)
    repository = Repository(tmp_path)
    repository.shop()
    return repository


@pytest.fixture
def executed(monkeypatch):
    """Each pipeline and command line that a front end asks for. None is run: each ends as a failed build does."""
    calls = []
    for module in (wrapper, slice_runner):
        monkeypatch.setattr(module, "execute", lambda *call: calls.append(call) or Exit.RUN_FAILED)
    return calls
