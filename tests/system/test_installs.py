"""`doctor` and `explain` install nothing."""

import pytest
from repositories import Repository

from mutaflow.cli.main import main
from mutaflow.system import store


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("MUTAFLOW_CACHE", str(tmp_path / "cache"))
    repository = Repository(tmp_path / "project")
    repository.package(".", "src/a.js", "src/a.test.js", name="web")
    monkeypatch.chdir(repository.root)
    main(["init"])
    return repository


@pytest.mark.parametrize("command", [["doctor"], ["explain"], ["explain", "src/a.js"]])
@pytest.mark.parametrize("missing", ["the packages of package.json", "@stryker-mutator/core"])
def test_they_say_what_a_run_will_install(repository, capsys, command, missing):
    if "stryker" in missing:
        repository.json("node_modules/vitest/package.json", {"version": "4.1.0"})
    assert main(command) == 0
    assert f"the first run will install {missing}" in capsys.readouterr().out
    assert not list(store.tools_folder().glob("*"))


def test_the_doctor_still_checks_the_users_own_packages(repository, capsys):
    repository.json("node_modules/other/package.json", {})
    assert main(["doctor"]) == 3
    assert "vitest is not installed" in capsys.readouterr().err
