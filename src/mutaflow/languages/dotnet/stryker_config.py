"""Stryker.NET's own config, and what it means for a target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mutaflow.languages.documents import break_threshold, mapping, read_mapping, texts
from mutaflow.languages.dotnet import options
from mutaflow.languages.paths import folder_of, glob_in, joined
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system import globs
from mutaflow.system.tree import Tree

_NAMES = ("stryker-config.json", "stryker-config.yml", "stryker-config.yaml")

_PASSED_ON = frozenset(
    {"mutation-level", "language-version", "additional-timeout", "timeout-ratio", "configuration", "target-framework"}
    | {"coverage-analysis", "disable-bail", "disable-mix-mutants", "test-case-filter", "test-runner"}
    | {"ignore-mutations", "ignore-methods"}
)
"""The keys that bear on verdicts. mutaflow decides the others for itself."""
_KEYS = _PASSED_ON | options.OURS.keys() | {"mutate", "concurrency", "break-on-initial-test-failure"}


@dataclass(frozen=True)
class Config:
    project: str = ""
    """Any part of the project's path, in any case."""
    tests: tuple[str, ...] = ()
    mutate: tuple[str, ...] = ()
    """As Stryker.NET writes them."""
    settings: Mapping[str, object] = field(default_factory=dict)
    break_at: float | None = None
    """0 is no threshold, and takes away that of a base."""

    def over(self, base: "Config") -> "Config":
        """Each value replaces the base's, lists included."""
        return Config(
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


def find(tree: Tree, folders: Sequence[str]) -> str | None:
    return next((path for folder in folders for name in _NAMES if (path := joined(folder, name)) in tree.files), None)


def relative(tree: Tree, path: str) -> str:
    """A path from a command line or a config, as the tree has it."""
    return tree.relative(tree.root / path.replace("\\", "/"))


def read(tree: Tree, path: str, note: Callable[[str], None]) -> Config:
    section = read_mapping(tree.root, path).get("stryker-config")
    return parse(tree, mapping(section, f'{path}: "stryker-config"'), path, folder_of(path), note)


def parse(tree: Tree, keys: Mapping[str, object], where: str, folder: str, note: Callable[[str], None]) -> Config:
    """Test projects are looked for from the root, as when Stryker runs there, and then from `folder`."""
    for key in sorted(keys.keys() - _KEYS):
        note(f'{where}: "{key}" is not a key of Stryker.NET, and is ignored')
    settings = {key: value for key, value in keys.items() if key in _PASSED_ON and value not in (None, "", [])}
    for problem in options.problems(settings):
        raise UsageError(f"{where}: {problem.what}", problem.remedy)
    tests = texts(keys.get("test-projects"), f'{where}: "test-projects"')
    return Config(
        "".join(texts(keys.get("project"), f'{where}: "project"')[:1]),
        tuple(_test_project(tree, [relative(tree, test), joined(folder, test)]) for test in tests),
        texts(keys.get("mutate"), f'{where}: "mutate"'),
        settings,
        break_threshold(keys, where),
    )


def applied(tree: Tree, target: Target, config: Config) -> Target:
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
