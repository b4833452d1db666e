import compileall
import hashlib
import os
import shutil
from collections import Counter

import mutaflow.stages
import pytest
from platformdirs import user_cache_dir
from repositories import Repository
from toy import Toy

for service in ("TF_BUILD", "GITHUB_ACTIONS"):  # the runs that tests start must not publish to the one that runs them
    os.environ.pop(service, None)
# The tests keep their tools and workspaces apart from those of your own projects.
os.environ["MUTAFLOW_CACHE"] = user_cache_dir("mutaflow-tests")


def pytest_configure(config):
    """Compiles mutaflow once, as pip does. Under PYTHONDONTWRITEBYTECODE, every command would do it again."""
    if not hasattr(config, "workerinput"):
        for folder in (*mutaflow.__path__, *mutaflow.stages.__path__):
            compileall.compile_dir(folder, quiet=1)


def pytest_collection_modifyitems(items):
    """Puts the files with the most engine tests first, so that quick tests keep every core busy at the end."""
    engine_tests = Counter(item.path for item in items if item.get_closest_marker("engine"))
    items.sort(key=lambda item: -engine_tests[item.path])


@pytest.fixture
def warm_folder(tmp_path_factory):
    """Gives a path for a copy of these projects, at which there is nothing yet.

    Projects with the same packages get the same path, so they find their workspace restored and installed.
    """

    def path_for(*projects, name="project"):
        patterns = ("*.csproj", "package.json")
        manifests = [file for project in projects for pattern in patterns for file in sorted(project.rglob(pattern))]
        kind = hashlib.sha256(b"".join(file.read_bytes() for file in manifests)).hexdigest()[:8]
        folder = tmp_path_factory.getbasetemp() / f"warm-{kind}" / name
        if folder.exists():
            shutil.rmtree(folder)
        return folder

    return path_for


@pytest.fixture
def shop(tmp_path):
    """A project for the stand-in engine, after its first `baseline`."""
    project = Toy.create(tmp_path / "shop")
    project.run("baseline", expect=0)
    return project


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)
