"""Stryker.NET's settings: its config file, and the `stryker:` keys of a target.

`read_config` is the one reader of the file, and it accepts what stock Stryker.NET accepts.
A file beside a target's tests is read by every run, and `stryker:` is laid over it. From a file
anywhere else, `init` and the old scripts' front ends copy the settings into the target.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, cast, get_args, get_origin

from mutaflow.languages.documents import break_threshold, is_yaml, mapping, parse_mapping, read_mapping, texts
from mutaflow.languages.dotnet.tools import is_before
from mutaflow.languages.paths import folder_of, glob_in, joined
from mutaflow.languages.protocol import Note
from mutaflow.model.config import Problem, Target
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.model.limits import LONG, Limit
from mutaflow.model.text import Span
from mutaflow.model.validation import described, fits, wanted
from mutaflow.system import globs
from mutaflow.system.tree import Tree

StrykerOptions = Mapping[str, object]
"""Settings, by the keys that Stryker.NET gives them."""

COVERAGE_STAYS_ON = "`coverage-analysis: off` is not taken over: it is far slower, for the same verdicts"

_FILE_NAMES = ("stryker-config.json", "stryker-config.yml", "stryker-config.yaml")
_Texts = Annotated[list[str], described(wanted="a list of texts")]
_TYPES: dict[str, Any] = {
    "mutation-level": Literal["Basic", "Standard", "Advanced", "Complete"],
    "coverage-analysis": Literal["off", "all", "perTest", "perTestInIsolation"],
    "test-runner": Literal["vstest", "mtp"],
    "timeout-ratio": float,
    "additional-timeout": int,
    "concurrency": int,
    "disable-bail": bool,
    "disable-mix-mutants": bool,
    "break-on-initial-test-failure": bool,
    "language-version": str,
    "configuration": str,
    "target-framework": str,
    "test-case-filter": str,
    "mutate": _Texts,
    "ignore-mutations": _Texts,
    "ignore-methods": _Texts,
}
"""The type of each key that a user may set."""
_IS_INEXACT = "It gives stale or partial verdicts; mutaflow reuses exact ones by itself."
_IS_THE_TARGETS = "The target's `project` and `tests` say what to test."
_IS_A_REPORT = "mutaflow writes the reports, into StrykerOutput."
_RESERVED = {
    **dict.fromkeys(("since", "baseline"), _IS_INEXACT),
    **dict.fromkeys(("solution", "project", "test-projects"), _IS_THE_TARGETS),
    **dict.fromkeys(("reporters", "report-file-name"), _IS_A_REPORT),
    **dict.fromkeys(("dashboard-url", "project-info"), "mutaflow never uploads a report."),
    "thresholds": "Set `min_score` on the verify stage.",
    "verbosity": "The guards read Stryker's log, which is kept in StrykerOutput/logs.",
}
"""The keys that mutaflow decides for itself, and why. pipeline.yaml may not set them."""
_NOT_COPIED = ("concurrency", "break-on-initial-test-failure", "coverage-analysis")
"""These keys have no bearing on verdicts, so they are not copied from a file into a target."""
_ONLY_MAKES_MUTANTS = {
    "test-runner": "mtp",
    "coverage-analysis": "off",
    "concurrency": 1,
    "reporters": ["json", "dots"],
    "mutate": ["**/*{0..1}"],  # selects no mutant, and keeps every file in the report
}
_WHOLE_FILE = Span(0, 2**31 - 1)


# The config file


@dataclass(frozen=True)
class StrykerConfig:
    """The content of a config file, or of flags that stand for one."""

    project: str = ""
    """Any part of the path of the project to mutate, in any case."""
    tests: tuple[str, ...] = ()
    mutate: tuple[str, ...] = ()
    """The patterns as Stryker.NET writes them."""
    settings: StrykerOptions = field(default_factory=dict)
    """The other keys that a user may set."""
    break_at: float | None = None
    """The lowest score that passes. 0 is no threshold, and takes away that of a base."""
    reserved_keys: tuple[str, ...] = ()
    """The keys that it sets and that a run does not take from it."""

    @property
    def turns_coverage_off(self) -> bool:
        return _spelt("coverage-analysis", self.settings.get("coverage-analysis")) == "off"

    def over(self, base: "StrykerConfig") -> "StrykerConfig":
        """This config laid over another. Each value replaces the base's, lists included."""
        return StrykerConfig(
            self.project or base.project,
            self.tests or base.tests,
            self.mutate or base.mutate,
            {**base.settings, **self.settings},
            base.break_at if self.break_at is None else self.break_at,
        )

    def is_for(self, tree: Tree, target: Target) -> bool:
        """Whether `project` is a part of the target's path, which is Stryker.NET's rule.

        `Core.csproj` is a part of `Shop.Core.csproj` too. Where both exist, it means the first.
        """
        wanted = joined(".", self.project).lower().replace("../", "") if self.project else ""
        if not wanted.endswith(".csproj"):
            return wanted in f"/{target.project.lower()}"

        def ends_with(path: str, ending: str) -> bool:
            return joined(tree.root.as_posix(), path).lower().endswith(ending)

        whole_name = f"/{wanted.removeprefix('/')}"
        projects = (path for path in tree.files if path.endswith(".csproj"))
        has_exact_match = any(ends_with(path, whole_name) for path in projects)
        return ends_with(target.project, whole_name if has_exact_match else wanted)


