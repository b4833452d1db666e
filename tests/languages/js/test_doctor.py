import pytest
from js_projects import APP, CORE, MONOREPO

from mutaflow.languages.js import engine
from mutaflow.system.run import Run


@pytest.mark.parametrize(
    ("files", "words", "fatal"),
    [
        ({CORE: {"version": "10.9.0"}}, "untested", False),
        ({CORE: {"version": "8.7.1"}}, "too old", True),
        ({CORE: {"version": "10.1.1", "engines": {"node": ">=99.0.0"}}}, "needs >=99.0.0", True),
        ({"packages/app/stryker.conf.json": {"testRunner": "jest"}}, "jest is not installed", True),
        ({"packages/app/stryker.conf.json": {"testRunner": "vitest", "testFiles": ["a"]}}, "testFiles", False),
    ],
)
def test_doctor_gives_a_fix(tree_of, files, words, fatal):
    [finding] = [found for found in engine.doctor(Run(tree_of(MONOREPO | files), 1), APP) if found.fix]

    assert words in finding.what
    assert finding.fatal == fatal


@pytest.mark.parametrize(
    ("runner", "words"),
    [("jest", "react-scripts 5.0.1"), ("mocha", "mocha is not installed")],
)
def test_a_package_that_bundles_a_framework_stands_for_that_one_only(tree_of, runner, words):
    files = {
        "node_modules/react-scripts/package.json": {"version": "5.0.1"},
        "packages/app/stryker.conf.json": {"testRunner": runner},
    }

    diagnoses = engine.doctor(Run(tree_of(MONOREPO | files), 1), APP)

    assert words in [diagnosis.what for diagnosis in diagnoses]
