import json
import sys

import json5
import pytest
from toy import Toy

from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.onboarding.editor_settings import FILE, PROGRAM, add, settings_for

SETTINGS = {"a.b": "x", "a.c": [1]}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"// only a comment {",
        b"{}",
        b'\xef\xbb\xbf// mine {\r\n/* { */ { // why\r\n\t"url": "http://x", /* "a.b": 1 */\r\n}\r\n',
        b'{"z": 1}',
    ],
)
def test_settings_are_added_and_every_byte_stays(content):
    new = add(SETTINGS, content).content
    assert json5.loads(new.decode("utf-8-sig")).items() >= SETTINGS.items()
    left = iter(new)
    assert all(byte in left for byte in content)
    assert add(SETTINGS, new).content == new


@pytest.mark.parametrize("content", [b'{"a.b": "mine"}', b'{"a": {"b": "mine"}}'])
def test_a_setting_that_is_there_is_kept(content):
    addition = add(SETTINGS, content)
    assert (addition.added, addition.withheld) == ({"a.c": [1]}, {"a.b": "x"})


@pytest.mark.parametrize("content", [b"{", b"[]", b"/* open", b"\xff\xfe{\0}\0"])
def test_a_broken_file_is_refused(content):
    with pytest.raises(UsageError, match=FILE):
        add(SETTINGS, content)


def test_they_name_this_installation_and_the_code_of_each_language(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(tmp_path / ".venv/bin/mutaflow")])
    program, arguments, pattern = settings_for(tmp_path, [Target("a", "dotnet", "."), Target("b", "js", ".")]).values()
    assert (program, arguments) == (".venv/bin/mutaflow", ["serve", "stdio"])
    assert {"cs", "ts", "mjs"} <= set(pattern.removeprefix("**/*.{").removesuffix("}").split(","))


def test_init_adds_them_beside_a_pipeline_that_exists(tmp_path):
    shop = Toy.create(tmp_path / "shop")
    pipeline = shop.read("pipeline.yaml")
    assert PROGRAM in json.loads(shop.run("init", "--editor", "vscode", "--print", expect=0).output)
    assert not (shop.root / FILE).exists()
    shop.write(FILE, f'{{\n  // mine\n  "{PROGRAM}": "stryker"\n}}\n')
    assert "has another value there" in shop.run("init", "--editor", "vscode", expect=0).output
    assert shop.read(FILE).endswith(f'.toy",\n  // mine\n  "{PROGRAM}": "stryker"\n}}\n')
    assert shop.read("pipeline.yaml") == pipeline