def find_config(tree: Tree, folders: Iterable[str]) -> str | None:
    """The path of the config file in the first of these folders that has one."""
    paths = (joined(folder, name) for folder in folders for name in _FILE_NAMES)
    return next((path for path in paths if path in tree.files), None)


def config_file(tree: Tree, target: Target) -> str | None:
    """The path of the config file beside a target's tests that is meant for its project.

    One that names no project is for those that its tests refer to, and not for what lies behind them.
    """
    found = {test: path for test in target.tests if (path := find_config(tree, [folder_of(test)]))}
    configs = {test: StrykerConfig(_project_named_in(tree, path)) for test, path in found.items()}
    if named := [test for test, config in configs.items() if config.project and config.is_for(tree, target)]:
        return found[named[0]]
    general = [test for test, config in configs.items() if not config.project]
    nearest = _nearest_tests(tree, target) if general and target.tests[1:] else target.tests
    return next((found[test] for test in general if test in nearest), None)


def _project_named_in(tree: Tree, path: str) -> str:
    section = parse_mapping(tree.read(path), path).get("stryker-config")
    named = section.get("project") if isinstance(section, dict) else None
    return named if isinstance(named, str) else ""


def _nearest_tests(tree: Tree, target: Target) -> Sequence[str]:
    """The target's tests that refer to its project themselves, or all if none does."""
    from mutaflow.languages.dotnet.projects import ProjectFiles  # which imports this module

    files = ProjectFiles(tree)
    existing = (test for test in target.tests if test in tree.files)
    return [test for test in existing if target.project in files.read(test).references] or target.tests


def read_config(tree: Tree, path: str, note: Note, *, for_a_run: bool = False) -> StrykerConfig:
    """Reads a config file. An unknown key draws a note.

    For a run, one in JSON is an error, as it is in Stryker.NET.
    """
    in_tree = path in tree.files
    document = parse_mapping(tree.read(path), path) if in_tree else read_mapping(tree.root, path)
    section = document.get("stryker-config")
    if not isinstance(section, dict):
        what = f'{path} has no "stryker-config" mapping'
        raise UsageError(what, "Put its settings under that key.")
    keys = _given(mapping(section, path))
    if is_yaml(path):
        keys = {key: _as_its_type(value, _TYPES.get(key)) for key, value in keys.items()}
    is_strict = for_a_run and not is_yaml(path)
    checked = keys.keys() - _RESERVED.keys() if is_strict else _TYPES.keys()
    _require_valid({key: value for key, value in keys.items() if key in checked}, path)
    return parse_config(tree, keys, path, folder_of(path), note)


def parse_config(
    tree: Tree,
    keys: Mapping[str, object],
    where: str,
    folder: str,
    note: Note,
) -> StrykerConfig:
    """Makes a config of Stryker's keys, which may come from a file, a slice or a command line.

    Test projects are looked for from the root, as when Stryker runs there, and then from `folder`.
    """
    for key in sorted(keys.keys() - _TYPES.keys() - _RESERVED.keys()):
        note(f'{where}: "{key}" is not a key of Stryker.NET, and is ignored')
    keys = _given(keys)
    settings = {key: value for key, value in keys.items() if key in _TYPES and key != "mutate"}
    _require_valid(settings, where)

    def texts_of(key: str) -> tuple[str, ...]:
        return texts(keys.get(key), f'{where}: "{key}"')

    return StrykerConfig(
        project="".join(texts_of("project")[:1]),
        tests=tuple(_test_project(tree, entry, folder) for entry in texts_of("test-projects")),
        mutate=texts_of("mutate"),
        settings=settings,
        break_at=break_threshold(keys, where),
        reserved_keys=tuple(sorted(keys.keys() & _RESERVED.keys())),
    )


def config_beside_tests(tree: Tree, target: Target, note: Note = lambda _: None) -> StrykerConfig:
    """The config that a run of this target reads. It is empty if there is none."""
    path = config_file(tree, target)
    return read_config(tree, path, note, for_a_run=True) if path else StrykerConfig()


def tree_path(tree: Tree, path: str) -> str:
    """A path from a command line or a config, as the tree has it."""
    return tree.relative(tree.root / path.replace("\\", "/"))


