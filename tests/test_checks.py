"""The workflow that runs the project's own checks."""

import subprocess
from pathlib import Path

import yaml

WORKFLOW = Path(__file__).parent.parent / ".github/workflows/checks.yml"


def test_the_workflow_is_valid_and_runs_the_script_of_checks():
    ended = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert {"run": ".ci/run"} in yaml.safe_load(WORKFLOW.read_bytes())["jobs"]["checks"]["steps"]


def test_it_also_runs_on_the_oldest_libraries_on_windows_and_on_macos():
    jobs = yaml.safe_load(WORKFLOW.read_bytes())["jobs"]
    assert {"run": ".ci/oldest"} in jobs["oldest"]["steps"]
    assert jobs["platforms"]["strategy"]["matrix"]["os"] == ["windows-latest", "macos-latest"]
