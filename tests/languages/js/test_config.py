import pytest
from js_projects import APP, MONOREPO

from mutaflow.languages.js.config import Config, config_of, framework_arguments, read_config, stryker_options
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.limits import LONG, Limit
from mutaflow.system.run import Run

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
    options = stryker_options(Config("jest", RISKY), injected=False)

    assert not {"testFiles", "thresholds", "timeoutMS"} & options.keys()
    assert [options[key] for key in ("incremental", "allowEmpty", "reporters")] == [False, False, ["mutaflow"]]
    assert options["mutator"] == RISKY["mutator"]


def test_nothing_ignores_or_rejects_an_injected_mutant():
    options = stryker_options(Config("jest", RISKY), injected=True)

    assert options["mutator"] == {"excludedMutations": [], "plugins": ["jsx"]}
    assert not (options["ignoreStatic"] or options["checkers"] or options["ignorers"])


@pytest.mark.parametrize(
    ("options", "limit"), [({"timeoutMS": -1}, LONG), ({"timeoutMS": 1}, LONG), ({"timeoutMS": 60_000}, Limit(60, 3))]
)
def test_the_user_can_only_raise_the_limit(options, limit):
    assert Config("mocha", options).limit == limit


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


def test_a_config_that_throws_is_a_usage_error_with_its_words(tree_of):
    run = Run(tree_of(MONOREPO | {"packages/app/stryker.conf.cjs": "throw new Error('no good');"}), 1)

    with pytest.raises(UsageError, match="no good"):
        config_of(run, APP)


@pytest.mark.process
@pytest.mark.parametrize(
    ("expression", "is_seen"),
    [
        ("(await import('./limit.json', { with: { type: 'json' } })).default", True),
        ("(await import('node:module')).createRequire(import.meta.url)('./limit.json')", True),
        ("+(await import('node:fs')).readFileSync('limit.json')", True),
        ("+process.env.LIMIT", True),
        ("+(await import('node:child_process')).execFileSync('cat', ['limit.json'])", False),
    ],
    ids=["import", "require", "read", "variable", "child"],
)
def test_a_script_runs_again_when_what_it_read_has_changed(tree_of, monkeypatch, expression, is_seen):
    script = f"export default {{ timeoutMS: {expression}, ranAt: String(process.hrtime.bigint()) }};"
    tree = tree_of(MONOREPO | {"packages/app/stryker.conf.mjs": script, "packages/app/notes.txt": ""})

    def options_after(file, text):
        (tree.root / "packages/app" / file).write_text(text)
        tree.rescan()
        return config_of(Run(tree, 1), APP).options

    for limit in (7, 80):
        monkeypatch.setenv("LIMIT", str(limit))
        options = options_after("limit.json", str(limit))
        assert options["timeoutMS"] == limit
    assert (options_after("notes.txt", "no config reads this") == options) == is_seen
    variables = config_of(Run(tree, 1), APP).variables
    assert ("LIMIT" in variables, "*" in variables) == ("LIMIT" in expression, not is_seen)


def test_options_that_stryker_never_gets_bear_on_no_verdict():
    assert Config("jest", {**RISKY, "dashboard": {"version": "build 7"}}).effective_options.keys() == {
        *("timeoutMS", "checkers", "ignoreStatic", "mutator")
    }


def test_the_targets_keys_are_merged_into_the_config(tree_of):
    config = {"packages/app/stryker.conf.json": '\ufeff{"vitest": {"dir": "test", "related": true}}'}
    target = Target("app", "js", "packages/app", stryker={"vitest": {"related": False}})

    found = config_of(Run(tree_of(MONOREPO | config), 1), target)

    assert found.options == {"vitest": {"dir": "test", "related": False}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("stryker.conf.json", '\ufeff{\n  // a comment\n  "timeoutMS": 7,\n}'),
        (".stryker.config.cjs", "module.exports = { timeoutMS: 7 };"),
    ],
)
def test_init_and_a_run_read_a_config_alike(tree_of, name, text):
    path = f"packages/app/{name}"
    tree = tree_of(MONOREPO | {path: text})

    assert read_config(tree, path) == config_of(Run(tree, 1), APP).options == {"timeoutMS": 7}
