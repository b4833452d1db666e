import compileall
import hashlib
import os
import shutil
import subprocess
import sys
from collections import Counter

import mutaflow.stages
import pytest
from platformdirs import user_cache_dir
from repositories import Repository
from toy import Toy

from mutaflow.languages.dotnet.tools import ENV_FOR_TOOLS, find_dotnet

# The runs that tests start must not publish to the service that runs them.
for service in ("TF_BUILD", "GITHUB_ACTIONS", "GITHUB_BASE_REF", "GITLAB_CI", "SYSTEM_PULLREQUEST_PULLREQUESTID"):
    os.environ.pop(service, None)
# The tests keep their tools and workspaces apart from those of your own projects.
os.environ["MUTAFLOW_CACHE"] = user_cache_dir("mutaflow-tests")

MSBUILD_HOOK = "CustomAfterMicrosoftCommonTargets"
"""MSBuild imports the file that this variable names into every project."""
FEW_TESTS = 3
"""So many tests can wait at one worker of pytest-xdist, while the others have nothing to do."""


def pytest_configure(config):
    """Has Python compile each file once, even under PYTHONDONTWRITEBYTECODE.

    Otherwise every command would compile mutaflow again, and every worker the tests.
    """
    sys.dont_write_bytecode = False
    if not hasattr(config, "workerinput"):
        for folder in (*mutaflow.__path__, *mutaflow.stages.__path__):
            compileall.compile_dir(folder, quiet=1)


def pytest_itemcollected(item):
    if not any(map(item.get_closest_marker, ("engine", "process", "matrix"))):
        item.add_marker("quick")


@pytest.hookimpl(trylast=True)  # so that deselected tests do not count
def pytest_collection_modifyitems(items):
    """Orders the files so that the workers end together.

    A worker with few tests left takes more, however long those few are. So the files of a few long
    tests come first. The other engine tests follow, most first, and the quick tests fill the end.
    """
    engine_tests = Counter(item.path for item in items if item.get_closest_marker("engine"))

    def place(item):
        count = engine_tests[item.path]
        return not 0 < count <= FEW_TESTS, -count

    items.sort(key=place)


@pytest.fixture(scope="session", autouse=True)
def no_wait_for_the_disk():
    """Turns `fsync` off in this process. Only a power cut could tell the difference."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture(scope="session")
def has_engine_tests(request):
    return any(item.get_closest_marker("engine") for item in request.session.items)


@pytest.fixture(scope="session", autouse=True)
def empty_cache_without_engines(has_engine_tests, tmp_path_factory):
    """Only engines gain from the lasting cache. Other tests would stop to prune their old workspaces."""
    if not has_engine_tests:
        os.environ["MUTAFLOW_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def shared_compiler(has_engine_tests, tmp_path_factory):
    """Keeps one C# compiler running for all the builds of this process's engine tests.

    mutaflow starts a new one for each build, and that start is most of a tiny project's build.
    """
    dotnet = find_dotnet()
    if not (has_engine_tests and dotnet) or sys.platform == "win32":
        yield
        return
    pipe = f"mutaflow-tests-{os.getpid()}"
    hook = tmp_path_factory.mktemp("compiler") / "shared.targets"
    setting = f"<SharedCompilationId>{pipe}</SharedCompilationId>"
    hook.write_text(f"<Project><PropertyGroup>{setting}</PropertyGroup></Project>")
    argv = [dotnet.program, "exec", dotnet.roslyn / "VBCSCompiler.dll", f"-pipename:{pipe}"]
    env = {**os.environ, **dotnet.env, **ENV_FOR_TOOLS}
    with (
        subprocess.Popen(argv, cwd=dotnet.root, env=env, stdout=subprocess.DEVNULL) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv(MSBUILD_HOOK, str(hook))
        yield
        server.terminate()


@pytest.fixture
def no_shared_compiler(monkeypatch):
    """Lets each build start its own compiler, as on a user's machine."""
    monkeypatch.delenv(MSBUILD_HOOK, raising=False)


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
