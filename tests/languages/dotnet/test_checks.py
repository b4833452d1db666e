from dataclasses import replace

import pytest
from languages.dotnet.evaluated import LIBRARY

from mutaflow.languages.dotnet import engine
from mutaflow.system.tree import Tree


@pytest.mark.parametrize(
    ("changes", "keys", "remedy"),
    [
        ({"project": "src/Lib/Lip.csproj"}, ("project",), 'Did you mean "src/Lib/Lib.csproj"?'),
        ({"tests": ("tests/Lib.Tests",)}, ("tests", 0), 'Did you mean "tests/Lib.Tests/Lib.Tests.csproj"?'),
        ({"tests": ()}, ("tests",), ".csproj"),
        ({"stryker": {"mutation-levl": "Basic"}}, ("stryker", "mutation-levl"), 'Did you mean "mutation-level"?'),
        ({"stryker": {"mutation-level": "Most"}}, ("stryker", "mutation-level"), "Basic, Standard"),
        ({"stryker": {"concurrency": True}}, ("stryker", "concurrency"), "a whole number"),
        ({"stryker": {"since": {}}}, ("stryker", "since"), "stale"),
    ],
)
def test_a_wrong_path_or_key_is_found_with_a_remedy(library, changes, keys, remedy):
    [problem] = engine.check(Tree(library.root), replace(LIBRARY, **changes))
    assert problem.keys == keys
    assert remedy in problem.remedy
