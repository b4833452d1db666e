import subprocess
import sys

import psutil
import pytest
from ending import ends

from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.system import processes
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import sync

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


@pytest.mark.process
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


def detaching(env):
    """Prints the pid of a process in a session of its own, whose parent then ends."""
    sleeper = f"[sys.executable, '-S', '-c', 'import time; time.sleep(99)'], env={env}, start_new_session=True"
    nowhere = "stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL"
    return python(f"import subprocess, sys; print(subprocess.Popen({sleeper}, {nowhere}).pid)")


only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it relies on a resource limit of Linux")


@pytest.mark.process
@pytest.mark.parametrize("env", ["None", pytest.param("{}", marks=only_on_linux)])
@pytest.mark.parametrize("ending", ["close", "kill"])
def test_a_detached_process_lasts_as_long_as_we_do_and_no_longer(tmp_path, env, ending):
    source = (
        "import sys; from pathlib import Path; from mutaflow.system import processes\n"
        f"print(processes.capture({detaching(env)!r}, cwd=Path()).output, flush=True); sys.stdin.read()"
    )
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(python("input()"), stdin=pipe) as bystander,
        subprocess.Popen([sys.executable, "-c", source], cwd=tmp_path, stdin=pipe, stdout=pipe) as us,
    ):
        detached = int(us.stdout.readline())
        assert psutil.Process(detached).status() != psutil.STATUS_ZOMBIE
        (us.kill if ending == "kill" else us.stdin.close)()
        assert ends(detached)
        assert bystander.poll() is None
        bystander.kill()


@only_on_linux
def test_what_a_test_detaches_ends_with_that_test(project):
    space = sync(Tree(project.root), "any")
    with processes.started(python("input()"), cwd=space.root, stdin=subprocess.PIPE) as other_worker:
        assert ends(int(processes.capture(detaching("{}"), cwd=space.root).output))
        assert other_worker.poll() is None


def test_a_signal_that_meets_a_finalizer_prints_no_traceback():
    source = """
import signal
from mutaflow.system import processes

class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

with processes.handle_signals():
    Doomed()
    try:
        processes.raise_if_interrupted()
    except BaseException as error:
        print(type(error).__name__)
"""
    ended = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, check=False)
    assert (ended.stdout.strip(), ended.stderr) == ("Interrupted", "")
