import pytest
from js_projects import APP, MONOREPO

from mutaflow.languages.js import script
from mutaflow.system.run import Run


@pytest.mark.parametrize(("value", "observations"), [("ordinary", 1), ("made-up-4711", 2)])
def test_a_test_script_that_hands_a_secret_on_is_not_stored(tree_of, monkeypatch, value, observations):
    def find(run, target):
        seen.append(run)
        return script.TestScript(
            "npm test", (), (script.FrameworkLaunch("vitest", (), "", (), "", {"RENAMED": value}),)
        )

    seen, tree = [], tree_of(MONOREPO)
    monkeypatch.setenv("DB_PASSWORD", "made-up-4711")
    monkeypatch.setattr(script, "_find_script", find)
    for _ in range(2):
        script.script_of(Run(tree, 1), APP)
    assert len(seen) == observations
    assert not any(b"made-up-4711" in file.read_bytes() for file in tree.home.rglob("*.json"))
