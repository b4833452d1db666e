"""The user's Stryker settings: a config file beside the tests, with the target's `stryker:` laid over it."""

import json
import posixpath
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, get_args, get_origin

from mutaflow.model.config import Problem, Target
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.validation import described, fits, wanted
from mutaflow.system.tree import Tree

Options = Mapping[str, object]

_CONFIG_NAMES = ("stryker-config.json", "stryker-config.yml", "stryker-config.yaml")
_Texts = Annotated[list[str], described(wanted="a list of texts")]
_KINDS: dict[str, Any] = {
    "mutation-level": Literal["Basic", "Standard", "Advanced", "Complete"],
    "coverage-analysis": Literal["off", "all", "perTest", "perTestInIsolation"],
    "test-runner": Literal["vstest", "mtp"],
    "timeout-ratio": float,
    **dict.fromkeys(("additional-timeout", "concurrency"), int),
    **dict.fromkeys(("disable-bail", "disable-mix-mutants", "break-on-initial-test-failure"), bool),
    **dict.fromkeys(("language-version", "configuration", "target-framework", "test-case-filter"), str),
    **dict.fromkeys(("mutate", "ignore-mutations", "ignore-methods"), _Texts),
}
"""The type of each key that a user may set."""
OURS = {
    **dict.fromkeys(("since", "baseline"), "It gives stale or partial verdicts; mutaflow reuses exact ones by itself."),
    **dict.fromkeys(("solution", "project", "test-projects"), "The target's `project` and `tests` say what to test."),
    **dict.fromkeys(("reporters", "report-file-name"), "mutaflow writes the reports, into StrykerOutput."),
    **dict.fromkeys(("dashboard-url", "project-info"), "mutaflow never uploads a report."),
    "thresholds": "Set `min_score` on the verify stage.",
    "verbosity": "The guards read Stryker's log, which is kept in StrykerOutput/logs.",
}
"""Keys that are refused in pipeline.yaml and left out of a config file, and why."""


def config_file(tree: Tree, target: Target) -> str | None:
    paths = (posixpath.join(posixpath.dirname(tests), name) for tests in target.tests for name in _CONFIG_NAMES)
    return next((path for path in paths if path in tree.files), None)


def from_file(tree: Tree, target: Target) -> Options:
    """Every key of the config file, as it is written."""
    if not (path := config_file(tree, target)):
        return {}
    content = _parsed(path, tree.read(path))
    section = content.get("stryker-config") if isinstance(content, dict) else None
    if not isinstance(section, dict):
        raise UsageError(f'{path} has no "stryker-config" mapping', "Put its settings under that key.")
    meant = str(section.get("project") or "").replace("\\", "/").rpartition("/")[2]
    if meant.lower() not in target.project.lower():  # the tests refer to several projects
        return {}
    return {str(key): value for key, value in section.items() if value not in (None, "")}


def of(tree: Tree, target: Target) -> Options:
    """The settings that are honoured. A choice is spelt as Stryker's documentation spells it."""
    honoured = {key: value for key, value in from_file(tree, target).items() if key not in OURS}
    for problem in problems(honoured):
        raise UsageError(f"{config_file(tree, target)}: {problem.what}", problem.remedy)
    chosen = {key: _spelt(key, value) for key, value in {**honoured, **target.stryker}.items()}
    if target.ignore_calls:
        own = chosen.get("ignore-methods")
        chosen["ignore-methods"] = [*(own if isinstance(own, list) else ()), *target.ignore_calls]
    return chosen


def problems(options: Options) -> Iterator[Problem]:
    for key, value in options.items():
        keys = ("stryker", key)
        if key in OURS:
            yield Problem(keys, f'Stryker\'s "{key}" cannot be set', f"{OURS[key]} Remove the key.")
        elif key not in _KINDS:
            remedy = did_you_mean(key, _KINDS) or f"The keys are {', '.join(sorted(_KINDS))}."
            yield Problem(keys, f'Stryker.NET has no setting "{key}"', remedy)
        elif not fits(_spelt(key, value), _KINDS[key]):
            what = f'"{key}" cannot be {json.dumps(value, default=str)}'
            yield Problem(keys, what, f"Make it {wanted(_KINDS[key])}.")


def _spelt(key: str, value: object) -> object:
    if get_origin(_KINDS.get(key)) is not Literal:
        return value
    choices = get_args(_KINDS[key])
    word = "off" if value is False else str(value).lower()  # YAML reads a bare `off` as false
    return next((choice for choice in choices if choice.lower() == word), value)


def _parsed(path: str, data: bytes) -> object:
    import json5
    import yaml

    try:
        return json5.loads(data.decode("utf-8-sig")) if path.endswith(".json") else yaml.safe_load(data)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise UsageError(f"{path} cannot be read: {' '.join(str(error).split())}", "Correct it.") from None
