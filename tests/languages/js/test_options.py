import pytest

from mutaflow.languages.js.config import Config, for_stryker, framework_arguments, limit_of
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.model.limits import LONG, Limit

RISKY = {
    "incremental": True,
    "allowEmpty": True,
    "reporters": ["dashboard"],
    "testFiles": ["a.test.js"],
    "thresholds": {"break": 80},
    "timeoutMS": -1,
    "checkers": ["typescript"],
    "ignoreStatic": True,
    "mutator": {"excludedMutations": ["BooleanLiteral"], "plugins": ["jsx"]},
}


def test_what_would_break_the_truth_is_overridden_and_the_rest_is_kept():
    options = for_stryker(Config("jest", RISKY), carriers=False)

    assert not {"testFiles", "thresholds", "timeoutMS"} & options.keys()
    assert [options[key] for key in ("incremental", "allowEmpty", "reporters")] == [False, False, ["mutaflow"]]
    assert options["mutator"] == RISKY["mutator"]


def test_nothing_ignores_or_rejects_a_carrier():
    options = for_stryker(Config("jest", RISKY), carriers=True)

    assert options["mutator"] == {"excludedMutations": [], "plugins": ["jsx"]}
    assert not (options["ignoreStatic"] or options["checkers"] or options["ignorers"])


@pytest.mark.parametrize(
    ("options", "limit"), [({"timeoutMS": -1}, LONG), ({"timeoutMS": 1}, LONG), ({"timeoutMS": 60_000}, Limit(60, 3))]
)
def test_the_user_can_only_raise_the_limit(options, limit):
    assert limit_of(Config("mocha", options)) == limit


@pytest.mark.parametrize(
    ("name", "options", "arguments"),
    [
        ("vitest", {"related": False}, []),
        ("vitest", {"configFile": "a.ts", "dir": "b"}, ["--config=a.ts", "--dir=b"]),
        ("jest", {"projectType": "custom", "config": {"globals": {"A": 1}}}, ['--globals={"A": 1}']),
        ("mocha", {"spec": ["a", "b"], "require": ["c", "d"]}, ["a", "b", "--require=c", "--require=d"]),
        ("mocha", {"no-config": True, "no-package": False}, ["--no-config"]),
    ],
)
def test_a_stryker_config_becomes_the_frameworks_own_arguments(name, options, arguments):
    assert framework_arguments(FRAMEWORKS[name], options) == arguments
