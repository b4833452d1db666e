"""What only a process of its own can show: doit's entry point, signals, the lock and imports."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ending import ends

pytestmark = pytest.mark.process

DODO = (Path(__file__).parents[2] / "dodo.py").read_text()
PYTHON = json.dumps(sys.executable)
WAITS = """
import os, time
print("child", os.getpid(), flush=True)
while not os.path.exists("go"):
    time.sleep(0.02)
"""


def doit(project, *arguments):
    project.write("dodo.py", DODO)
    argv = [sys.executable, "-m", "doit", *arguments]
    return subprocess.Popen(argv, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def line_with(words, process):
    return next(line for line in process.stdout if words in line)


@pytest.fixture
def slow(here):
    here.write("waits.py", WAITS)
    here.write("s.py", "def run(context): pass")
    here.stages("first: {uses: ./s.py, inputs: []}", f"slow: {{run: [{PYTHON}, waits.py], needs: [first], inputs: []}}")
    yield here
    here.write("go", "")


def test_doit_shares_state_flags_and_exit_codes_and_leaves_nothing_behind(here, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    here.write("s.py", "def run(context): pass")
    here.write(
        "t.py",
        "from mutaflow.stage import *\nFLAGS = {'since': Option(str)}\ndef run(c): raise Untrusted(c.flags['since'])",
    )
    here.stages("a: {uses: ./s.py, inputs: []}", "b: {uses: ./t.py, needs: [a]}")
    with doit(here, "-f", "dodo.py", "-n", "2", "b", "--since", "x=y") as process:
        *_, printed, last = process.stdout.read().splitlines()
        assert printed == "x=y" and last.startswith("tested 0, reused 0")
    assert process.returncode == 4
    assert here.ran("a") == []
    left = {path.name for path in here.root.iterdir()}
    assert left == {"dodo.py", "pipeline.yaml", "s.py", "t.py", ".mutaflow", "StrykerOutput"}


@pytest.mark.parametrize(
    ("start", "threads", "sent", "code"),
    [
        (doit, "1", signal.SIGINT, 130),
        (doit, "2", signal.SIGTERM, 143),
        (lambda project, *arguments: project.start(*arguments), "2", signal.SIGKILL, -signal.SIGKILL),
    ],
    ids=["int", "term", "kill"],
)
def test_a_signal_ends_the_child_and_keeps_finished_work(slow, start, threads, sent, code):
    slow.write("StrykerOutput/last-run.json", '{"exit_code": 0}')
    with start(slow, "-n", threads, "slow") as process:
        child = int(line_with("child", process).split()[-1])
        process.send_signal(sent)
        assert "Traceback" not in process.stdout.read()
    assert process.returncode == code
    assert ends(child)
    recorded = (slow.root / "StrykerOutput/last-run.json").exists() and slow.last_run()["exit_code"]
    assert recorded == (code > 0 and code)
    slow.write("go", "")
    assert slow.ran("slow") == ["slow"]


def test_a_second_run_names_the_holder_waits_and_then_uses_its_work(slow):
    with slow.start("slow") as first:
        line_with("child", first)
        with slow.start("slow") as second:
            waiting = line_with("waiting for", second)
            slow.write("go", "")
            assert "slow: up to date" in second.stdout.read()
        first.stdout.read()
    assert f'"mutaflow slow" (pid {first.pid}, since 2' in waiting
    assert (first.returncode, second.returncode) == (0, 0)


def test_a_stage_that_calls_mutaflow_is_refused_and_does_not_hang(here):
    here.stages(f"a: {{run: [{PYTHON}, -m, mutaflow, a]}}")
    assert "would wait for it for ever" in here.call("a", expect=2)


def test_a_plain_run_imports_nothing_heavy(here):
    heavy = "{'rich', 'structlog', 'jinja2', 'psutil', 'wcmatch'}"
    here.write("s.py", f"import sys\ndef run(context): print('heavy:', {heavy} & set(sys.modules))")
    here.stages("a: {uses: ./s.py, inputs: [s.py]}")
    assert "heavy: set()" in here.run("a", expect=0).output
