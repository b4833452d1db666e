"""The user's StrykerJS config with the target's `stryker:` keys, and the options made from them.

`read_config` is the one reader of a config file. A config that is a script has to be run, and the
callers differ only in where: a run uses a workspace, `init` the user's folder, and the cheap
checks run nothing.
"""

import json
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mutaflow.languages.documents import parse_mapping
from mutaflow.languages.js.build import install_cache_key, installation_for
from mutaflow.languages.js.frameworks import FILES, HELPERS, INLINE, STRYKER_RUNNERS, Framework
from mutaflow.languages.js.projects import MANIFEST, Packages, packages_of, project_folder, strings_in
from mutaflow.languages.js.tools import node_env, path_in_json
from mutaflow.languages.paths import joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.limits import LONG, Limit
from mutaflow.system import environment, processes, store
from mutaflow.system.files import digest_of, read_json
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

LLM_MUTATOR = "@hughescr/stryker-llm-mutator"
"""A plug-in that is never loaded: it patches Stryker, and may pay a model. Extras replace it."""
OUR_PLUGIN = "mutaflow"
"""The name of each Stryker plug-in in helpers/."""
OVERRIDDEN: dict[str, Any] = {
    "incremental": False,
    "force": False,
    "allowEmpty": False,
    "dryRunOnly": False,
    "reporters": [OUR_PLUGIN],
    "inPlace": True,
    "logLevel": "info",
    "fileLogLevel": "off",
    "allowConsoleColors": False,
}
"""The options that Stryker gets from us, whatever the user's config says."""
DROPPED = (
    *("testFiles", "dashboard", "thresholds"),
    *("maxConcurrentTestRunners", "$schema", "llmMutator"),
)
"""The user's options that Stryker never gets."""

_FILE_NAMES = [
    f"{dot}stryker.{word}.{suffix}"
    for dot in ("", ".")
    for word in ("conf", "config")
    for suffix in ("json", "js", "mjs", "cjs")
]
_TOP = "<top of the workspace>"
"""The placeholder, in evaluated options, for the one path that differs between workspaces."""
_MOST_ERROR_LINES = 8
_NO_TESTS: dict[str, Any] = {
    "testRunner": "command",
    "commandRunner": {"command": "exit 0"},
    "coverageAnalysis": "off",
}
_FOR_OUR_RUNNERS = (
    *("buildCommand", "testRunnerNodeArgs", "timeoutMS", "timeoutFactor", "dryRunTimeoutMinutes"),
    *(framework.options_key for framework in STRYKER_RUNNERS.values()),
)
_ALL_BUT_BOOLEAN_MUTATORS = (
    *("ArithmeticOperator", "ArrayDeclaration", "ArrowFunction", "AssignmentOperator"),
    *("BlockStatement", "CallExpression", "ConditionalExpression", "EqualityOperator"),
    *("LogicalOperator", "MethodExpression", "ObjectLiteral", "OptionalChaining"),
    *("Regex", "StringLiteral", "UnaryOperator", "UpdateOperator"),
)


@dataclass(frozen=True)
class Config:
    """A target's StrykerJS settings."""

    runner: str
    """Its `testRunner`, or the one that the project's packages suggest. With none, only the test script shows."""
    options: Mapping[str, Any]
    """The options in Stryker's terms. They are passed on, and Stryker checks them."""
    variables: tuple[str, ...] = ()
    """The names of the variables that its script read. A `*` stands for all."""

    @property
    def tsconfig(self) -> str:
        return str(self.options.get("tsconfigFile", "tsconfig.json"))

    @property
    def ignores_static(self) -> bool:
        return self.options.get("ignoreStatic") is True

    @property
    def limit(self) -> Limit:
        """The time limit of a test run. `timeoutMS` and `timeoutFactor` can only raise it."""
        grace = max(LONG.grace, self._number("timeoutMS") / 1000)
        return Limit(grace, max(LONG.factor, self._number("timeoutFactor")))

    @property
    def effective_options(self) -> dict[str, Any]:
        """Those that may bear on a verdict. Another, such as the dashboard's, may hold a build's number."""
        return {key: value for key, value in self.options.items() if key not in (*DROPPED, *OVERRIDDEN)}

    def strings(self, key: str) -> list[str]:
        return list(strings_in(self.options.get(key)))

    def table(self, key: str) -> dict[str, Any]:
        value = self.options.get(key)
        return value if isinstance(value, dict) else {}

    def in_workspace(self, top: Path) -> "Config":
        """The same config, with its absolute paths leading into the workspace at `top`."""
        text = json.dumps(self.options).replace(_TOP, path_in_json(top))
        return replace(self, options=json.loads(text))

    def _number(self, key: str) -> float:
        value = self.options.get(key)
        return value if isinstance(value, int | float) else 0


