import pytest

from mutaflow.system import globs


@pytest.mark.parametrize(
    ("include", "chosen"),
    [
        (["**/*.cs"], ["../up/a.cs", "src/b.cs"]),
        (["src"], ["src/[id].ts", "src/b.cs"]),
        (["./src/[id].ts"], ["src/[id].ts"]),
        (["src/*.{cs,ts}", "!**/b.cs"], ["src/[id].ts"]),
        (["!src"], ["../up/a.cs"]),
    ],
)
def test_globs_match_as_documented(include, chosen):
    assert globs.chosen(["../up/a.cs", "src/[id].ts", "src/b.cs"], include, ()) == chosen
