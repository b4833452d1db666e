import sys

from driving import STAGES
from toy import SHOP, Toy

from mutaflow.system import credentials, processes, secrets

SHOW = "import os; print(*(value for value in os.environ.values() if value.startswith('made-up')))"


def test_no_child_inherits_a_key_or_token(tmp_path, monkeypatch):
    for name in credentials.WITHHELD:
        monkeypatch.setenv(name, "made-up-secret")
    monkeypatch.setenv("ORDINARY", "made-up-setting")
    assert processes.capture([sys.executable, "-IS", "-c", SHOW], cwd=tmp_path).output.split() == ["made-up-setting"]


def test_a_users_stage_gets_the_services_token_and_no_providers_key(tmp_path):
    project = Toy.create(tmp_path / "shop", {**SHOP, "show.py": SHOW})
    project.declare(f"{STAGES}  show: {{run: ['{sys.executable}', -IS, show.py]}}\n")
    keys = {"GITHUB_TOKEN": "made-up-token", "ANTHROPIC_API_KEY": "made-up-key"}
    project.run("show", env=keys, expect=0)
    assert project.read("StrykerOutput/logs/show.log").split() == ["[GITHUB_TOKEN]"]


def test_a_key_is_redacted_but_not_a_local_servers_dummy(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key\n")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert secrets.masked("none but made-up-key") == "none but [ANTHROPIC_API_KEY]"