# Reading the config


def config_file(tree: Tree, folder: str) -> str | None:
    """The config that Stryker would take if it were started in this folder."""
    paths = (joined(folder, name) for name in _FILE_NAMES)
    return next((path for path in paths if path in tree.files), None)


def read_config(
    tree: Tree,
    path: str,
    evaluate: Callable[[str], Mapping[str, Any]] | None = None,
) -> Mapping[str, Any]:
    """The options in a config file. `evaluate` runs a script; by default it runs where it lies."""
    if path.endswith(".json"):
        return parse_mapping(tree.read(path), path)
    return evaluate(path) if evaluate else _evaluate_in_place(tree, path)


@until_refresh
def config_of(run: Run, target: Target) -> Config:
    path = config_file(run.tree, target.project)
    variables: list[str] = []

    def evaluate(script: str) -> Mapping[str, Any]:
        evaluated = _evaluate_cached(run, target, script)
        variables.extend(evaluated.reads.variables if evaluated.reads else ["*"])
        return evaluated.options

    written = read_config(run.tree, path, evaluate) if path else {}
    options = _merged(written, target.stryker)
    packages = packages_of(run.tree, target)
    # In a config file, Stryker's default for `testRunner` is the command runner.
    default = "command" if path or "commandRunner" in options else _likeliest_runner(packages)
    return Config(str(options.get("testRunner", default)), options, tuple(variables))


def guessed_config(tree: Tree, target: Target) -> Config:
    """All that can be known of a target's config without running a script."""
    path = config_file(tree, target.project)
    written = read_config(tree, path, evaluate=lambda _: {}) if path else {}
    return Config("", _merged(written, target.stryker))


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        are_tables = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = _merged(under[key], value) if are_tables else value
    return merged


def _likeliest_runner(packages: Packages) -> str:
    """The framework of a project that has no Stryker config, by the strongest sign of one."""
    script = packages.project.scripts.get("test", "")
    declared = [name for name in STRYKER_RUNNERS if name in packages.declared]
    candidates = (
        *(name for name in declared if name in script),
        *(name for name in STRYKER_RUNNERS if f"@stryker-mutator/{name}-runner" in packages.declared),
        *(name for name in declared if name in packages.project.dependencies),
        *declared,
        "",
    )
    return candidates[0]


@dataclass(frozen=True)
class _Reads:
    """What a script was seen to read, by helpers/config-reads.mjs."""

    files: list[str]
    variables: list[str]


@dataclass(frozen=True)
class _Evaluated:
    options: dict[str, Any]
    reads: _Reads | None
    """It is None if not all were seen. Then every file and variable counts."""
    state: str


def _evaluate_cached(run: Run, target: Target, path: str) -> _Evaluated:
    """Runs a config again only if the install has changed, or something that it read."""
    tree = run.tree
    manifests = [file for file in tree.files if posixpath.basename(file) == MANIFEST]
    install = install_cache_key(tree, installation_for(run, target).packages)
    key = digest_of([path, tree.digest([path, *manifests]), install])
    record = store.CachedRecord(tree.home / "js-configs" / f"{key}.json", _Evaluated)
    known = record.load()
    if not known or known.state != _state_of(tree, known.reads):
        options, reads = _evaluate_in_workspace(run, target, path)
        known = _Evaluated(dict(options), reads, _state_of(tree, reads))
        record.save(known)
    return known


def _state_of(tree: Tree, reads: _Reads | None) -> str:
    """A hash of what a script read. It holds the names of all files, as the script may look for one."""
    variables = environment.inherited()
    if reads is None:
        return digest_of([tree.digest(), variables])
    contents = tree.digest(file for file in reads.files if file in tree.files)
    return digest_of([list(tree.files), contents, [variables.get(name) for name in reads.variables]])


