import pytest
from languages.dotnet.evaluated import LIBRARY

from mutaflow.languages.dotnet import engine
from mutaflow.languages.dotnet.tools import STRYKER_VARIABLE, StrykerTool, choose_stryker
from mutaflow.model.errors import UsageError
from mutaflow.system.tree import Tree


def test_the_manifest_chooses_the_version_and_changes_the_cache_key(library):
    before = engine.cache_key(Tree(library.root), LIBRARY)
    library.write(".config/dotnet-tools.json", '{"isRoot": true, "tools": {"dotnet-stryker": {"version": "4.16.0"}}}')
    assert choose_stryker(Tree(library.root), LIBRARY) == StrykerTool("4.16.0", ".config/dotnet-tools.json")
    assert engine.cache_key(Tree(library.root), LIBRARY) != before


def test_a_variable_that_names_no_program_is_refused(library, monkeypatch):
    monkeypatch.setenv(STRYKER_VARIABLE, str(library.root / "nowhere"))
    with pytest.raises(UsageError, match=STRYKER_VARIABLE):
        choose_stryker(Tree(library.root), LIBRARY)
