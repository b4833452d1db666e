from pathlib import Path

import pytest
import yaml
from driving import STAGES
from repositories import Repository
from toy_extras import EXTRAS

from mutaflow.cli.main import main
from mutaflow.pipeline.load import load

ROOT = Path(__file__).parents[2]


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Repository(tmp_path)


def test_it_writes_every_stage_and_says_what_to_run_next(repository, capsys):
    repository.shop()
    assert main(["init"]) == 0
    assert yaml.safe_load(repository.read("pipeline.yaml"))["stages"] == yaml.safe_load(STAGES + EXTRAS)["stages"]
    assert repository.read("dodo.py") == (ROOT / "dodo.py").read_text()
    assert "mutaflow baseline" in capsys.readouterr().out


def test_what_it_writes_loads_as_the_targets_that_it_found(repository):
    repository.shop()
    repository.package("web", "src/a.ts", "src/a.test.ts", name="no")
    repository.json("stryker-config.json", {"stryker-config": {"coverage-analysis": "off", "thresholds": {"break": 5}}})
    slices = [{"name": "007", "mutate": "**/Rules/*", "mutation-level": "Basic"}, {"name": "shop", "mutate": "Web/*"}]
    repository.json("mutation-slices.json", {"slices": slices})
    main(["init"])
    pipeline = load(repository.root)
    assert pipeline.targets == repository.draft().targets
    assert pipeline.stages["verify"].steps[0].options["min_score"] == 5


@pytest.mark.parametrize("folder", ["my café [1]", "a #b, c", "{{ x }}", "{% y {#", "&a", "null", "1.0", "it's"])
def test_any_folder_name_survives_yaml_and_jinja(repository, folder):
    repository.package(folder, "index.js", "index.test.js")
    main(["init"])
    assert [target.project for target in load(repository.root).targets] == [folder]


@pytest.mark.parametrize(("kept", "written"), [("pipeline.yaml", "dodo.py"), ("dodo.py", "pipeline.yaml")])
def test_it_overwrites_nothing(repository, kept, written):
    repository.shop()
    repository.write(kept, "mine")
    assert main(["init"]) == 0
    assert repository.read(kept) == "mine"
    assert (repository.root / written).exists()


def test_print_writes_nothing(repository, capsys):
    repository.shop()
    main(["init", "--print"])
    assert list(yaml.safe_load(capsys.readouterr().out)["targets"]) == ["shop"]
    assert not (repository.root / "pipeline.yaml").exists()


def test_with_no_target_it_says_why_and_writes_nothing(repository, capsys):
    repository.library("Shop.csproj")
    assert main(["init"]) == 3
    assert "left out Shop.csproj: no test project refers to it" in capsys.readouterr().err
    assert [file.name for file in repository.root.iterdir()] == ["Shop.csproj"]


def test_it_says_what_it_mutates_with_which_tests_and_what_it_leaves_out(repository, capsys):
    repository.package(".", "app/a.js", "lib/b.js", "lib/b.stories.js", "test/b.test.js", "test/db.js", name="web")
    repository.library("Api/Api.csproj")
    main(["init"])
    note = "left out Api/Api.csproj: no test project refers to it"
    assert capsys.readouterr().out.splitlines()[:7] == [
        "Target web (js): .",
        "  mutates app/a.js, lib/b.js",
        "  tested by test/b.test.js",
        "  leaves out stories: lib/b.stories.js",
        "  leaves out test code: test/db.js",
        "  leaves out logging calls: console.*",
        f"note: {note}",
    ]
    assert f"#   {note}\n" in repository.read("pipeline.yaml")


def test_each_thing_that_it_leaves_out_has_its_reason_in_the_file(repository):
    repository.package(".", "test/a.test.js", name="web")
    repository.write("src/a.js", "logger.info('');")
    main(["init"])
    [target] = load(repository.root).targets
    assert all(entry.reason for entry in (*target.exclude, *target.ignore_calls))
