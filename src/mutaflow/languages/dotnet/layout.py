"""Which files make up a target, going by its evaluated projects."""

import posixpath
from collections.abc import Collection, Iterable

from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.config import config_file, mutate_scope, options_of, sources_among
from mutaflow.languages.dotnet.projects import IMPORT_SUFFIXES, ProjectGraph, is_msbuild_input, project_graph
from mutaflow.languages.dotnet.tools import choose_stryker, require_dotnet, version_numbers
from mutaflow.languages.paths import folder_of
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.model.program import Program
from mutaflow.system.files import digest_of
from mutaflow.system.run import BASELINE, Run, until_refresh
from mutaflow.system.tree import Tree
from mutaflow.system.walk import PROJECT_SUFFIXES

_DOC_SUFFIXES = (".md", ".markdown", ".rst", ".adoc")
_DOC_NAMES = ("readme", "changelog", "license", "licence", "contributing", "notice")
_NOT_INPUTS = (
    *("pipeline.yaml", "dodo.py", BASELINE, "mutation-proposals/"),
    *(".github/", "docs/", ".gitignore"),
)
_FOUND_FROM_BELOW = (".editorconfig", ".globalconfig", "version.json", "gitversion.yml")


@until_refresh
def layout(run: Run, target: Target) -> Layout:
    graph, installed = project_graph(run, target), require_dotnet().runtimes
    majors = {project.runtime[:1] for project in graph.tests}
    runtimes = [version for version in installed if version_numbers(version)[:1] in majors]
    tools = {
        "stryker-net": choose_stryker(run.tree, target).version,
        "sdk": graph.source.sdk,
        "runtime": ", ".join(runtimes),
        "frameworks": ", ".join(project.framework for project in graph.linked),
        "symbols": digest_of([project.symbols for project in graph.linked]),
        "packages": digest_of([project.packages for project in graph.built]),
    }
    return files_of(run.tree, target, graph, tools)


@until_refresh
def program(run: Run, target: Target) -> Program:
    return syntax.program(run, symbols_by_file(run.tree, project_graph(run, target)))


def files_of(tree: Tree, target: Target, graph: ProjectGraph, tools: dict[str, str]) -> Layout:
    """Sorts the target's files into sources, code, settings and data."""
    own = {*target.tests, *(project.path for project in graph.built)}
    foreign = _foreign_folders(tree, own, target.tests)
    code = symbols_by_file(tree, graph).keys()
    scope = mutate_scope(target, options_of(tree, target))
    mutable = (code & set(graph.source.compiled)) - tree.git_ignored
    sources = sources_among(sorted(mutable), target, scope)
    settings = _settings(tree, target, own, foreign)

    nearby = {path for path in _files_beside(tree, own) if not path.startswith(foreign)}
    beside_tests = _files_beside(tree, target.tests)
    data = {path for path in nearby - code if not _is_doc(path, path in beside_tests)}
    for project in graph.built:
        data.update(project.read)
        data.update(project.compiled if project in graph.tools else set(project.compiled) - code)
    # Tokens cannot show an edit that moves an offset in the user's patterns. Nor can they stand for
    # a file that is compiled in two ways.
    data.update(filter(scope.cuts, sources), _compiled_in_two_ways(tree, graph))
    return Layout(
        tuple(sources),
        tuple(sorted(code)),
        tuple(sorted(settings)),
        tuple(sorted((data - settings) & tree.files.keys())),
        tools,
    )


def symbols_by_file(tree: Tree, graph: ProjectGraph) -> dict[str, tuple[str, ...]]:
    """Each C# file that the tests can run, with the symbols that it is compiled with."""
    projects = (*graph.linked, graph.source)  # the last one's symbols win
    found = {path: project.symbols for project in projects for path in project.compiled}
    paths = (path for path in sorted(found) if path.endswith(".cs") and path in tree.files)
    return {path: found[path] for path in paths}


def _files_beside(tree: Tree, projects: Iterable[str]) -> set[str]:
    """The files in these projects' folders and below."""
    return {path for project in projects for path in tree.under(folder_of(project))}


def _foreign_folders(tree: Tree, own: Collection[str], tests: Iterable[str]) -> tuple[str, ...]:
    """The folders of other projects. One inside a test project's folder may be test data."""
    test_folders = tuple(f"{folder_of(path)}/" for path in tests)
    folders = {f"{folder_of(path)}/" for path in tree.files if path.endswith(PROJECT_SUFFIXES)}
    return tuple(
        folder
        for folder in folders
        if not folder.startswith(test_folders) and not any(path.startswith(folder) for path in own)
    )


def _settings(
    tree: Tree,
    target: Target,
    own: Collection[str],
    foreign: tuple[str, ...],
) -> set[str]:
    """The project and config files.

    MSBuild cannot list a project's imports, so every file that could be one counts.
    """
    above = {folder for project in own for folder in _folders_above(tree, project)}

    def counts(path: str) -> bool:
        name = posixpath.basename(path).lower()
        is_inherited = name.startswith(("directory.build.", "directory.packages."))
        if name.endswith(IMPORT_SUFFIXES) and not is_inherited:
            is_often_shared = name.endswith((".props", ".targets", ".projitems"))
            return is_often_shared or not path.startswith(foreign)
        is_build_setting = is_msbuild_input(path) and not name.endswith(PROJECT_SUFFIXES)
        return (is_build_setting or name in _FOUND_FROM_BELOW) and folder_of(path) in above

    named = {path for path in (*own, config_file(tree, target)) if path and path in tree.files}
    return named.union(filter(counts, tree.files))


def _folders_above(tree: Tree, path: str) -> list[str]:
    """The folders from the top of the tree down to a file, as the tree names them."""
    parts = posixpath.normpath(f"{tree.root.relative_to(tree.top).as_posix()}/{path}").split("/")
    file_in_every_folder = ("/".join([*parts[:depth], "_"]) for depth in range(len(parts)))
    return [folder_of(tree.from_top(file)) for file in file_in_every_folder]


def _is_doc(path: str, beside_tests: bool) -> bool:
    """Whether no build or test reads a file. Beside the tests, Markdown may be a snapshot."""
    name = posixpath.basename(path).lower()
    is_text = name.endswith((*_DOC_SUFFIXES, ".txt")) or "." not in name
    if (is_text and name.partition(".")[0] in _DOC_NAMES) or path.startswith(_NOT_INPUTS):
        return True
    return name.endswith(_DOC_SUFFIXES) and not beside_tests


def _compiled_in_two_ways(tree: Tree, graph: ProjectGraph) -> set[str]:
    """The files with an `#if` that two projects compile with different symbols."""
    first: dict[str, tuple[str, ...]] = {}
    return {
        path
        for project in graph.linked
        for path in project.compiled
        if first.setdefault(path, project.symbols) != project.symbols
        and path in tree.files
        and b"#if" in tree.read(path)
    }
