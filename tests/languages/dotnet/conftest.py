import pytest
from driving import Project
from languages.dotnet.workspace import FILES, write

from mutaflow.languages.dotnet.runners.sandbox import Restorable
from mutaflow.languages.dotnet.tools import STRYKER_VARIABLE
from mutaflow.system.workspace import Workspace


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path / "top", tmp_path / "top", tmp_path / "private", tmp_path / "temp")
    for path, data in FILES.items():
        write(space.top / path, data)
    return space


@pytest.fixture
def files(space):
    return Restorable(space.top, lambda path: (space.top / path).write_bytes(FILES[path]))


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A library with one test project, in the places that `evaluated.LIBRARY` names."""
    monkeypatch.delenv(STRYKER_VARIABLE, raising=False)
    return Project.copy("dotnet-runs/xunit2", tmp_path / "project")
