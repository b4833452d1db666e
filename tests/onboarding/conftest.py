import pytest
from repositories import Repository


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)
