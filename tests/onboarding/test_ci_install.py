import json
from types import SimpleNamespace

import pytest
from toy import Toy

from mutaflow.onboarding import ci_files


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (None, ""),
        ({"url": "https://me:made-up@example.invalid/m.whl"}, "https://example.invalid/m.whl"),
        (
            {"url": "ssh://git@example.invalid/m", "vcs_info": {"vcs": "git", "commit_id": "1"}},
            "git+ssh://git@example.invalid/m@1",
        ),
    ],
)
def test_ci_installs_neither_a_bare_name_nor_an_address_with_a_password(tmp_path, monkeypatch, origin, source):
    installed = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
    monkeypatch.setattr(ci_files, "distribution", lambda _: installed)
    assert ci_files.own_source(tmp_path) == source


@pytest.mark.parametrize("name", ["mutaflow", "Mutaflow==0.1.0", "mutaflow[openai]>=0"])
def test_a_bare_name_is_refused_on_the_command_line_too(tmp_path, name):
    project = Toy.create(tmp_path / "shop")
    assert "a stranger could register" in project.run("init", "--ci", "github", "--install", name, expect=3).output
    assert not (project.root / ".github").exists()
