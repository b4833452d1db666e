import re
import sys
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

import pytest
from doit.doit_cmd import DoitMain

from mutaflow.cli import COMMANDS
from mutaflow.cli.main import main
from mutaflow.pipeline.schema import RESERVED


@pytest.fixture
def command(monkeypatch, tmp_path):
    module = ModuleType("toy_command")
    module.seen = []
    module.configure = lambda parser: parser.add_argument("--size", type=int)
    module.main = module.seen.append
    monkeypatch.setitem(sys.modules, "toy_command", module)
    monkeypatch.setitem(COMMANDS, "toy", ("toy_command", "a toy"))
    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path))
    return module


def test_version_is_the_packages(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"mutaflow {version('mutaflow')}\n"


@pytest.mark.parametrize("words", [[], ["--help"], ["-h"], ["help"]])
def test_help_lists_every_command_and_stage(words, tmp_path, capsys):
    (tmp_path / "pipeline.yaml").write_text("stages: {badge: {run: [100%.sh]}, verify: {uses: verify}}")
    assert main(["-f", str(tmp_path), *words]) == 0
    output = capsys.readouterr().out
    listed = re.findall(r"^ {2,4}(\S+)  +\S", output, re.MULTILINE)
    built_in = [file.stem for file in (Path(__file__).parents[2] / "stages").glob("[a-z]*.py")]
    assert {"doctor", "changed", "extras"} < set(built_in)
    assert {*COMMANDS, *built_in, "run", "help", "badge"} <= set(listed)
    assert listed.count("verify") == 1 and "Runs 100%.sh." in output


def test_help_gives_that_of_a_command(capsys):
    assert main(["help", "explain"]) == 0
    assert capsys.readouterr().out.startswith("usage: mutaflow explain ")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    assert main([name, "--help"]) == 0
    assert f"usage: mutaflow {name}" in capsys.readouterr().out


def test_only_commands_are_reserved_and_all_of_doits():
    doits = {command.get_name() for command in DoitMain.DOIT_CMDS}
    assert doits <= set(RESERVED) <= {*COMMANDS, *doits}


def test_a_users_stage_keeps_its_name_when_a_later_command_takes_it(command, tmp_path, capsys):
    (tmp_path / "pipeline.yaml").write_text("version: 1\ntargets: {}\nstages: {toy: {uses: report}}\n")
    assert main(["-f", str(tmp_path), "toy"]) == 0
    assert "no targets" in capsys.readouterr().out and not command.seen


def test_a_command_gets_its_arguments_and_the_pipeline(command):
    assert main(["-f", "other.yaml", "toy", "--size", "3"]) == 0
    assert (command.seen[0].size, command.seen[0].pipeline) == (3, Path("other.yaml"))


@pytest.mark.parametrize("argv", [["toy", "--size", "x"], ["toy", "--odd"], ["--log", "xml", "toy"], ["-f"]])
def test_a_wrong_argument_exits_3(command, argv, capsys):
    assert main(argv) == 3
    assert "--help" in capsys.readouterr().err


def test_a_command_that_forwards_gets_what_it_does_not_know(command):
    command.FORWARDS = True
    main(["toy", "-f", "config.json", "--size", "1", "--log", "x", "--si"])
    assert command.seen[0].forwarded == ["-f", "config.json", "--log", "x", "--si"]


def test_a_bug_is_one_line_and_its_traceback_a_file(command, capsys, tmp_path):
    command.main = lambda arguments: 1 / 0
    assert main(["toy"]) == 2
    assert capsys.readouterr().err.startswith("mutaflow has a bug: ZeroDivisionError")
    assert "Traceback" in (tmp_path / "error.log").read_text()
