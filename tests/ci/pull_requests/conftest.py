import pytest

from mutaflow.ci import rest


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that were to be waited before each retry. None of them passes."""
    taken = []
    monkeypatch.setattr(rest, "sleep", taken.append)
    return taken
