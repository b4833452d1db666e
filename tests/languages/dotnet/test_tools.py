import pytest
from languages.dotnet.evaluated import LIBRARY

from mutaflow.languages.dotnet import engine
from mutaflow.languages.dotnet.tools import (
    STRYKER_VARIABLE,
    StrykerTool,
    choose_stryker,
    sdk_to_install,
    stryker_program,
)
from mutaflow.model.errors import UsageError
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree


def test_the_manifest_chooses_the_version_and_changes_the_cache_key(library):
    before = engine.cache_key(Tree(library.root), LIBRARY)
    library.write(".config/dotnet-tools.json", '{"isRoot": true, "tools": {"dotnet-stryker": {"version": "4.16.0"},}}')
    assert choose_stryker(Tree(library.root), LIBRARY) == StrykerTool("4.16.0", ".config/dotnet-tools.json")
    assert engine.cache_key(Tree(library.root), LIBRARY) != before


def test_a_variable_that_names_no_program_is_refused(library, monkeypatch):
    monkeypatch.setenv(STRYKER_VARIABLE, str(library.root / "nowhere"))
    with pytest.raises(UsageError, match=STRYKER_VARIABLE):
        choose_stryker(Tree(library.root), LIBRARY)


@pytest.mark.parametrize(
    ("version", "roll_forward", "installed"),
    [
        ("8.0.0", "latestMajor", ""),
        ("8.0.0", "latestMinor", "8.0.x"),
        ("8.0.100", "latestFeature", "8.0.x"),
        ("8.0.204", "", "8.0.204"),
        ("8.0.204", "latestPatch", "8.0.204"),
        ("9.0.300", "disable", "9.0.300"),
        ("8.0", "", "8.0.x"),
        ("8.0.*", "feature", "8.0.x"),
        ("10.0.100-rc.1", "latestFeature", "10.0.x"),
        ("11.0.0", "major", "11.0.x"),
        ("11.0.100-preview.2", "latestMajor", "11.0.100-preview.2"),
        ("", "latestMajor", ""),
    ],
)
def test_ci_is_asked_only_for_an_sdk_that_exists_and_meets_global_json(version, roll_forward, installed):
    assert sdk_to_install(version, roll_forward) == installed


def test_stryker_is_installed_by_the_newest_sdk_whatever_global_json_pins(library, tmp_path, monkeypatch):
    root = tmp_path / "dotnet"
    for sdk in ("8.0.100", "10.0.100"):
        (root / "sdk" / sdk).mkdir(parents=True)
    (root / "dotnet").write_text('#!/bin/sh\necho "$1 $2 $3"; exit 1\n')
    (root / "dotnet").chmod(0o755)
    monkeypatch.setenv("DOTNET_ROOT", str(root))
    with pytest.raises(UsageError, match="could not be installed") as refusal:
        stryker_program(StrykerTool("0.0.1", "the test"), Run(Tree(library.root), 1))
    assert f"{root}/sdk/10.0.100/dotnet.dll tool install" in str(refusal.value)
