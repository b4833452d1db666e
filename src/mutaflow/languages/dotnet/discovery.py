"""What `init` finds out about C#: the projects worth mutating, their tests, and the SDKs for CI.

It reads files and starts nothing, so it works with no SDK.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from mutaflow.languages import logging_calls
from mutaflow.languages.dotnet.config import (
    COVERAGE_STAYS_ON,
    StrykerConfig,
    config_file,
    find_config,
    mutate_scope,
    options_of,
    read_config,
    sources_among,
    with_config,
    with_coverage,
)
from mutaflow.languages.dotnet.projects import ProjectFile, ProjectFiles, global_json_value
from mutaflow.languages.dotnet.roles import (
    LOG_METHODS,
    RAZOR,
    Projects,
    generated_log_methods,
    is_generated,
    is_migration,
    is_product_code,
)
from mutaflow.languages.dotnet.tools import NEEDED_SDK, sdk_to_install
from mutaflow.languages.paths import folder_of, glob_in
from mutaflow.languages.protocol import FoundTarget, Note
from mutaflow.model.config import Explained, Target
from mutaflow.model.errors import UsageError
from mutaflow.system import globs
from mutaflow.system.tree import Tree

_BRING_A_LOGGER = (
    *("microsoft.net.sdk.web", "microsoft.net.sdk.worker", "microsoft.net.sdk.blazorwebassembly"),
    *("microsoft.aspnetcore", "microsoft.extensions.", "microsoft.entityframeworkcore"),
)
_WITH_A_BODY = re.compile(rb"\b(\w+)\s*\([^()]*\)\s*(?:\{|=>)")
_STAMPED = "[0-9]*_*.cs"
"""How EF names a migration: by the time at which it was added."""
_SNAPSHOT = "*ModelSnapshot.cs"
_MIGRATIONS = "database migrations"
_MIXED = "it holds its own tests, and Stryker.NET needs those in a project of their own"


def find_targets(tree: Tree, note: Note) -> list[FoundTarget]:
    """The targets of a repository, each with the settings of its Stryker config."""
    projects, found = Projects(tree, note), []
    for bare in _tested_projects(projects, note):
        target = replace(
            bare,
            exclude=tuple(_exclusions(tree, projects, bare.project)),
            ignore_calls=_logging_calls(tree, projects, bare.project),
        )
        config = _config_to_copy(tree, target, note)
        target = with_coverage(tree, with_config(tree, target, config), note)
        sources = _sources(tree, projects, target)
        linked = tuple(sorted(sources.difference(projects.sources_of(target.project))))
        generated = tuple(path for path in sorted(sources) if is_generated(tree.read(path)))
        found.append(FoundTarget(target, config.break_at, linked=linked, generated=generated))
        for test in filter(projects.starts_containers, bare.tests):
            note(f"{test} may need Docker. Where it cannot run, take it out of each `tests:`")
    return found


def tested_projects(tree: Tree, note: Note) -> list[Target]:
    """One target for each C# project that a test project reaches. `note` hears of the others."""
    return _tested_projects(Projects(tree, note), note)


def tested_by(tree: Tree, paths: Sequence[str], note: Note) -> list[Target]:
    """The targets of these test projects, whatever solutions and the names of samples say of them."""
    projects = Projects(tree, note)
    if unknown := [path for path in paths if path not in projects.all]:
        what = f"the test project {unknown[0]} was not found, or cannot be read"
        raise UsageError(what, "Check its path.")
    return _targets(projects, {path: projects.as_a_test(path) for path in paths}, _never(projects) - {*paths})


def unheld(tree: Tree, targets: Sequence[Target], files: Collection[str]) -> list[str]:
    """Those of the files that are the product's C#, and that none of the targets mutates."""
    projects = Projects(tree, lambda _: None)
    held, of_targets = set[str](), {target.project for target in targets}
    for target in (target for target in targets if target.project in projects.all):
        held |= _sources(tree, projects, target)
    tests = {*projects.tests, *(path for target in targets for path in target.tests)}

    def is_the_products(path: str) -> bool:
        why = projects.aside.get(path)
        return path in of_targets or (path not in tests and (not why or why.may_be_the_product))

    product = (path for path in projects.all if path.endswith(".csproj") and is_the_products(path))
    sources = {source for path in product for source in projects.sources_of(path)}
    sources.update(*(projects.product_among_tests(path) for path in tests if path not in projects.aside))
    return [path for path in sorted(sources.intersection(files) - held) if is_product_code(path, tree.read(path))]


def sdks_needed(tree: Tree, targets: Sequence[Target]) -> list[str]:
    """The SDKs for CI: ours, those that a global.json pins, and one for each test project."""
    files = ProjectFiles(tree)
    versions = {f"{NEEDED_SDK}.0.x"} if targets else set()
    for target in targets:
        for project in (target.project, *target.tests):
            asked = (global_json_value(tree, project, "sdk", key) for key in ("version", "rollForward"))
            versions.update(filter(None, [sdk_to_install(*asked)]))
        for tests in target.tests:
            matches = (re.match(r"\s*net(\d+)\.0", name) for name in files.read(tests).frameworks)
            if majors := [int(match[1]) for match in matches if match]:
                versions.add(f"{max(majors)}.0.x")
    return sorted(versions, key=lambda version: list(map(int, re.findall(r"\d+", version))))


