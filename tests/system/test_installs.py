"""`doctor` and `explain` install nothing."""

import zipfile

import pytest
from repositories import Repository

from mutaflow.cli.main import main
from mutaflow.languages.dotnet.projects import nuget_configs_without_sources
from mutaflow.system import store
from mutaflow.system.tree import Tree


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


SDK_FILES = {
    "Own.Sdk.nuspec": "<package><metadata><id>Own.Sdk</id><version>1.0.0</version>"
    "<authors>a</authors><description>d</description></metadata></package>",
    "Sdk/Sdk.props": "<Project />",
    "Sdk/Sdk.targets": "<Project />",
}


@pytest.mark.engine
def test_the_doctor_fetches_no_project_sdk(tmp_path, monkeypatch, capsys):
    feed, packages = tmp_path / "feed", tmp_path / "packages"
    feed.mkdir()
    with zipfile.ZipFile(feed / "Own.Sdk.1.0.0.nupkg", "w") as package:
        for name, text in SDK_FILES.items():
            package.writestr(name, text)
    repository = Repository(tmp_path / "project")
    sources = f'<packageSources><clear /><add key="own" value="{feed}" /></packageSources>'
    repository.write("tests/NuGet.Config", f"<configuration>{sources}</configuration>")
    repository.write("src/A.csproj", '<Project Sdk="Microsoft.NET.Sdk" />')
    repository.write("tests/T.csproj", '<Project Sdk="Own.Sdk/1.0.0" />')
    target = "{a: {engine: dotnet, project: src/A.csproj, tests: [tests/T.csproj]}}"
    repository.write("pipeline.yaml", f"version: 1\ntargets: {target}\nstages: {{doctor: {{uses: doctor}}}}\n")
    monkeypatch.chdir(repository.root)
    monkeypatch.setenv("NUGET_PACKAGES", str(packages))
    assert main(["doctor"]) == 0
    assert "the first run will install the NuGet packages of tests/T.csproj" in capsys.readouterr().err
    assert not list(packages.glob("*"))


@pytest.mark.parametrize("own", ["NuGet.Config", "src/nuget.config"])
def test_nuget_configs_lose_their_sources_and_keep_the_rest(tmp_path, own):
    repository = Repository(tmp_path / "project")
    folder = '<config><add key="globalPackagesFolder" value="p" /></config>'
    repository.write(own, f'<configuration><packageSources><add key="a" /></packageSources>{folder}</configuration>')
    cleared = "<packageSources><clear /></packageSources></configuration>"
    expected = {own: f"<configuration>{folder}{cleared}".encode()}
    if "/" in own:
        expected["nuget.config"] = f"<configuration>{cleared}".encode()
    assert nuget_configs_without_sources(Tree(repository.root)) == expected
