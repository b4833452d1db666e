import os

import pytest
from repositories import Repository
from toy import Toy

for service in ("TF_BUILD", "GITHUB_ACTIONS"):  # the runs that tests start must not publish to the one that runs them
    os.environ.pop(service, None)


@pytest.fixture
def shop(tmp_path):
    """A project for the stand-in engine, after its first `baseline`."""
    project = Toy.create(tmp_path / "shop")
    project.run("baseline", expect=0)
    return project


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)
