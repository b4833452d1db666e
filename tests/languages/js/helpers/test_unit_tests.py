"""Runs the unit tests of the JavaScript helpers, which lie beside this file. They need Node alone."""

import re
import subprocess
from pathlib import Path

import pytest


@pytest.mark.process
def test_they_pass():
    files = sorted(Path(__file__).parent.glob("*.test.mjs"))
    assert files
    ended = subprocess.run(["node", "--test", "--test-reporter=tap", *files], capture_output=True, encoding="utf-8")
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert re.search(r"^# pass [1-9].*^# skipped 0$", ended.stdout, re.MULTILINE | re.DOTALL), ended.stdout
