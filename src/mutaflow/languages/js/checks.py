"""The calls that every command makes. They start no process, and read few files."""

from collections.abc import Iterator
from typing import Annotated, Any

from mutaflow.languages.js.build import install_cache_key
from mutaflow.languages.js.config import DROPPED, OVERRIDDEN, guessed_config
from mutaflow.languages.js.frameworks import STRYKER_RUNNERS
from mutaflow.languages.js.layout import sources_of
from mutaflow.languages.js.projects import has_package, package_folders, packages_of
from mutaflow.model.config import Problem, Target
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.validation import described, fits, wanted
from mutaflow.system.tree import Tree

# Released pipelines could have a Boolean for a number.
_Number = Annotated[float | bool, described(wanted="a number")]
_FlagOrGlob = Annotated[bool | str, described(wanted="true, false or a glob")]
_FlagOrTable = Annotated[bool | dict[str, Any], described(wanted="true, false or a mapping")]
_KEYS_BY_TYPE: list[tuple[Any, str]] = [
    (list, "mutate ignorePatterns checkers checkerNodeArgs"),
    (list, "plugins appendPlugins testRunnerNodeArgs ignorers"),
    (dict, " ".join(framework.options_key for framework in STRYKER_RUNNERS.values())),
    (dict, "karma cucumber tap typescriptChecker commandRunner mutator"),
    (str, "testRunner buildCommand coverageAnalysis tsconfigFile jasmineConfigFile packageManager"),
    (_Number, "timeoutMS timeoutFactor dryRunTimeoutMinutes maxTestRunnerReuse"),
    (bool, "ignoreStatic disableBail"),
    (_FlagOrGlob, "disableTypeChecks"),
    (_FlagOrTable, "warnings"),
]
_TYPES = {key: kind for kind, keys in _KEYS_BY_TYPE for key in keys.split()}
"""The type of each key that a target's `stryker:` may have."""
_SET_BY_US = {
    *OVERRIDDEN,
    *DROPPED,
    *("tempDirName", "cleanTempDir", "symlinkNodeModules", "incrementalFile", "concurrency"),
}
_REMEDIES = {
    "concurrency": "Set MUTAFLOW_WORKERS instead.",
    "thresholds": "Set `min_score` on the verify stage instead.",
    "testFiles": "It gives false survivors: put the other test files in `ignorePatterns` instead.",
}


def problems(tree: Tree, target: Target) -> list[Problem]:
    """The wrong paths and `stryker:` keys of a target."""
    return [*_path_problems(tree, target), *_key_problems(target)]


def likely_sources(tree: Tree, target: Target) -> list[str]:
    """The files to mutate, unless a config that is a script says otherwise."""
    return list(sources_of(tree, target, guessed_config(tree, target)))


def cache_key(tree: Tree, target: Target) -> str:
    return install_cache_key(tree, packages_of(tree, target))


def _path_problems(tree: Tree, target: Target) -> Iterator[Problem]:
    if target.tests:
        remedy = "Remove it: the test runner's config finds the tests."
        yield Problem(("tests",), "a js target has no `tests`", remedy)
    if not has_package(tree, target.project):
        suggestion = did_you_mean(target.project, package_folders(tree), cutoff=0)
        remedy = suggestion or "`project` is the folder of package.json."
        yield Problem(("project",), f'there is no package.json in "{target.project}"', remedy)
        return
    try:
        packages_of(tree, target)
        guessed_config(tree, target)
    except UsageError as error:
        yield Problem(("project",), error.what, error.remedy)


def _key_problems(target: Target) -> Iterator[Problem]:
    for key, value in target.stryker.items():
        place = ("stryker", key)
        if key in _TYPES:
            if not fits(value, _TYPES[key]):
                what = f'StrykerJS\'s "{key}" must be {wanted(_TYPES[key])}'
                yield Problem(place, what, "Correct the value.")
        elif key in _SET_BY_US or key.endswith("Reporter"):
            what = f'mutaflow sets StrykerJS\'s "{key}" itself'
            yield Problem(place, what, _REMEDIES.get(key, "Remove it."))
        else:
            suggestion = did_you_mean(key, _TYPES)
            remedy = suggestion or "A plug-in's own options go in the Stryker config file."
            yield Problem(place, f'StrykerJS has no option "{key}"', remedy)
