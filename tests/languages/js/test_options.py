from mutaflow.languages.js.config import Config
from mutaflow.languages.js.options import Mode, options_for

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
    options = options_for(Config("jest", RISKY), Mode(), carriers=False)

    assert not {"testFiles", "thresholds"} & options.keys()
    assert [options[key] for key in ("incremental", "allowEmpty", "timeoutMS")] == [False, False, 5000]
    assert options["reporters"] == ["mutaflow"]
    assert options["checkers"] == ["mutaflow", "typescript"]
    assert options["mutator"] == RISKY["mutator"]


def test_nothing_ignores_or_rejects_a_carrier():
    options = options_for(Config("jest", RISKY), Mode(), carriers=True)

    assert options["checkers"] == ["mutaflow"]
    assert options["mutator"] == {"excludedMutations": [], "plugins": ["jsx"]}
    assert not options["ignoreStatic"]


def test_a_second_look_has_a_longer_limit_and_under_mocha_a_new_process():
    options = options_for(Config("mocha", {"timeoutMS": 1}), Mode(patient=True), carriers=False)

    assert (options["timeoutMS"], options["maxTestRunnerReuse"]) == (15000, 1)


def test_every_test_includes_the_unrelated_ones():
    options = options_for(Config("vitest", {"vitest": {"dir": "a"}}), Mode(every_test=("1",)), carriers=False)

    assert options["vitest"] == {"dir": "a", "related": False}