def _given(keys: Mapping[str, object]) -> dict[str, object]:
    """The keys that have a value. An empty one leaves the default in place."""
    return {key: value for key, value in keys.items() if value not in (None, "", [])}


def _as_its_type(value: object, kind: object) -> object:
    """A value of a YAML file, which Stryker.NET reads by the type of its key, quoted or not."""
    if isinstance(value, dict):  # the thresholds
        return {key: _as_its_type(inner, int) for key, inner in value.items()}
    if kind is str and isinstance(value, int | float):
        return str(value)
    if kind in (int, float, bool) and isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value.lower())
    return value


def _require_valid(options: StrykerOptions, where: str) -> None:
    for problem in option_problems(options):
        raise UsageError(f"{where}: {problem.what}", problem.remedy)


def _test_project(tree: Tree, entry: str, folder: str) -> str:
    """The path of the project that an entry of `test-projects` names, by its file or its folder."""
    candidates = (tree_path(tree, entry), joined(folder, entry))
    projects = [path for path in tree.files if path.endswith("proj")]
    for candidate in candidates:
        for path in projects:
            if candidate in (path, folder_of(path)):
                return path
    return candidates[-1]


# Copying a config into a target


def with_config(tree: Tree, target: Target, config: StrykerConfig) -> Target:
    """The target with a config's test projects, `mutate` patterns and settings."""
    settings = {key: value for key, value in config.settings.items() if key not in _NOT_COPIED}
    # Our globs select whole files, so patterns with spans also go to the engine as they are.
    if any("{" in pattern for pattern in config.mutate):
        settings["mutate"] = list(config.mutate)
    tests = tuple(path for path in config.tests if config.project or path in target.tests)
    return replace(
        target,
        tests=tests or target.tests,
        mutate=_as_our_globs(tree, target, config.mutate) or target.mutate,
        stryker={**target.stryker, **settings},
    )


def with_coverage(tree: Tree, target: Target, note: Note) -> Target:
    """The target with coverage on, if a config beside its tests turns that off.

    The old scripts did so against false survivors. Our runners have none, and `off` only slows them.
    """
    if not config_beside_tests(tree, target).turns_coverage_off:
        return target
    note(f"{config_file(tree, target)}: {COVERAGE_STAYS_ON}")
    return replace(target, stryker={**target.stryker, "coverage-analysis": "perTest"})


def _as_our_globs(tree: Tree, target: Target, patterns: Sequence[str]) -> tuple[str, ...]:
    """Translates patterns that start at the project's folder into globs that start at the root."""
    ours = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        glob, span, _ = pattern.removeprefix("!").replace("\\", "/").partition("{")
        if not (span and negation):
            ours.append(negation + _from_root(tree, folder_of(target.project), glob))
    return tuple(dict.fromkeys(ours))


def _from_root(tree: Tree, folder: str, glob: str) -> str:
    """A glob of a project's folder, made to start at the root.

    One that starts there already stays. It selects nothing in Stryker, but its meaning is clear.
    """
    glob = glob.removeprefix(f"{tree.root.as_posix()}/")
    if glob.startswith("**/"):
        return glob
    inside, files = glob_in(folder, glob), tree.under(folder)
    starts_at_root = not globs.matching(files, [inside]) and globs.matching(files, [glob])
    return glob if starts_at_root else inside


# The settings of a run


def options_of(tree: Tree, target: Target) -> StrykerOptions:
    """The settings that a run honours. A choice is spelt as Stryker's documentation spells it."""
    config = config_beside_tests(tree, target)
    mutate = {"mutate": list(config.mutate)} if config.mutate else {}
    given = {**config.settings, **mutate, **target.stryker}
    options = {key: _spelt(key, value) for key, value in given.items()}
    if target.ignore_calls:
        options["ignore-methods"] = [*listed_in(options, "ignore-methods"), *target.ignore_calls]
    return options


def option_problems(options: StrykerOptions) -> Iterator[Problem]:
    for key, value in options.items():
        place = ("stryker", key)
        if key in _RESERVED:
            remedy = f"{_RESERVED[key]} Remove the key."
            yield Problem(place, f'Stryker\'s "{key}" cannot be set', remedy)
        elif key not in _TYPES:
            remedy = did_you_mean(key, _TYPES) or f"The keys are {', '.join(sorted(_TYPES))}."
            yield Problem(place, f'Stryker.NET has no setting "{key}"', remedy)
        elif not fits(_spelt(key, value), _TYPES[key]):
            what = f'"{key}" cannot be {json.dumps(value, default=str)}'
            yield Problem(place, what, f"Make it {wanted(_TYPES[key])}.")