def _sources(tree: Tree, projects: Projects, target: Target) -> set[str]:
    """The C# files that a target holds, in its project's folder or linked into the project."""
    own = (*projects.sources_of(target.project), *projects.linked_into(target.project))
    scope = mutate_scope(target, options_of(tree, target))
    return set(sources_among((path for path in own if path.endswith(".cs")), target, scope))


def _config_to_copy(tree: Tree, target: Target, note: Note) -> StrykerConfig:
    """The first config that means this target, in the folders from which people run Stryker.NET."""
    if path := config_file(tree, target):  # which each run reads for itself
        return StrykerConfig(break_at=read_config(tree, path, note, for_a_run=True).break_at)
    for folder in (folder_of(target.project), "."):
        if path := find_config(tree, [folder]):
            config = read_config(tree, path, note)
            if config.is_for(tree, target):
                note(f"took settings from {path}")
                if config.turns_coverage_off:
                    note(f"{path}: {COVERAGE_STAYS_ON}")
                return config if config.project or folder != "." else replace(config, tests=())
    return StrykerConfig()


def _tested_projects(projects: Projects, note: Note) -> list[Target]:
    tests, aside = projects.tests, set(projects.aside)
    if not _targets(projects, tests, aside):
        aside = _never(projects)
    targets = _targets(projects, tests, aside)
    used = {path for target in targets for path in (target.project, *target.tests)}
    mixed = {path for path in tests if path not in aside and projects.product_among_tests(path)}
    for path in sorted(mixed):
        note(f"left out the code of {path}: {_MIXED}")
    for path in sorted(projects.all.keys() - used - mixed):
        why = projects.aside[path].value if path in aside else _why_not(path, projects)
        note(f"left out {path}: {why}")
    return targets


def _never(projects: Projects) -> set[str]:
    """The projects that get no target even where there are no others."""
    return {path for path, why in projects.aside.items() if not why.is_a_last_resort}


def _targets(projects: Projects, tests: Mapping[str, ProjectFile], aside: Collection[str]) -> list[Target]:
    """Pairs each project with all tests that reach it. Those that refer to it themselves come first."""
    usable = [test for test in tests.values() if test.path not in aside]
    reached = {test.path: projects.reached_from(test) for test in usable}
    targets = []
    for path, project in projects.all.items():
        if path in aside or path in tests or path in projects.tests or not path.endswith(".csproj"):
            continue
        direct = [test.path for test in usable if path in test.references]
        indirect = [test.path for test in usable if path in reached[test.path]]
        if testers := tuple(dict.fromkeys([*direct, *indirect])):
            targets.append(Target(project.name.lower(), "dotnet", path, testers))
    return targets


def _why_not(path: str, projects: Projects) -> str:
    if path in projects.tests:
        return "it tests no project that is mutated"
    if not path.endswith(".csproj"):
        return "Stryker.NET mutates C# only"
    if any(path in projects.reached_from(test) for test in projects.tests.values()):
        return "only tests that are left out reach it"
    return "no test project refers to it"


# What a target leaves out


def _exclusions(tree: Tree, projects: Projects, project: str) -> Iterator[Explained]:
    """The globs for a project's migrations, today's and tomorrow's, and for its Razor code."""
    folder = folder_of(project)
    texts = {path: tree.read(path) for path in projects.sources_of(project)}
    product = [path for path, text in texts.items() if is_product_code(path, text)]
    migrations = [path for path, text in texts.items() if is_migration(text)]

    def glob_for(migration: str) -> str:
        """The widest glob that holds a migration's kind, and none of the product."""
        home = posixpath.dirname(migration)
        kinds = (glob_in(home, kind) for kind in (_STAMPED, _SNAPSHOT, "*.cs"))
        fitting = (glob for glob in kinds if globs.matching([migration], [glob]))
        return next((glob for glob in fitting if not globs.matching(product, [glob])), migration)

    patterns = sorted(set(map(glob_for, migrations)), reverse=True)
    has_ef = any("entityframeworkcore" in package for package in projects.all[project].packages)
    if has_ef and not patterns and not globs.matching(product, [glob_in(folder, f"**/{_STAMPED}")]):
        patterns = [glob_in(folder, f"**/{_STAMPED}")]
    yield from (Explained.by(pattern, _MIGRATIONS) for pattern in patterns)
    for suffix in RAZOR:
        if any(path.endswith(suffix) for path in product):
            yield Explained.by(glob_in(folder, f"**/*{suffix}"), "Razor code, which Stryker.NET cannot mutate")


def _logging_calls(tree: Tree, projects: Projects, project: str) -> tuple[str, ...]:
    """The calls by which a project logs, and those of Microsoft's logger if it could use that."""
    texts = list(map(tree.read, projects.sources_of(project)))
    could_log = any(package.startswith(_BRING_A_LOGGER) for package in projects.packages_of(project))
    does_log = any(f".{method}(".encode() in text for text in texts for method in LOG_METHODS)
    calls = [*(LOG_METHODS if could_log or does_log else ()), *logging_calls.calls_of_loggers(texts)]
    calls += _only_for_logs(texts)
    if any(b"LoggerMessage.Define" in text for text in texts):
        calls.append("LoggerMessage.Define")
    return logging_calls.to_ignore(projects.all[project].name, calls)


def _only_for_logs(texts: Sequence[bytes]) -> list[str]:
    """The generated log methods, less those whose name a method of the product has too."""
    names = sorted({name for text in texts for name in generated_log_methods(text)})
    declared = {name.decode().lower() for text in texts for name in _WITH_A_BODY.findall(text)} if names else ()
    return [name for name in names if name.lower() not in declared]
