"""StrykerJS's options: the user's, less whatever would break the truth or leave the machine."""

import json
from collections.abc import Mapping
from typing import Any

from mutaflow.languages.js.config import LLM_MUTATOR, Config, laid_over
from mutaflow.languages.js.frameworks import FILES, FRAMEWORKS, INLINE, Framework
from mutaflow.model.limits import LONG, Limit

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
_NO_TESTS: dict[str, Any] = {"testRunner": "command", "commandRunner": {"command": "exit 0"}, "coverageAnalysis": "off"}
_FOR_RUNNERS = ("buildCommand", "testRunnerNodeArgs", "timeoutMS", "timeoutFactor", "dryRunTimeoutMinutes")
_NOT_SWITCHES = (
    *("ArithmeticOperator", "ArrayDeclaration", "ArrowFunction", "AssignmentOperator", "BlockStatement"),
    *("CallExpression", "ConditionalExpression", "EqualityOperator", "LogicalOperator", "MethodExpression"),
    *("ObjectLiteral", "OptionalChaining", "Regex", "StringLiteral", "UnaryOperator", "UpdateOperator"),
)


def for_stryker(config: Config, *, carriers: bool, extras: bool = False) -> dict[str, Any]:
    """The options of an invocation that makes mutants and runs no test.

    Extras need no other mutants in the code. Canaries do, as they must meet what a real run will.
    """
    left_out = {*DROPPED, *_FOR_RUNNERS, *(framework.options_key for framework in FRAMEWORKS.values())}
    options = {key: value for key, value in config.options.items() if key not in left_out} | OVERRIDDEN | _NO_TESTS
    options |= {"checkers": [], "ignoreStatic": False}
    if carriers:
        options |= {"ignorers": [], "disableTypeChecks": True}
        options = laid_over(options, {"mutator": {"excludedMutations": _NOT_SWITCHES if extras else []}})
    return options


def other_plugins(config: Config) -> list[str]:
    """The user's plug-ins. By default Stryker loads all of its own, and we need none of those."""
    named = [*config.words("plugins"), *config.words("appendPlugins")]
    return [name for name in named if not name.startswith("@stryker-mutator/") and LLM_MUTATOR not in name]


def limit_of(config: Config) -> Limit:
    """The user's `timeoutMS` and `timeoutFactor` can raise the limit, and cannot lower it."""
    grace, factor = config.number("timeoutMS", 0) / 1000, config.number("timeoutFactor", 0)
    return Limit(max(LONG.grace, grace), max(LONG.factor, factor))


def framework_arguments(framework: Framework, options: Mapping[str, Any]) -> list[str]:
    """The command line that says what a Stryker config says to this framework's runner."""
    arguments: list[str] = []
    for key, value in options.items():
        flag = framework.flags.get(key, f"--{key}")
        values = value if isinstance(value, list | tuple) else [value]
        if flag == INLINE and isinstance(value, Mapping):
            arguments += framework_arguments(framework, value)
        elif flag == FILES:
            arguments += map(str, values)
        elif flag and value is True:
            arguments.append(flag)
        elif flag and not (value is False and key.startswith("no-")):
            arguments += (f"{flag}={one if isinstance(one, str) else json.dumps(one)}" for one in values)
    return arguments
