"""The reference names every command, stage, flag and key, and quotes only messages that exist."""

import argparse
import ast
import json
import re
from importlib import import_module
from pathlib import Path

import pytest

from mutaflow.cli import COMMANDS
from mutaflow.cli.main import main
from mutaflow.model.errors import Exit
from mutaflow.pipeline.stage_code import built_in_names

ROOT = Path(__file__).parent.parent
FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
VARYING = re.compile(r"<[\w ]+>|mutation-baseline\.json|mutation-proposals|pipeline\.yaml")
"""The parts of a quoted message that the source fills in: placeholders, and our files' names."""
HOLE = "\0"


def page(name):
    return (ROOT / "docs/reference" / name).read_text("utf-8")


def section(name, heading):
    """The text under a heading of a page, up to the next heading."""
    found = re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", page(name), re.M | re.S)
    assert found, f"{name} has no heading {heading}"
    return found[1]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_a_section_with_exactly_its_flags(command):
    parser = argparse.ArgumentParser(add_help=False)
    parser.set_defaults(command=command)
    import_module(COMMANDS[command][0]).configure(parser)
    flags = {flag for action in parser._actions for flag in action.option_strings}

    text = section("commands.md", f"`{command}`")
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", text, re.M))
    assert set(FLAG.findall(first_cells)) <= flags <= set(FLAG.findall(text))


@pytest.mark.parametrize("name", built_in_names())
def test_a_stage_has_a_section_with_its_flags_and_one_with_its_options(name):
    stage = import_module(f"mutaflow.stages.{name}")
    flags = {f"--{flag.replace('_', '-')}" for flag in getattr(stage, "FLAGS", ())}
    assert flags <= set(FLAG.findall(section("commands.md", f"`{name}`")))
    assert f"`{name}`" in section("pipeline.md", "Stages")
    for option in getattr(stage, "OPTIONS", ()):
        assert f"`{option}`" in section("pipeline.md", f"`{name}`")


def test_every_option_in_the_help_is_listed(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert main(["--help"]) == 0
    flags = set(FLAG.findall(" ".join(re.findall(r"^  (-\S+(?: \S+)*)", capsys.readouterr().out, re.M))))
    listed = section("commands.md", "Options") + section("commands.md", "Running stages")
    assert {"--file", "--continue"} <= flags <= set(FLAG.findall(listed))


def test_the_exit_codes_are_those_of_the_source():
    listed = re.findall(r"^\| (\d+) \|", section("commands.md", "Exit codes"), re.M)
    assert list(map(int, listed)) == list(Exit)


def test_every_key_of_the_schema_is_explained():
    schema = json.loads((ROOT / "docs/pipeline.schema.json").read_bytes())
    keys = {key for kind in (schema, *schema["$defs"].values()) for key in kind.get("properties", ())}
    text = page("pipeline.md") + section("providers.md", "Settings")
    assert "min_yield" in keys
    assert {key for key in keys if f"`{key}`" not in text} == set()


def strings_in(source):
    """A module's strings apart from its docstrings, with a hole for each value in an f-string."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else HOLE for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield node.value


def with_holes(text):
    """The text with one hole wherever it varies, so that the page and the source can be compared."""
    return re.sub(f"{HOLE}+", HOLE, VARYING.sub(HOLE, text))


def test_a_reworded_message_is_not_found_and_a_docstring_does_not_count():
    source = "\n".join(strings_in('"""it is lost"""\nraise Error(f"{file} has " f"no {key}")'))
    assert with_holes("<file> has no <key>") in source
    assert with_holes("<file> lacks <key>") not in source
    assert "it is lost" not in source


def test_every_quoted_message_is_in_the_source():
    files = [*(ROOT / "src").rglob("*.py"), *(ROOT / "stages").glob("*.py")]
    source = with_holes("\n".join(text for file in files for text in strings_in(file.read_bytes())))
    messages = "".join(re.findall(r"```text\n(.*?)```", page("errors.md"), re.S)).splitlines()
    assert len(messages) > 100
    assert [message for message in messages if with_holes(message) not in source] == []
