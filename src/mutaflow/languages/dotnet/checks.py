"""The calls that every command makes for a target. None of them starts a process."""

from collections.abc import Iterator, Sequence

from mutaflow.languages.dotnet.config import mutate_scope, option_problems, options_of, sources_among
from mutaflow.languages.dotnet.tools import choose_stryker, find_dotnet
from mutaflow.languages.paths import folder_of
from mutaflow.model.config import Problem, Target
from mutaflow.model.errors import UsageError, did_you_mean
from mutaflow.system.files import digest_of
from mutaflow.system.tree import Tree
from mutaflow.system.walk import PROJECT_SUFFIXES


def check(tree: Tree, target: Target) -> Sequence[Problem]:
    problems = list(_wrong_path(tree, ("project",), target.project, (".csproj",)))
    problems += option_problems(target.stryker)
    if not target.tests:
        remedy = "List its test projects' .csproj files."
        problems.append(Problem(("tests",), "a dotnet target needs `tests`", remedy))
    for index, path in enumerate(target.tests):
        problems += _wrong_path(tree, ("tests", index), path, PROJECT_SUFFIXES)
        if path == target.project:
            what = f'"{path}" is the project to mutate'
            problems.append(Problem(("tests", index), what, "Name its test project."))
    return problems


def likely_sources(tree: Tree, target: Target) -> Sequence[str]:
    folder = folder_of(target.project)
    test_folders = (f"{folder_of(path)}/" for path in target.tests)
    # A test project's folder that holds the project itself cannot be left out.
    left_out = tuple(tests for tests in test_folders if not f"{folder}/".startswith(tests))
    own = sorted(set(tree.under(folder)) - tree.git_ignored)
    files = [path for path in own if path.endswith(".cs") and not path.startswith(left_out)]
    return sources_among(files, target, mutate_scope(target, options_of(tree, target)))


def cache_key(tree: Tree, target: Target) -> str:
    dotnet = find_dotnet()
    try:
        version = choose_stryker(tree, target).version
    except UsageError as error:  # which `doctor` reports
        version = error.what
    return digest_of([version, dotnet and [dotnet.sdks, dotnet.shared_frameworks]])


def _wrong_path(
    tree: Tree,
    keys: tuple[str | int, ...],
    path: str,
    suffixes: tuple[str, ...],
) -> Iterator[Problem]:
    if path in tree.files and path.endswith(suffixes):
        return
    projects = [file for file in tree.files if file.endswith(suffixes)]
    in_that_folder = [project for project in projects if folder_of(project) == path]
    close = did_you_mean(path, in_that_folder, 0) or did_you_mean(path, projects, 0.4)
    what = f"is not a {suffixes[0]} file" if (tree.root / path).exists() else "does not exist"
    remedy = close or f"Give the path of a {suffixes[0]} file, from this file's folder."
    yield Problem(keys, f'"{path}" {what}', remedy)
