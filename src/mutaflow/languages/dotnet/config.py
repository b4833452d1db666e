"""The user's Stryker settings: a config file beside the tests, with the target's `stryker:` laid over it."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, cast, get_args, get_origin

from mutaflow.languages.documents import break_threshold, mapping, read_mapping, texts
from mutaflow.languages.dotnet.tools import is_before
from mutaflow.languages.paths import folder_of, glob_in, joined
from mutaflow.model.config import Problem, Target
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.limits import LONG, Limit
from mutaflow.model.text import Span
from mutaflow.model.validation import described, fits, wanted
from mutaflow.system import globs
from mutaflow.system.tree import Tree

StrykerOptions = Mapping[str, object]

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
RESERVED_KEYS = {
    **dict.fromkeys(("since", "baseline"), "It gives stale or partial verdicts; mutaflow reuses exact ones by itself."),
    **dict.fromkeys(("solution", "project", "test-projects"), "The target's `project` and `tests` say what to test."),
    **dict.fromkeys(("reporters", "report-file-name"), "mutaflow writes the reports, into StrykerOutput."),
    **dict.fromkeys(("dashboard-url", "project-info"), "mutaflow never uploads a report."),
    "thresholds": "Set `min_score` on the verify stage.",
    "verbosity": "The guards read Stryker's log, which is kept in StrykerOutput/logs.",
}
"""Keys that are refused in pipeline.yaml and left out of a config file, and why."""
_IGNORING = ("ignore-mutations", "ignore-methods")
_ONLY_MAKES_MUTANTS = {
    "test-runner": "mtp",
    "coverage-analysis": "off",
    "concurrency": 1,
    "reporters": ["json", "dots"],
}


def config_file(tree: Tree, target: Target) -> str | None:
    paths = (posixpath.join(posixpath.dirname(tests), name) for tests in target.tests for name in _CONFIG_NAMES)
    return next((path for path in paths if path in tree.files), None)


def from_file(tree: Tree, target: Target) -> StrykerOptions:
    """Every key of the config file, as it is written."""
    if not (path := config_file(tree, target)):
        return {}
    content = _parsed_file(path, tree.read(path))
    section = content.get("stryker-config") if isinstance(content, dict) else None
    if not isinstance(section, dict):
        raise UsageError(f'{path} has no "stryker-config" mapping', "Put its settings under that key.")
    meant = str(section.get("project") or "").replace("\\", "/").rpartition("/")[2]
    if meant.lower() not in target.project.lower():  # the tests refer to several projects
        return {}
    return {str(key): value for key, value in section.items() if value not in (None, "")}


def options_of(tree: Tree, target: Target) -> StrykerOptions:
    """The settings that are honoured. A choice is spelt as Stryker's documentation spells it."""
    honoured = {key: value for key, value in from_file(tree, target).items() if key not in RESERVED_KEYS}
    for problem in option_problems(honoured):
        raise UsageError(f"{config_file(tree, target)}: {problem.what}", problem.remedy)
    chosen = {key: _spelt(key, value) for key, value in {**honoured, **target.stryker}.items()}
    if target.ignore_calls:
        own = chosen.get("ignore-methods")
        chosen["ignore-methods"] = [*(own if isinstance(own, list) else ()), *target.ignore_calls]
    return chosen


def option_problems(options: StrykerOptions) -> Iterator[Problem]:
    for key, value in options.items():
        keys = ("stryker", key)
        if key in RESERVED_KEYS:
            yield Problem(keys, f'Stryker\'s "{key}" cannot be set', f"{RESERVED_KEYS[key]} Remove the key.")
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


def _parsed_file(path: str, data: bytes) -> object:
    import json5
    import yaml

    try:
        return json5.loads(data.decode("utf-8-sig")) if path.endswith(".json") else yaml.safe_load(data)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise UsageError(f"{path} cannot be read: {' '.join(str(error).split())}", "Correct it.") from None


def limit_of(options: StrykerOptions) -> Limit:
    """The limit of a new process, which the user's Stryker settings can only raise."""
    milliseconds, ratio = (cast(float, options.get(key, 0)) for key in ("additional-timeout", "timeout-ratio"))
    return Limit(max(LONG.grace, milliseconds / 1000), max(LONG.factor, ratio))


def workers_of(options: StrykerOptions, budget: int) -> int:
    return max(1, min(budget, cast(int, options.get("concurrency", budget))))


