"""The instrumented build serves again only while all that made it is unchanged."""

from dataclasses import replace

import pytest
from languages.dotnet.evaluated import TARGET, graph, project, suite

from mutaflow.languages.dotnet import instrumented
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.protocol import BuiltInJob
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

FILES = ("src/A.cs", "src/rates.csv", "tests/ATests.cs")


@pytest.fixture
def key_after(repository, space, monkeypatch):
    """Gives the key once a file has a comment more. The built DLL stays the same."""
    monkeypatch.setattr(instrumented, "restore_key", lambda run, target: "")
    repository.touch(*FILES)
    source = replace(project(TARGET.project, compiled=FILES[:1], read=FILES[1:2]), assembly="Lib.dll")
    tests = replace(suite(compiled=FILES[2:]), assembly="bin/T.dll")
    build = Build(space, graph(tests, source), {})
    build.original.parent.mkdir(parents=True)
    build.original.write_bytes(b"library")

    def key_after(*edited):
        for path in edited:
            repository.write(path, "// Stryker disable all")
        run = Run(Tree(repository.root), 1)
        return instrumented.cache_key(run, BuiltInJob(TARGET, FILES[:1]), build, {})

    return key_after


@pytest.mark.parametrize("path", FILES[:2])
def test_an_edit_to_the_project_makes_it_stale_though_the_dll_is_the_same(key_after, path):
    assert key_after() != key_after(path)


def test_an_edit_to_a_test_does_not(key_after):
    assert key_after() == key_after("tests/ATests.cs")
