import pytest
from js_projects import MONOREPO

from mutaflow.languages.js import engine
from mutaflow.model.config import Target


@pytest.mark.parametrize(
    ("keys", "place", "words"),
    [
        ({"project": "packages/ap"}, ("project",), 'Did you mean "packages/app"?'),
        ({"tests": ("test",)}, ("tests",), "Remove it"),
        ({"stryker": {"timeoutMs": 1}}, ("stryker", "timeoutMs"), 'Did you mean "timeoutMS"?'),
        ({"stryker": {"checkers": "typescript"}}, ("stryker", "checkers"), "must be a list"),
        ({"stryker": {"concurrency": 2}}, ("stryker", "concurrency"), "MUTAFLOW_WORKERS"),
    ],
)
def test_check_names_the_key_and_the_remedy(tree_of, keys, place, words):
    [problem] = engine.check(tree_of(MONOREPO), Target("app", "js", **{"project": "packages/app", **keys}))

    assert problem.keys == place
    assert words in f"{problem.what} {problem.remedy}"


def test_check_reports_a_manifest_that_is_not_json(tree_of):
    [problem] = engine.check(tree_of({"package.json": "{"}), Target("app", "js", "."))

    assert problem.what.startswith("package.json does not parse")
