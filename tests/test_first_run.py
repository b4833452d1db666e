"""What a new user does: install mutaflow and use it, or clone this repository and run the examples."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

ROOT = Path(__file__).parent.parent
LITTER = shutil.ignore_patterns("__pycache__", "node_modules", "bin", "obj")


def call(*argv, cwd):
    ended = subprocess.run(argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def committed_copy(folder, *names):
    folder.mkdir()
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=LITTER)
        else:
            shutil.copy(ROOT / name, folder)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        call("git", *arguments, cwd=folder)
    return folder


def installed(requirement, folder):
    """The `mutaflow` of a new environment, which borrows this one's libraries, but not its editable install."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    Path(paths["purelib"], "libraries.pth").write_text("\n".join(site.getsitepackages()))
    python, offline = Path(paths["scripts"], "python"), ("--no-index", "--no-deps", "--no-build-isolation")
    call(python, "-m", "pip", "install", "--ignore-installed", *offline, requirement, cwd=folder)
    found = call(python, "-c", "import mutaflow.stages as stages; print(stages.__file__)", cwd=folder)
    assert Path(found.strip()).is_relative_to(folder)
    return Path(paths["scripts"], "mutaflow")


def test_a_wheel_and_a_git_install_each_run_init_baseline_and_verify(tmp_path):
    source = committed_copy(tmp_path / "source", "src", "stages", "templates", "pyproject.toml", "README.md")
    call(sys.executable, "-m", "build", "--no-isolation", "--wheel", cwd=source)
    uses = {
        next(source.glob("dist/*.whl")): "dotnet-runs/xunit2",
        f"git+{source.as_uri()}": "js-edits/test-helper/before",
    }
    for number, (requirement, name) in enumerate(uses.items()):
        mutaflow = installed(requirement, tmp_path / f"environment-{number}")
        project = Project(shutil.copytree(PROJECTS / name, tmp_path / f"project-{number}"))
        for command in ("init", "baseline", "verify"):
            call(mutaflow, command, cwd=project.root)
        assert "Killed" in project.verdicts().values()


def test_doit_verify_passes_on_the_examples_with_the_committed_baseline(tmp_path):
    names = ("examples", "pipeline.yaml", "dodo.py", "mutation-baseline.json")
    clone = Project(committed_copy(tmp_path / "clone", *names))
    call(sys.executable, "-m", "doit", "verify", cwd=clone.root)
    call(sys.executable, "-m", "doit", "baseline", cwd=clone.root)
    assert call("git", "status", "--porcelain", cwd=clone.root) == ""
    for example in ("billing", "booking"):
        statuses = [status for (file, *_), status in clone.verdicts().items() if file.startswith(f"examples/{example}")]
        assert 40 <= len(statuses) <= 80
        assert "Timeout" not in statuses
