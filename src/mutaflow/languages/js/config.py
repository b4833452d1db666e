"""The user's Stryker config, with the target's `stryker:` keys laid over it."""

import json
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mutaflow.languages.documents import read_mapping
from mutaflow.languages.js.build import installed_for, stamp_of
from mutaflow.languages.js.frameworks import FILES, FRAMEWORKS, HELPERS, INLINE, Framework
from mutaflow.languages.js.projects import Packages, inside, read_object, strings_in
from mutaflow.languages.js.tools import node_env
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.limits import LONG, Limit
from mutaflow.system import processes
from mutaflow.system.files import digest_of, read_record, write_atomically
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

LLM_MUTATOR = "@hughescr/stryker-llm-mutator"
"""Never loaded: it patches Stryker, and may pay a model. Extras take its place."""
_TOP = "<top of the workspace>"
"""Stands in evaluated options for the one path that differs between workspaces."""
_NAMES = [
    f"{dot}stryker.{word}.{suffix}"
    for dot in ("", ".")
    for word in ("conf", "config")
    for suffix in ("json", "js", "mjs", "cjs")
]


@dataclass(frozen=True)
class Config:
    runner: str
    options: Mapping[str, Any]
    """In Stryker's terms. They are passed on, and Stryker checks them."""

    def words(self, key: str) -> list[str]:
        return list(strings_in(self.options.get(key)))

    def table(self, key: str) -> dict[str, Any]:
        value = self.options.get(key)
        return value if isinstance(value, dict) else {}

    def number(self, key: str, default: float) -> float:
        value = self.options.get(key)
        return value if isinstance(value, int | float) and value >= 0 else default

    def placed(self, top: Path) -> "Config":
        return Config(self.runner, json.loads(json.dumps(self.options).replace(_TOP, _as_json(top))))


def config_file(tree: Tree, target: Target) -> str | None:
    return next((path for name in _NAMES if (path := inside(target.project, name)) in tree.files), None)


@until_refresh
def config_of(run: Run, target: Target) -> Config:
    path = config_file(run.tree, target)
    own = _evaluated(run, target, path) if path and not path.endswith(".json") else _written(run.tree, path)
    options = laid_over(own, target.stryker)
    packages = installed_for(run, target).packages
    unnamed = "command" if path or "commandRunner" in options else detect_runner(packages)
    return Config(str(options.get("testRunner", unnamed)), options)


def guessed_config(tree: Tree, target: Target) -> Config:
    """All that can be known without running a JavaScript config."""
    return Config("", laid_over(_written(tree, config_file(tree, target)), target.stryker))


def read_js_config(tree: Tree, path: str) -> Mapping[str, object]:
    """A config of StrykerJS. One that is a script is run."""
    return read_mapping(tree.root, path) if path.endswith(".json") else evaluated_here(tree, path)


def evaluated_here(tree: Tree, path: str) -> dict[str, Any]:
    """A JavaScript config, run where it stands: `init` has no workspace."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        output, file = Path(scratch) / "config.json", tree.root / path
        argv = ["node", str(HELPERS / "evaluate.mjs"), str(file), str(output)]
        finished = processes.capture(argv, cwd=file.parent, env=node_env())
        if finished.code or not output.exists():
            cause = next((f" ({each.strip()})" for each in finished.errors.splitlines() if "Error" in each[:16]), "")
            raise UsageError(f"{path} could not be loaded{cause}", "Correct the file.")
        return read_object(output.read_bytes(), f"the default export of {path}")


def laid_over(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = laid_over(under[key], value) if both else value
    return merged


def detect_runner(packages: Packages) -> str:
    """The framework that the test script names, else one with a Stryker runner, else one that is installed."""
    script = packages.project.scripts.get("test", "")
    declared = [name for name in FRAMEWORKS if name in packages.declared]
    likeliest = (
        *(name for name in declared if name in script),
        *(name for name in FRAMEWORKS if f"@stryker-mutator/{name}-runner" in packages.declared),
        *(name for name in declared if name in packages.project.dependencies),
        *declared,
    )
    return next(iter(likeliest), "command")


def _written(tree: Tree, path: str | None) -> dict[str, Any]:
    return read_object(tree.read(path), path) if path and path.endswith(".json") else {}


def _evaluated(run: Run, target: Target, path: str) -> dict[str, Any]:
    """Runs again when the install changes, or a file whose name says that the config might import it."""
    tree = run.tree
    words = ("stryker", "conf", "package.json")
    near = [each for each in tree.files if any(word in posixpath.basename(each) for word in words)]
    key = digest_of([path, tree.digest(near), stamp_of(tree, installed_for(run, target).packages)])
    kept = tree.home / "js-config" / f"{key}.json"
    if (options := read_record(kept, dict[str, Any])) is None:
        text = _evaluate(run, target, path)
        options = read_object(text.encode(), f"the default export of {path}")
        write_atomically(kept, text)
    return options


def _evaluate(run: Run, target: Target, path: str) -> str:
    from mutaflow.languages.js import workspaces

    with workspaces.reserved(run, target) as name:
        space = workspaces.prepared(run, target, name)
        output = space.temp / "config.json"
        finished = processes.run(
            ["node", HELPERS / "evaluate.mjs", space.root / path, output],
            cwd=workspaces.project_folder(space, target),
            log=run.log(f"{target.name}-config"),
            env=node_env() | space.env,
            max_silence=target.max_silence,
        )
        if finished.code or not output.exists():
            lines = finished.output.replace(f"{space.root}/", "").splitlines()
            raise UsageError(f"{path} could not be loaded", "Correct the file.", [each for each in lines if each][:8])
        return output.read_text(encoding="utf-8").replace(_as_json(space.top), _TOP)


def _as_json(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)[1:-1]


# StrykerJS's options: the user's, less whatever would break the truth or leave the machine.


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
