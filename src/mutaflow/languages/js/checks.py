"""What can be seen to be wrong with a target without starting a process."""

import posixpath
from collections.abc import Iterator
from typing import Annotated, Any

from mutaflow.languages.js.config import DROPPED, OVERRIDDEN, guessed_config
from mutaflow.languages.js.projects import inside, packages_of
from mutaflow.model.config import Problem, Target
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.validation import described, fits, wanted
from mutaflow.system.tree import Tree

_Number = Annotated[float | bool, described(wanted="a number")]  # released pipelines could have a Boolean
_KEYS_BY_TYPE: list[tuple[Any, str]] = [
    (list, "mutate ignorePatterns checkers checkerNodeArgs plugins appendPlugins testRunnerNodeArgs ignorers"),
    (dict, "vitest jest mochaOptions karma cucumber tap typescriptChecker commandRunner mutator"),
    (str, "testRunner buildCommand coverageAnalysis tsconfigFile jasmineConfigFile packageManager"),
    (_Number, "timeoutMS timeoutFactor dryRunTimeoutMinutes maxTestRunnerReuse"),
    (bool, "ignoreStatic disableBail"),
    (Annotated[bool | str, described(wanted="true, false or a glob")], "disableTypeChecks"),
    (Annotated[bool | dict[str, Any], described(wanted="true, false or a mapping")], "warnings"),
]
_KEYS = {key: kind for kind, keys in _KEYS_BY_TYPE for key in keys.split()}
_SET_BY_US = {*OVERRIDDEN, *DROPPED, "tempDirName", "cleanTempDir", "symlinkNodeModules", "incrementalFile"}
_INSTEAD = {
    "concurrency": "Set MUTAFLOW_WORKERS instead.",
    "thresholds": "Set `min_score` on the verify stage instead.",
    "testFiles": "It gives false survivors: put the other test files in `ignorePatterns` instead.",
}


def problems(tree: Tree, target: Target) -> list[Problem]:
    return [*_paths(tree, target), *_keys(target)]


def _paths(tree: Tree, target: Target) -> Iterator[Problem]:
    if target.tests:
        yield Problem(("tests",), "a js target has no `tests`", "Remove it: the test runner's config finds the tests.")
    if inside(target.project, "package.json") not in tree.files:
        folders = [posixpath.dirname(path) or "." for path in tree.files if posixpath.basename(path) == "package.json"]
        remedy = did_you_mean(target.project, folders, cutoff=0) or "`project` is the folder of package.json."
        yield Problem(("project",), f'there is no package.json in "{target.project}"', remedy)
        return
    try:
        packages_of(tree, target)
        guessed_config(tree, target)
    except UsageError as error:
        yield Problem(("project",), error.what, error.remedy)


def _keys(target: Target) -> Iterator[Problem]:
    for key, value in target.stryker.items():
        place = ("stryker", key)
        if key in _KEYS:
            if not fits(value, _KEYS[key]):
                yield Problem(place, f'StrykerJS\'s "{key}" must be {wanted(_KEYS[key])}', "Correct the value.")
        elif key in _SET_BY_US or key in _INSTEAD or key.endswith("Reporter"):
            yield Problem(place, f'mutaflow sets StrykerJS\'s "{key}" itself', _INSTEAD.get(key, "Remove it."))
        else:
            remedy = did_you_mean(key, _KEYS) or "A plug-in's own options go in the Stryker config file."
            yield Problem(place, f'StrykerJS has no option "{key}"', remedy)
