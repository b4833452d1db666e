"""The user's Stryker settings: a config file beside the tests, with the target's `stryker:` laid over it."""

import json
import posixpath
from collections.abc import Iterator, Mapping

from mutaflow.model.config import Problem, Target
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.system.tree import Tree

Options = Mapping[str, object]

_CONFIG_NAMES = ("stryker-config.json", "stryker-config.yml", "stryker-config.yaml")
_KINDS: dict[str, type | tuple[str, ...]] = {
    "mutation-level": ("Basic", "Standard", "Advanced", "Complete"),
    "coverage-analysis": ("off", "all", "perTest", "perTestInIsolation"),
    "test-runner": ("vstest", "mtp"),
    "timeout-ratio": float,
    **dict.fromkeys(("additional-timeout", "concurrency"), int),
    **dict.fromkeys(("disable-bail", "disable-mix-mutants", "break-on-initial-test-failure"), bool),
    **dict.fromkeys(("language-version", "configuration", "target-framework", "test-case-filter"), str),
    **dict.fromkeys(("mutate", "ignore-mutations", "ignore-methods"), list),
}
_WORDS = {float: "a number", int: "a whole number", bool: "true or false", str: "text", list: "a list of texts"}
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
        elif not _fits(_KINDS[key], _spelt(key, value)):
            kind = _KINDS[key]
            wanted = f"one of {', '.join(kind)}" if isinstance(kind, tuple) else _WORDS[kind]
            yield Problem(keys, f'"{key}" cannot be {json.dumps(value, default=str)}', f"Make it {wanted}.")


def _spelt(key: str, value: object) -> object:
    choices = _KINDS.get(key)
    if not isinstance(choices, tuple):
        return value
    word = "off" if value is False else str(value).lower()  # YAML reads a bare `off` as false
    return next((choice for choice in choices if choice.lower() == word), value)


def _fits(kind: type | tuple[str, ...], value: object) -> bool:
    if isinstance(kind, tuple):
        return value in kind
    if isinstance(value, list | tuple):
        return kind is list and all(isinstance(item, str) for item in value)
    return type(value) is kind or (kind is float and type(value) is int)


def _parsed(path: str, data: bytes) -> object:
    import json5
    import yaml

    try:
        return json5.loads(data.decode("utf-8-sig")) if path.endswith(".json") else yaml.safe_load(data)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise UsageError(f"{path} cannot be read: {' '.join(str(error).split())}", "Correct it.") from None
