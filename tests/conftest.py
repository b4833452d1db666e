import pytest
from toy import Toy


@pytest.fixture
def shop(tmp_path):
    """A project for the stand-in engine, after its first `baseline`."""
    project = Toy.create(tmp_path / "shop")
    project.run("baseline", expect=0)
    return project