def _evaluate_in_workspace(run: Run, target: Target, path: str) -> tuple[Mapping[str, Any], _Reads | None]:
    # workspaces.py imports this module, and the cheap checks never come here.
    from mutaflow.languages.js import workspaces

    with workspaces.reserved(run) as name:
        space = workspaces.synced(run, target, name)
        output = space.temp / "config.json"
        ended = processes.run(
            _evaluate_command(space.root / path, output),
            cwd=project_folder(space, target),
            log=run.log(f"{target.name}-config"),
            env=node_env() | space.env,
            max_silence=target.max_silence,
        )
        if ended.code or not output.exists():
            raise _not_loaded(path, workspaces.with_user_paths(ended.output, space))
        exported = output.read_text(encoding="utf-8")
        options = _default_export(path, exported.replace(path_in_json(space.top), _TOP))
        reads = read_json(Path(f"{output}.reads"), _Reads)
        return options, reads and _Reads(list(map(space.relative, reads.files)), reads.variables)


def _evaluate_in_place(tree: Tree, path: str) -> Mapping[str, Any]:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        script, output = tree.root / path, Path(scratch) / "config.json"
        argv = _evaluate_command(script, output)
        ended = processes.capture(argv, cwd=script.parent, env=node_env())
        if ended.code or not output.exists():
            raise _not_loaded(path, ended.errors)
        return _default_export(path, output.read_text(encoding="utf-8"))


def _evaluate_command(script: Path, output: Path) -> list[str]:
    return ["node", str(HELPERS / "evaluate.mjs"), str(script), str(output)]


def _default_export(path: str, exported: str) -> Mapping[str, Any]:
    return parse_mapping(exported.encode(), f"the default export of {path}")


def _not_loaded(path: str, printed: str) -> UsageError:
    lines = [line for line in printed.splitlines() if line]
    errors = [line.strip() for line in lines if "Error" in line[:16]]
    cause = f" ({errors[0]})" if errors else ""
    what = f"{path} could not be loaded{cause}"
    return UsageError(what, "Correct the file.", lines[:_MOST_ERROR_LINES])


# The options that Stryker and the test frameworks get


def stryker_options(config: Config, *, injected: bool, extras: bool = False) -> dict[str, Any]:
    """The options for a start of Stryker that makes mutants and runs no test.

    They are the user's, less whatever would give false verdicts or leave the machine. Nothing may
    ignore an `injected` mutant. `extras` need no other mutants in the code, whereas canaries do,
    because they must meet what a real run will.
    """
    left_out = {*DROPPED, *_FOR_OUR_RUNNERS}
    options = {key: value for key, value in config.options.items() if key not in left_out}
    options |= OVERRIDDEN | _NO_TESTS | {"checkers": [], "ignoreStatic": False}
    if injected:
        options |= {"ignorers": [], "disableTypeChecks": True}
        excluded = _ALL_BUT_BOOLEAN_MUTATORS if extras else ()
        options = _merged(options, {"mutator": {"excludedMutations": list(excluded)}})
    return options


def user_plugins(config: Config) -> list[str]:
    """The user's plug-ins, without Stryker's own. It would load them all, and we need none."""
    named = [*config.strings("plugins"), *config.strings("appendPlugins")]
    foreign = [name for name in named if not name.startswith("@stryker-mutator/")]
    return [name for name in foreign if LLM_MUTATOR not in name]


def framework_arguments(framework: Framework, options: Mapping[str, Any]) -> list[str]:
    """The command line that tells a framework what a Stryker config tells Stryker's runner."""
    arguments: list[str] = []
    for key, value in options.items():
        flag = framework.flags.get(key, f"--{key}")
        values = value if isinstance(value, list | tuple) else [value]
        if not flag or (value is False and key.startswith("no-")):
            continue
        if flag == INLINE and isinstance(value, Mapping):
            arguments += framework_arguments(framework, value)
        elif flag == FILES:
            arguments += map(str, values)
        elif value is True:
            arguments.append(flag)
        else:
            texts = [item if isinstance(item, str) else json.dumps(item) for item in values]
            arguments += [f"{flag}={text}" for text in texts]
    return arguments
