import subprocess
import sys

import pytest
from ending import ends

from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.system import processes

SLEEPER = "import subprocess, sys; print(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)']).pid)"


def python(source):
    return [sys.executable, "-S", "-u", "-c", source]


def test_capture_feeds_input_and_keeps_streams_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("GONE", "1")
    source = "import os, sys; print(input(), os.environ['NEW'], 'GONE' in os.environ); sys.exit('bad')"
    finished = processes.capture(python(source), cwd=tmp_path, env={"NEW": "2", "GONE": None}, feed=b"1\n")
    assert (finished.code, finished.output.strip(), finished.errors.strip()) == (1, "1 2 False", "bad")


def test_a_missing_program_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="no-such-program"):
        processes.capture(["no-such-program"], cwd=tmp_path)


def test_run_adds_to_the_log_and_splits_no_character(tmp_path):
    source = (
        "import os, time\nos.write(1, b'a\\xc3')\n"
        "while not os.path.exists('heard'): time.sleep(0.01)\nos.write(2, b'\\xa9\\r\\n')"
    )
    (tmp_path / "log").write_bytes(b"before\n")
    finished = processes.run(
        python(source), cwd=tmp_path, log=tmp_path / "log", watch=lambda _: (tmp_path / "heard").touch()
    )
    assert finished.output == "aé\n"
    assert (tmp_path / "log").read_bytes() == "before\naé\n".encode()


def test_what_a_tool_leaves_running_is_ended(tmp_path):
    assert ends(int(processes.run(python(SLEEPER), cwd=tmp_path, log=tmp_path / "log").output))


def test_a_silent_tool_is_ended(tmp_path):
    with pytest.raises(RunFailed, match=r"no sign of life for 0\.1 s"):
        processes.run(python("import time; time.sleep(99)"), cwd=tmp_path, log=tmp_path / "log", max_silence=0.1)


def test_a_watcher_that_raises_ends_the_tool(tmp_path):
    def watch(piece):
        raise RunFailed(piece)

    with pytest.raises(RunFailed) as raised:
        processes.run(python(f"{SLEEPER}; import time; time.sleep(99)"), cwd=tmp_path, log=tmp_path / "l", watch=watch)
    assert ends(int(raised.value.what))


def test_children_and_grandchildren_end_when_we_are_killed(tmp_path):
    tool = python(f"{SLEEPER}; import time; time.sleep(99)")
    source = (
        "from pathlib import Path; from mutaflow.system import processes\n"
        f"processes.run({tool!r}, cwd=Path(), log=Path('log'), watch=lambda piece: print(piece, flush=True))"
    )
    with subprocess.Popen([sys.executable, "-c", source], cwd=tmp_path, stdout=subprocess.PIPE) as us:
        grandchild = int(us.stdout.readline())
        us.kill()
    assert ends(grandchild)
