"""The options of one invocation: the user's, less whatever would break the truth or leave the machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mutaflow.languages.js.config import FRAMEWORKS, LLM_MUTATOR, Config, laid_over

OURS = "mutaflow"
OVERRIDDEN: dict[str, Any] = {
    "incremental": False,
    "force": False,
    "allowEmpty": False,
    "dryRunOnly": False,
    "reporters": [OURS],
    "inPlace": True,
    "logLevel": "info",
    "fileLogLevel": "off",
    "allowConsoleColors": False,
}
DROPPED = ("testFiles", "dashboard", "thresholds", "maxConcurrentTestRunners", "$schema", "llmMutator")
_TIMEOUT_MS, _TIMEOUT_FACTOR = 5000, 1.5
_PATIENCE = 3
_RELATED = {"vitest": "related", "jest": "enableFindRelatedTests"}
_NOT_SWITCHES = (
    *("ArithmeticOperator", "ArrayDeclaration", "ArrowFunction", "AssignmentOperator", "BlockStatement"),
    *("CallExpression", "ConditionalExpression", "EqualityOperator", "LogicalOperator", "MethodExpression"),
    *("ObjectLiteral", "OptionalChaining", "Regex", "StringLiteral", "UnaryOperator", "UpdateOperator"),
)


@dataclass(frozen=True)
class Mode:
    """What sets one invocation of a session apart from the others."""

    repeat: bool = False
    """Run the tests twice before any mutant."""
    every_test: tuple[str, ...] = ()
    """Give these mutants every test, each in a fresh environment."""
    patient: bool = False
    """A longer limit, and a new process for each mutant where the runner would keep modules loaded."""
    bare: bool = False
    """Nothing is mutated, so no checker is needed."""


def options_for(config: Config, mode: Mode, *, carriers: bool, extras: bool = False) -> dict[str, Any]:
    """Extras need no other mutants in the code. Canaries do, as they must meet what a real run will."""
    options = {key: value for key, value in config.options.items() if key not in DROPPED} | OVERRIDDEN
    options["testRunner"] = OURS if config.runner in FRAMEWORKS else config.runner
    options["checkers"] = [OURS, *(() if carriers or mode.bare else config.words("checkers"))]
    options["timeoutMS"] = config.number("timeoutMS", _TIMEOUT_MS)
    options["timeoutFactor"] = config.number("timeoutFactor", _TIMEOUT_FACTOR)
    if carriers:
        options |= {"ignorers": [], "ignoreStatic": False, "disableTypeChecks": True}
        options = laid_over(options, {"mutator": {"excludedMutations": _NOT_SWITCHES if extras else []}})
    if mode.every_test:
        options["ignoreStatic"] = False
        if config.runner in _RELATED:
            options = laid_over(options, {config.runner: {_RELATED[config.runner]: False}})
    if mode.patient:
        options["timeoutMS"] = _PATIENCE * max(options["timeoutMS"], _TIMEOUT_MS)
        options["timeoutFactor"] = _PATIENCE * max(options["timeoutFactor"], _TIMEOUT_FACTOR)
        if config.runner == "mocha":
            options["maxTestRunnerReuse"] = 1
    return options


def uses_related(config: Config) -> bool:
    """Whether the runner leaves out the test files that do not import a mutated file."""
    return config.runner in _RELATED and bool(config.table(config.runner).get(_RELATED[config.runner], True))


def official_plugins(config: Config, checkers: Sequence[str]) -> list[str]:
    """The names that Stryker's own plug-ins for these options would have."""
    runners = [] if config.runner == "command" else [f"@stryker-mutator/{config.runner}-runner"]
    return [*runners, *(f"@stryker-mutator/{name}-checker" for name in checkers if name != OURS)]


def other_plugins(config: Config) -> list[str]:
    """Stryker's default is to load all of its own that are installed, in every process."""
    named = [*config.words("plugins"), *config.words("appendPlugins")]
    return [name for name in named if not name.startswith("@stryker-mutator/") and LLM_MUTATOR not in name]