def filter_of(options: StrykerOptions) -> str:
    return str(options.get("test-case-filter", ""))


def config_for_stryker(options: StrykerOptions, version: str, *, injected: bool) -> dict[str, object]:
    """The user's settings, for a run of Stryker that makes every mutant and tests none."""
    config = _without(options, ["test-case-filter"])
    if injected:
        config = _without(config, _IGNORING) | {"mutation-level": "Standard"}
    if is_before(version, 5):
        config = _without(config, ["timeout-ratio"])
    return config | _ONLY_MAKES_MUTANTS


def _without(config: StrykerOptions, keys: Iterable[str]) -> dict[str, object]:
    return {key: value for key, value in config.items() if key not in keys}


# Stryker.NET's own config, and what it means for a target.


_NAMES = ("stryker-config.json", "stryker-config.yml", "stryker-config.yaml")

_PASSED_ON = frozenset(
    {"mutation-level", "language-version", "additional-timeout", "timeout-ratio", "configuration", "target-framework"}
    | {"coverage-analysis", "disable-bail", "disable-mix-mutants", "test-case-filter", "test-runner"}
    | {"ignore-mutations", "ignore-methods"}
)
"""The keys that bear on verdicts. mutaflow decides the others for itself."""
_KEYS = _PASSED_ON | RESERVED_KEYS.keys() | {"mutate", "concurrency", "break-on-initial-test-failure"}


@dataclass(frozen=True)
class StrykerConfig:
    project: str = ""
    """Any part of the project's path, in any case."""
    tests: tuple[str, ...] = ()
    mutate: tuple[str, ...] = ()
    """As Stryker.NET writes them."""
    settings: Mapping[str, object] = field(default_factory=dict)
    break_at: float | None = None
    """0 is no threshold, and takes away that of a base."""

    def over(self, base: "StrykerConfig") -> "StrykerConfig":
        """Each value replaces the base's, lists included."""
        return StrykerConfig(
            self.project or base.project,
            self.tests or base.tests,
            self.mutate or base.mutate,
            {**base.settings, **self.settings},
            base.break_at if self.break_at is None else self.break_at,
        )

    def is_for(self, target: Target) -> bool:
        """Whether it may mean this target. The project's full file name must not match a longer one."""
        wanted = joined(".", self.project).lower().replace("../", "") if self.project else ""
        return (f"/{wanted}" if wanted.endswith(".csproj") else wanted) in f"/{target.project.lower()}"


def find_config(tree: Tree, folders: Sequence[str]) -> str | None:
    return next((path for folder in folders for name in _NAMES if (path := joined(folder, name)) in tree.files), None)


def tree_path(tree: Tree, path: str) -> str:
    """A path from a command line or a config, as the tree has it."""
    return tree.relative(tree.root / path.replace("\\", "/"))


def read_config(tree: Tree, path: str, note: Callable[[str], None]) -> StrykerConfig:
    section = read_mapping(tree.root, path).get("stryker-config")
    return parse_config(tree, mapping(section, f'{path}: "stryker-config"'), path, folder_of(path), note)


def parse_config(
    tree: Tree, keys: Mapping[str, object], where: str, folder: str, note: Callable[[str], None]
) -> StrykerConfig:
    """Test projects are looked for from the root, as when Stryker runs there, and then from `folder`."""
    for key in sorted(keys.keys() - _KEYS):
        note(f'{where}: "{key}" is not a key of Stryker.NET, and is ignored')
    settings = {key: value for key, value in keys.items() if key in _PASSED_ON and value not in (None, "", [])}
    for problem in option_problems(settings):
        raise UsageError(f"{where}: {problem.what}", problem.remedy)
    tests = texts(keys.get("test-projects"), f'{where}: "test-projects"')
    return StrykerConfig(
        "".join(texts(keys.get("project"), f'{where}: "project"')[:1]),
        tuple(_test_project(tree, [tree_path(tree, test), joined(folder, test)]) for test in tests),
        texts(keys.get("mutate"), f'{where}: "mutate"'),
        settings,
        break_threshold(keys, where),
    )


def with_config(tree: Tree, target: Target, config: StrykerConfig) -> Target:
    """Our globs select whole files, so patterns with spans also go to the engine as they are."""
    spans = {"mutate": list(config.mutate)} if any("{" in pattern for pattern in config.mutate) else {}
    return replace(
        target,
        tests=tuple(each for each in config.tests if config.project or each in target.tests) or target.tests,
        mutate=_translated(tree, target, config.mutate) or target.mutate,
        stryker={**target.stryker, **config.settings, **spans},
    )


