"""./dev, in a copy of the files that it reads, with stand-ins for the package managers."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BASICS = ("sh", "cat", "cksum", "dirname", "mkdir", "rm", "cp", "flock", "perl")

# Each stand-in notes its call. Where a pipe named `gate` exists, it says so there, and waits for an answer.
NOTE = 'echo "${0##*/} $*" >>"$NOTES/calls"\n'
PYTHON = NOTE + 'if [ "$2" = venv ]; then mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; fi\n'
MANAGER = (
    NOTE
    + """
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" "$2/conda-meta" "$2/lib/dotnet"
echo chatter; cat
if [ -p "$NOTES/gate" ]; then echo waiting >"$NOTES/gate"; read -r answer <"$NOTES/gate"; fi
cp "$NOTES/python" "$2/bin/python"
[ ! -e "$NOTES/broken" ]
"""
)


class Machine:
    def __init__(self, folder):
        self.notes, self.bin, self.clone = folder, folder / "bin", folder / "my clone [é]"
        self.bin.mkdir()
        self.clone.mkdir()
        for name in ("dev", "environment.yml", "pyproject.toml"):
            shutil.copy(ROOT / name, self.clone)
        for program in filter(None, map(shutil.which, BASICS)):
            (self.bin / Path(program).name).symlink_to(program)
        self.script(folder / "python", PYTHON)

    def script(self, path, text):
        path.write_text(f"#!/bin/sh\n{text}")
        path.chmod(0o755)

    def install(self, *managers):
        for name in managers:
            self.script(self.bin / name, MANAGER)

    def start(self, *command):
        pipe, env = subprocess.PIPE, {"PATH": str(self.bin), "NOTES": str(self.notes)}
        streams = {"stdin": pipe, "stdout": pipe, "stderr": pipe, "encoding": "utf-8"}
        return subprocess.Popen(
            [self.clone / "dev", *command], cwd=self.bin, env=env, start_new_session=True, **streams
        )

    def shell(self, script=":", feed=""):
        with self.start("sh", "-c", script) as process:
            output, errors = process.communicate(feed)
        return subprocess.CompletedProcess(script, process.returncode, output, errors)

    def start_and_hold(self):
        """A run that stands in the middle of creating the environment."""
        os.mkfifo(self.notes / "gate")
        process = self.start("sh", "-c", ":")
        assert (self.notes / "gate").read_text() == "waiting\n"
        return process

    def calls(self):
        """Those since the last look."""
        log = self.notes / "calls"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return lines

    def programs(self):
        return [call.split()[0] for call in self.calls()]


@pytest.fixture
def bare(tmp_path):
    return Machine(tmp_path.resolve())


@pytest.fixture
def machine(bare):
    bare.install("micromamba")
    return bare


@pytest.fixture
def warm(machine):
    machine.shell()
    machine.calls()
    return machine


def test_the_command_keeps_its_folder_input_output_and_exit_code(machine):
    ended = machine.shell("pwd; cat; exit 7", feed="fed\n")
    assert (ended.returncode, ended.stdout) == (7, f"{machine.bin}\nfed\n")


def test_the_command_finds_the_environment_with_telemetry_off(machine):
    ended = machine.shell('command -v python; echo "$DOTNET_ROOT"; echo $DOTNET_CLI_TELEMETRY_OPTOUT')
    env = machine.clone / ".dev/env"
    assert ended.stdout.splitlines() == [f"{env}/bin/python", f"{env}/lib/dotnet", "1"]


@pytest.mark.parametrize("present", [("micromamba", "mamba", "conda"), ("mamba", "conda"), ("conda",)])
def test_the_fastest_package_manager_is_used(bare, present):
    bare.install(*present)
    assert bare.shell().returncode == 0
    assert bare.programs() == [present[0], "python"]


def test_packages_come_from_conda_forge_alone(machine):
    machine.shell()
    create, install = machine.calls()
    assert "--override-channels --channel conda-forge" in create
    assert "--no-index" in install


def test_without_a_package_manager_it_uses_pip_and_names_what_is_missing(bare):
    bare.script(bare.bin / "python3", PYTHON)
    bare.script(bare.bin / "node", "")
    ended = bare.shell('echo "${DOTNET_ROOT-unset}"')
    assert ended.stdout == "unset\n"
    assert "dotnet is missing" in ended.stderr
    assert "Node is missing" not in ended.stderr
    assert bare.calls()[-1].endswith("--editable .[dev]")


def test_with_too_old_a_python_it_says_what_to_install(bare):
    bare.script(bare.bin / "python3", "exit 1")
    ended = bare.shell()
    assert ended.returncode == 3
    assert "Python 3.11 or later" in ended.stderr


def test_a_warm_run_installs_and_says_nothing(warm):
    assert warm.shell().stderr == ""
    assert warm.calls() == []


@pytest.mark.parametrize(
    ("file", "programs"), [("environment.yml", ["micromamba", "python"]), ("pyproject.toml", ["python"])]
)
def test_an_edit_repeats_the_steps_that_read_the_file(warm, file, programs):
    with (warm.clone / file).open("a") as edited:
        edited.write("# edited\n")
    warm.shell()
    assert warm.programs() == programs


def test_a_moved_clone_gets_a_new_environment(warm):
    warm.clone = warm.clone.rename(warm.clone.with_name("moved"))
    warm.shell()
    assert warm.programs() == ["micromamba", "python"]


def test_a_failed_install_runs_no_command_and_is_tried_again(machine):
    (machine.notes / "broken").touch()
    ended = machine.shell("echo ran")
    assert (ended.returncode, ended.stdout) == (3, "")
    (machine.notes / "broken").unlink()
    assert machine.shell("echo ran").stdout == "ran\n"


@pytest.mark.parametrize("missing", ["flock", "perl"])
def test_two_runs_at_once_create_one_environment(machine, missing):
    if all((machine.bin / name).exists() for name in ("flock", "perl")):
        (machine.bin / missing).unlink()
    with machine.start_and_hold() as first, machine.start("sh", "-c", ":") as second:
        assert "waiting" in second.stderr.readline()
        (machine.notes / "gate").write_text("go\n")
        assert (first.wait(), second.wait()) == (0, 0)
    assert machine.programs() == ["micromamba", "python"]


def test_the_run_after_a_kill_starts_afresh(machine):
    with machine.start_and_hold() as killed:
        os.killpg(killed.pid, signal.SIGKILL)
    (machine.notes / "gate").unlink()
    assert machine.shell("echo ran").stdout == "ran\n"
    assert machine.programs() == ["micromamba", "micromamba", "python"]


def test_no_command_is_a_usage_error(machine):
    with machine.start() as process:
        assert "usage" in process.stderr.read()
    assert process.returncode == 3
