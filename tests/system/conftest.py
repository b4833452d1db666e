import pytest
from driving import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
    (tmp_path / "clone").mkdir()
    return Project(tmp_path / "clone")
