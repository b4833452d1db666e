"""`serve` on the real engines, for a client that is made of the protocol's own packages."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

PACKAGES = ("mutation-server-protocol@0.4.1", "vscode-jsonrpc@10.0.2")
JS = "js-edits/test-helper/before", cases.JS, "src/main.js", "x + 1", "x > 0 ? x + 1 : 1"
DOTNET = "dotnet-edits/base", cases.DOTNET, "src/Lib/Area.cs", "width * height", "width < 0 ? 0 : width * height"


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    (folder / "package.json").write_text("{}")
    argv = [shutil.which("npm"), "install", "--ignore-scripts", "--no-audit", "--prefer-offline", *PACKAGES]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    return shutil.copy(Path(__file__).with_name("extension.mjs"), folder)


@pytest.mark.parametrize(("name", "target", "file", "old", "new"), [JS, *cases.in_the_matrix(DOTNET)])
def test_the_editor_shows_the_verdicts_of_a_run(extension, warm_folder, name, target, file, old, new):
    project = Project.copy(name, warm_folder(PROJECTS / name))
    project.declare(shop={**target, "mutate": [file]})
    project.run("init", "--editor", "vscode", expect=0)
    argv, env = ["node", extension, project.root, file, old, new], {**os.environ, **project.environment(None)}
    shown = json.loads(subprocess.run(argv, env=env, check=True, stdout=subprocess.PIPE).stdout)

    assert shown["version"] == "0.4.0"
    assert shown["opened"].keys() != shown["saved"].keys() == shown["all"].keys()
    assert 0 < len(shown["one"]) < len(shown["all"])
    assert shown["streamed"] and shown["streamed"].items() | shown["one"].items() <= shown["all"].items()

    project.run("report", expect=0)
    assert project.last_run()["engine_invocations"] == 0
    reported = {"{0} {5}({1}:{2}-{3}:{4}) ({6})".format(*key): status for key, status in project.verdicts().items()}
    assert reported.items() <= shown["all"].items()