def listed_in(options: StrykerOptions, key: str) -> Sequence[str]:
    """The value of a key that holds a list of texts."""
    return cast(Sequence[str], options.get(key, ()))


def limit_of(options: StrykerOptions) -> Limit:
    """The time limit of a new process, which the user's settings can only raise."""
    milliseconds = cast(float, options.get("additional-timeout", 0))
    ratio = cast(float, options.get("timeout-ratio", 0))
    return Limit(max(LONG.grace, milliseconds / 1000), max(LONG.factor, ratio))


def workers_of(options: StrykerOptions, budget: int) -> int:
    return max(1, min(budget, cast(int, options.get("concurrency", budget))))


def filter_of(options: StrykerOptions) -> str:
    return str(options.get("test-case-filter", ""))


def config_for_stryker(options: StrykerOptions, version: str, *, injected: bool) -> StrykerOptions:
    """The user's settings, for a run of Stryker that makes every mutant and tests none.

    No setting may hide a mutant that we have injected.
    """
    config = dict(options)
    config.pop("test-case-filter", None)
    if injected:
        config.pop("ignore-mutations", None)
        config.pop("ignore-methods", None)
        config["mutation-level"] = "Standard"
    if is_before(version, 5):
        config.pop("timeout-ratio", None)
    return config | _ONLY_MAKES_MUTANTS


def _spelt(key: str, value: object) -> object:
    """A choice in its usual spelling, since Stryker accepts any case. Other values stay."""
    if get_origin(_TYPES.get(key)) is not Literal:
        return value
    word = "off" if value is False else str(value).lower()  # YAML reads a bare `off` as false
    return next((choice for choice in get_args(_TYPES[key]) if choice.lower() == word), value)


# The `mutate` patterns


@dataclass(frozen=True)
class MutatePattern:
    """One of Stryker's patterns, such as `!Rules/*.cs{10..20}`."""

    glob: str
    excludes: bool
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class MutateScope:
    """The code that the user's own patterns leave to be mutated."""

    project: str
    patterns: tuple[MutatePattern, ...]

    def has(self, file: str) -> bool:
        """Whether any part of the file is in scope."""
        return bool(self._included(file)) and _WHOLE_FILE not in self._excluded(file)

    def selects(self, file: str, span: Span) -> bool:
        return any_holds(self._included(file), span) and not any_holds(self._excluded(file), span)

    def cuts(self, file: str) -> bool:
        """Whether any part of the file is out of scope."""
        return _WHOLE_FILE not in self._included(file) or bool(self._excluded(file))

    def _included(self, file: str) -> list[Span]:
        including = [pattern for pattern in self.patterns if not pattern.excludes]
        return self._spans(file, including) if including else [_WHOLE_FILE]

    def _excluded(self, file: str) -> list[Span]:
        return self._spans(file, [pattern for pattern in self.patterns if pattern.excludes])

    def _spans(self, file: str, patterns: Sequence[MutatePattern]) -> list[Span]:
        matching = (pattern for pattern in patterns if self._matches(pattern.glob, file))
        return [span for pattern in matching for span in pattern.spans]

    def _matches(self, glob: str, file: str) -> bool:
        names = [_from_project(file, self.project)]
        # Stryker tries the absolute path too, so `**/Lib/*.cs` may name the project's own folder.
        if glob.startswith("**/"):
            names.append(file)
        return bool(globs.matching(names, [glob]))


def mutate_scope(target: Target, options: StrykerOptions) -> MutateScope:
    return MutateScope(target.project, tuple(map(_parse_pattern, listed_in(options, "mutate"))))


def sources_among(files: Iterable[str], target: Target, scope: MutateScope) -> list[str]:
    """The files that both the target's globs and Stryker's patterns select."""
    chosen = globs.chosen(files, target.mutate, target.exclude)
    return list(filter(scope.has, chosen)) if scope.patterns else chosen


def any_holds(spans: Iterable[Span], inner: Span) -> bool:
    return any(span.holds(inner) for span in spans)


def _parse_pattern(pattern: str) -> MutatePattern:
    glob = re.sub(r"(\{\d+\.\.\d+\})+$", "", pattern)
    bounds = re.findall(r"(\d+)\.\.(\d+)", pattern[len(glob) :])
    spans = tuple(Span(int(start), int(end)) for start, end in bounds) or (_WHOLE_FILE,)
    return MutatePattern(glob.removeprefix("!").replace("\\", "/"), glob.startswith("!"), spans)


def _from_project(file: str, project: str) -> str:
    """A file's path from the project's folder."""
    # Both paths start deep enough that `relpath` does not climb out of the root.
    deep = "/_" * (file.count("../") + project.count("../") + 1)
    return posixpath.relpath(f"{deep}/{file}", f"{deep}/{posixpath.dirname(project)}")
