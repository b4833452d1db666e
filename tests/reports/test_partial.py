import json

import pytest
from reports.samples import new_run, result, sliced

from mutaflow.model.config import Target
from mutaflow.reports import html_report, outputs, partial
from mutaflow.system.console import show_all

TARGETS = [Target("idle", "dotnet", "a.csproj"), Target("web", "js", ".")]


@pytest.fixture(autouse=True)
def viewer(monkeypatch):
    monkeypatch.setattr(html_report, "viewer", lambda run, target: f"viewer of {target.name}")


def test_a_partial_report_is_labelled_everywhere_and_kept_apart(tmp_path, capsys):
    slices = [sliced(name="idle"), sliced(result("a"), result("b", "Killed", line=2))]
    show_all(partial.publish_changed(new_run(tmp_path), slices, "origin/main", TARGETS))
    output, html = capsys.readouterr().out, (tmp_path / outputs.PARTIAL_HTML).read_text()
    about = json.loads((tmp_path / outputs.PARTIAL_JSON).read_text())["mutaflow"]
    assert "src/a.js:1:7: Survived" in output
    assert "Partial result. Honest score 50.00%" in output
    assert (about["partial"], about["since"]) == (True, "origin/main")
    assert "<title>Partial" in html
    assert "changed since origin/main" in html
    assert "viewer of web" in html
    assert {path.name for path in (tmp_path / "StrykerOutput").iterdir()} == {".gitignore", "changed"}


def test_no_mutants_on_the_changed_lines_is_said_and_replaces_the_report_before(tmp_path, capsys):
    partial.publish_changed(new_run(tmp_path), [sliced(result("a"))], "main", TARGETS)
    show_all(partial.publish_changed(new_run(tmp_path), [], "main", TARGETS))
    assert "no mutants on the lines changed since main" in capsys.readouterr().out
    assert json.loads((tmp_path / outputs.PARTIAL_JSON).read_text())["files"] == {}
    assert not (tmp_path / outputs.PARTIAL_HTML).exists()