def _translated(tree: Tree, target: Target, patterns: Sequence[str]) -> tuple[str, ...]:
    """Stryker.NET's globs start at the project's folder, and ours at that of pipeline.yaml."""
    ours = []
    for pattern in patterns:
        negation = "!" * pattern.startswith("!")
        plain, span, _ = pattern.removeprefix("!").replace("\\", "/").partition("{")
        if not (span and negation):
            ours.append(negation + _from_root(tree, folder_of(target.project), plain))
    return tuple(dict.fromkeys(ours))


def _from_root(tree: Tree, folder: str, pattern: str) -> str:
    """One written from the root selects nothing under stock Stryker, but leaves no doubt of what was meant."""
    pattern = pattern.removeprefix(f"{tree.root.as_posix()}/")
    if pattern.startswith("**/"):
        return pattern
    inside, files = glob_in(folder, pattern), tree.under(folder)
    return pattern if not globs.matching(files, [inside]) and globs.matching(files, [pattern]) else inside


def _test_project(tree: Tree, candidates: Sequence[str]) -> str:
    """An entry may name the project's folder."""
    projects = [path for path in tree.files if path.endswith("proj")]
    found = (path for each in candidates for path in projects if each in (path, folder_of(path)))
    return next(found, candidates[-1])


# Stryker's `mutate` patterns: reading the user's, and writing ours.


_WHOLE_FILE = Span(0, 2**31 - 1)
SELECTS_NOTHING = "**/*{0..1}"
"""Selects no mutant, and keeps every file in the report."""


@dataclass(frozen=True)
class MutatePattern:
    glob: str
    excludes: bool
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class MutateScope:
    """What the user's own patterns leave in play."""

    project: str
    patterns: tuple[MutatePattern, ...]

    def spans(self, file: str, *, excluded: bool) -> list[Span]:
        patterns = [pattern for pattern in self.patterns if pattern.excludes == excluded]
        if not patterns and not excluded:
            return [_WHOLE_FILE]
        return [span for each in patterns if self._matches(each.glob, file) for span in each.spans]

    def has(self, file: str) -> bool:
        return bool(self.spans(file, excluded=False)) and _WHOLE_FILE not in self.spans(file, excluded=True)

    def selects(self, file: str, span: Span) -> bool:
        return any_holds(self.spans(file, excluded=False), span) and not any_holds(
            self.spans(file, excluded=True), span
        )

    def cuts(self, file: str) -> bool:
        """Whether only a part of the file is in play."""
        return _WHOLE_FILE not in self.spans(file, excluded=False) or bool(self.spans(file, excluded=True))

    def _matches(self, glob: str, file: str) -> bool:
        """Stryker tries the absolute path too, so `**/Lib/*.cs` may name the project's own folder."""
        names = [_from_project(file, self.project), *([file] if glob.startswith("**/") else [])]
        return bool(globs.matching(names, [glob]))


def mutate_scope(target: Target, options: StrykerOptions) -> MutateScope:
    return MutateScope(target.project, tuple(map(_parse_pattern, cast(Sequence[str], options.get("mutate", ())))))


def sources_among(files: Iterable[str], target: Target, scope: MutateScope) -> list[str]:
    chosen = globs.chosen(files, target.mutate, target.exclude)
    return list(filter(scope.has, chosen)) if scope.patterns else chosen


def any_holds(spans: Iterable[Span], inner: Span) -> bool:
    return any(span.start <= inner.start and inner.end <= span.end for span in spans)


def _parse_pattern(pattern: str) -> MutatePattern:
    glob = re.sub(r"(\{\d+\.\.\d+\})+$", "", pattern)
    spans = tuple(Span(int(start), int(end)) for start, end in re.findall(r"(\d+)\.\.(\d+)", pattern[len(glob) :]))
    return MutatePattern(glob.removeprefix("!").replace("\\", "/"), glob.startswith("!"), spans or (_WHOLE_FILE,))


def _from_project(file: str, project: str) -> str:
    deep = "/_" * (file.count("../") + project.count("../") + 1)  # relpath must not climb out of the root
    return posixpath.relpath(f"{deep}/{file}", f"{deep}/{posixpath.dirname(project)}")
