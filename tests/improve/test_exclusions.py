import json

import pytest
import yaml
from improve.toy_improver import Improving
from toy import SHOP

from mutaflow.cli import improve
from mutaflow.improve.exclusions import Exclusion, with_exclusion, write
from mutaflow.model.errors import UsageError

FILES = {
    **SHOP,
    "src/wiring.toy": "def wire():\n    return 1, 2\n",
    "src/Program.toy": "def main():\n    str(5)\n    return 1\n",
    "tests/main.toy": "def test_main():\n    assert main() == 1\n",
}
REASON = "infrastructure: it scores 0.00%, 100.00% has no coverage"
WIRING = Exclusion("a", "exclude", "src/[id]: #1.ts", "why")


@pytest.fixture
def project(tmp_path):
    return Improving.scripted(tmp_path / "shop", {}, FILES)


def test_with_no_terminal_exclusions_are_only_suggested(project):
    before = project.read("pipeline.yaml")

    output = project.run("improve", expect=0).output

    suggested = [line.split(" \N{EM DASH} ")[0].strip() for line in output.split("\n") if "\N{EM DASH}" in line]
    assert suggested == ["src/wiring.toy", "calls of str"] and "Nothing was excluded" in output
    assert project.read("pipeline.yaml") == before and "src/wiring.toy" in project.asked


def test_agreed_exclusions_are_written_with_their_reasons_and_reports_show_them(project):
    assert f"EXCLUDED src/wiring.toy \N{EM DASH} {REASON}" in project.run("improve", "--exclude-suggested").output
    assert "src/wiring.toy" not in project.asked

    for _ in ("fresh", "skipped"):
        assert f"EXCLUDED src/wiring.toy \N{EM DASH} {REASON}" in project.run("report", expect=0).output
    excluded = json.loads(project.read("StrykerOutput/summary.json"))["excluded"]
    assert [(entry["pattern"], entry["reason"]) for entry in excluded] == [
        ("src/wiring.toy", REASON),
        ("str", "logging: 1 survivor in these calls"),
    ]
    assert REASON in project.read("StrykerOutput/overview.html")


def test_exclusions_need_no_provider(project):
    project.declare(shop={"engine": "toy", "project": "."})

    project.run("improve", "--exclude-suggested", expect=0)

    assert REASON in project.read("pipeline.yaml") and project.prompts == []


@pytest.mark.parametrize("answer", ["y", ""])
def test_a_person_is_asked_once_for_all(project, answer, monkeypatch):
    questions = []
    monkeypatch.setattr(improve, "_has_a_person", lambda: True)
    monkeypatch.setattr("builtins.input", lambda question: questions.append(question) or answer)

    for _ in range(2):
        project.run("improve", expect=0)

    assert len(questions) == 1 and (REASON in project.read("pipeline.yaml")) == bool(answer)


@pytest.mark.parametrize(
    "target",
    [
        "\n    engine: js  # mine\n    project: web  # mine\n",
        "\n    project: web\n    # mine\n    engine: js",
        "\n    engine: js\n    exclude:  # mine\n    - old  # mine\n    project: web\n",
        "\n    engine: js\n    exclude: [old]  # mine\n    project: web\n",
        "\n    engine: js\n    exclude: []\n    project: web\n",
        " {engine: js, project: web}  # mine\n",
    ],
)
def test_the_users_comments_and_line_endings_stay(target, tmp_path):
    file, text = tmp_path / "pipeline.yaml", f"# mine\ntargets:\n  a:{target}"
    file.write_bytes(f"\ufeff{text}".replace("\n", "\r\n").encode())

    write(file, [WIRING], tmp_path)

    edited = file.read_bytes().decode()
    assert {*yaml.safe_load(edited)["targets"]["a"]["exclude"]} == {WIRING.entry, *["old"] * ("old" in text)}
    assert edited.count("# mine") == text.count("# mine") and "  # why\r\n" in f"{edited}\r\n"
    assert edited.startswith("\ufeff") and "\n" not in edited.replace("\r\n", "")


def test_a_list_that_two_targets_share_is_left_to_the_user():
    with pytest.raises(UsageError, match="anchor"):
        with_exclusion("targets:\n  a: {exclude: &both [old]}\n  b: {exclude: *both}\n", WIRING)
