"""Which files make a target, from its evaluated projects."""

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

_DOCS = (".md", ".markdown", ".rst", ".adoc")
_DOC_NAMES = ("readme", "changelog", "license", "licence", "contributing", "notice")
_NOT_INPUTS = ("pipeline.yaml", "dodo.py", BASELINE, "mutation-proposals/", ".github/", "docs/", ".gitignore")
_FOUND_FROM_BELOW = (".editorconfig", ".globalconfig", "version.json", "gitversion.yml")


@until_refresh
def layout(run: Run, target: Target) -> Layout:
    graph, dotnet = project_graph(run, target), require_dotnet()
    runtimes = {project.runtime[:1] for project in graph.tests}
    tools = {
        "stryker-net": choose_stryker(run.tree, target).version,
        "sdk": graph.source.sdk,
        "runtime": ", ".join(each for each in dotnet.runtimes if version_numbers(each)[:1] in runtimes),
        "frameworks": ", ".join(project.framework for project in graph.linked),
        "symbols": digest_of([project.symbols for project in graph.linked]),
        "packages": digest_of([project.packages for project in (*graph.linked, *graph.tools)]),
    }
    return files_of(run.tree, target, graph, tools)


@until_refresh
def program(run: Run, target: Target) -> Program:
    files = symbols_by_file(run.tree, project_graph(run, target))
    return syntax.program(run, files)


def files_of(tree: Tree, target: Target, graph: ProjectGraph, tools: dict[str, str]) -> Layout:
    projects = (*graph.linked, *graph.tools)
    own = {*target.tests, *(project.path for project in projects)}
    foreign = _foreign_folders(tree, own, target.tests)
    nearby = {path for project in own for path in tree.under(folder_of(project)) if not path.startswith(foreign)}
    code = symbols_by_file(tree, graph).keys()
    scope = mutate_scope(target, options_of(tree, target))
    sources = sources_among(sorted(code & set(graph.source.compiled) - tree.git_ignored), target, scope)
    settings = _settings(tree, target, own, foreign)
    in_tests = {path for project in target.tests for path in tree.under(folder_of(project))}
    data = {path for path in nearby - code if not _is_doc(path, path in in_tests)}
    data |= {path for project in projects for path in project.read}
    data |= {path for project in projects for path in project.compiled if project in graph.tools or path not in code}
    # Offsets in the user's patterns, and a file that is compiled in two ways, are beyond what tokens tell.
    data |= {path for path in sources if scope.cuts(path)} | _compiled_in_two_ways(tree, graph)
    return Layout(
        tuple(sources),
        tuple(sorted(code)),
        tuple(sorted(settings)),
        tuple(sorted((data - settings) & tree.files.keys())),
        tools,
    )


def symbols_by_file(tree: Tree, graph: ProjectGraph) -> dict[str, tuple[str, ...]]:
    """Each C# file that the tests can run, with the preprocessor symbols that it is compiled with."""
    found = {path: project.symbols for project in (*graph.linked, graph.source) for path in project.compiled}
    return {path: found[path] for path in sorted(found) if path.endswith(".cs") and path in tree.files}


def _foreign_folders(tree: Tree, own: Collection[str], tests: Iterable[str]) -> tuple[str, ...]:
    """Those of other projects. One inside a test project's folder may be test data."""
    inside_tests = tuple(f"{folder_of(path)}/" for path in tests)
    folders = {f"{folder_of(path)}/" for path in tree.files if path.endswith(PROJECT_SUFFIXES)}
    return tuple(
        folder
        for folder in folders
        if not folder.startswith(inside_tests) and not any(path.startswith(folder) for path in own)
    )


def _settings(tree: Tree, target: Target, own: Collection[str], foreign: tuple[str, ...]) -> set[str]:
    """MSBuild cannot list a project's imports, so every file that could be one counts."""
    above = {folder for project in own for folder in _folders_above(tree, project)}
    found = {path for path in (*own, config_file(tree, target)) if path and path in tree.files}
    for path in tree.files:
        name = posixpath.basename(path).lower()
        if name.endswith(IMPORT_SUFFIXES) and not name.startswith(("directory.build.", "directory.packages.")):
            counts = name.endswith((".props", ".targets", ".projitems")) or not path.startswith(foreign)
        elif name in _FOUND_FROM_BELOW or (is_msbuild_input(path) and not name.endswith(PROJECT_SUFFIXES)):
            counts = folder_of(path) in above
        else:
            counts = False
        if counts:
            found.add(path)
    return found


def _folders_above(tree: Tree, path: str) -> list[str]:
    inside = posixpath.normpath(f"{tree.root.relative_to(tree.top).as_posix()}/{path}").split("/")
    return [folder_of(tree.from_top("/".join([*inside[:depth], "_"]))) for depth in range(len(inside))]


def _is_doc(path: str, beside_tests: bool) -> bool:
    """Beside the tests, Markdown may be a snapshot."""
    name = posixpath.basename(path).lower()
    is_named_as_one = name.partition(".")[0] in _DOC_NAMES and (name.endswith((*_DOCS, ".txt")) or "." not in name)
    return is_named_as_one or path.startswith(_NOT_INPUTS) or (name.endswith(_DOCS) and not beside_tests)


def _compiled_in_two_ways(tree: Tree, graph: ProjectGraph) -> set[str]:
    first: dict[str, tuple[str, ...]] = {}
    return {
        path
        for project in graph.linked
        for path in project.compiled
        if first.setdefault(path, project.symbols) != project.symbols
        and path in tree.files
        and b"#if" in tree.read(path)
    }
