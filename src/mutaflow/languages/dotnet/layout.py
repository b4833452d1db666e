"""Which files make up a target, going by its evaluated projects.

This only decides when an engine starts. Footprints then show which verdicts an edit has reached.
"""

import codecs
from collections.abc import Iterator
from dataclasses import asdict
from xml.etree.ElementTree import Element

from mutaflow.languages.documents import parse_xml
from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.config import config_file, mutate_scope, options_of, sources_among
from mutaflow.languages.dotnet.projects import EvaluatedProject, ProjectGraph, is_msbuild_input, project_graph
from mutaflow.languages.dotnet.tools import choose_stryker, require_dotnet, version_numbers
from mutaflow.languages.paths import folder_of
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.program import Program
from mutaflow.model.text import recoded
from mutaflow.system.files import digest_of
from mutaflow.system.run import BASELINE, Run, until_refresh
from mutaflow.system.tree import Tree
from mutaflow.system.walk import PROJECT_SUFFIXES

_OUR_OWN = ("pipeline.yaml", "dodo.py", BASELINE, "mutation-proposals/")
_CODECS = {
    **{str(28590 + part): f"iso8859-{part}" for part in range(1, 16)},
    **{"1200": "utf-16-le", "1201": "utf-16-be", "10000": "mac-roman", "20127": "ascii"},
    **{"20866": "koi8-r", "21866": "koi8-u", "51932": "euc-jp", "54936": "gb18030"},
}
"""The code pages that Python does not know by their number."""


@until_refresh
def layout(run: Run, target: Target) -> Layout:
    graph, installed = project_graph(run, target), require_dotnet().runtimes
    majors = {project.runtime[:1] for project in graph.tests}
    runtimes = [version for version in installed if version_numbers(version)[:1] in majors]
    tools = {
        "stryker-net": choose_stryker(run.tree, target).version,
        "sdk": graph.source.sdk,
        "runtime": ", ".join(runtimes),
    }
    return files_of(run.tree, target, graph, tools)


@until_refresh
def program(run: Run, target: Target) -> Program:
    graph = project_graph(run, target)
    return syntax.program(run, symbols_by_file(run.tree, graph), encodings_of(run.tree, graph))


def source_data(run: Run, target: Target, path: str) -> bytes:
    """A source file, recoded where need be so that Stryker reads the text that the compiler does."""
    return recoded(run.tree.read(path), layout(run, target).encodings.get(path))


def files_of(tree: Tree, target: Target, graph: ProjectGraph, tools: dict[str, str]) -> Layout:
    """Sorts the target's files into sources, code, settings, build inputs and data."""
    code = symbols_by_file(tree, graph).keys()
    options = options_of(tree, target)
    scope = mutate_scope(target, options)
    mutable = (code & set(graph.source.compiled)) - tree.git_ignored
    sources = sources_among(sorted(mutable), target, scope)

    run_settings = {project.run_settings for project in graph.tests} & tree.files.keys()
    settings = {path: _hash_of_xml(tree, path) for path in sorted(run_settings)}
    if config := config_file(tree, target):
        settings[config] = digest_of(options)

    foreign = foreign_folders(tree, graph)
    imports = (path for path in tree.files if is_msbuild_input(path) and not path.endswith(PROJECT_SUFFIXES))
    msbuild = {path for path in imports if not path.startswith(foreign)}
    msbuild |= {project.path for project in graph.built} & tree.files.keys()
    build_inputs = {path: _hash_of_xml(tree, path) for path in sorted(msbuild)}
    build_inputs["what MSBuild makes of the projects"] = _hash_of_projects(tree, graph)
    # Tokens cannot show an edit that moves an offset in the user's patterns. Nor can they stand for
    # a file that is compiled in two ways.
    for path in sorted({*filter(scope.cuts, sources), *_compiled_in_two_ways(tree, graph)}):
        build_inputs[f"the text of {path}"] = tree.hash(path)

    nearby = {path for project in graph.built for path in tree.under(folder_of(project.path))}
    data = {path for path in nearby if not path.startswith((*foreign, *_OUR_OWN))}
    for project in graph.built:
        data.update(project.read, project.compiled)
    data = (data & tree.files.keys()) - code - settings.keys() - build_inputs.keys()
    return Layout(
        tuple(sources),
        tuple(sorted(code)),
        settings,
        tuple(sorted(data)),
        tools,
        build_inputs,
        encodings_of(tree, graph),
    )


def symbols_by_file(tree: Tree, graph: ProjectGraph) -> dict[str, tuple[str, ...]]:
    """Each C# file that the tests can run, with the symbols that it is compiled with."""
    projects = (*graph.linked, graph.source)  # the last one's symbols win
    found = {path: project.symbols for project in projects for path in project.compiled}
    paths = (path for path in sorted(found) if path.endswith(".cs") and path in tree.files)
    return {path: found[path] for path in paths}


def encodings_of(tree: Tree, graph: ProjectGraph) -> dict[str, str]:
    """The codec of each C# file whose project names a code page."""
    projects = (project for project in (*graph.linked, graph.source) if project.code_page)
    return {
        path: _codec_of(project)
        for project in projects
        for path in project.compiled
        if path.endswith(".cs") and path in tree.files
    }


def _codec_of(project: EvaluatedProject) -> str:
    try:
        return codecs.lookup(_CODECS.get(project.code_page, f"cp{project.code_page}")).name
    except LookupError:
        what = f"{project.path} names the code page {project.code_page}, which mutaflow cannot read"
        raise UsageError(what, "Save its sources as UTF-8, and remove <CodePage>.") from None


def foreign_folders(tree: Tree, graph: ProjectGraph) -> tuple[str, ...]:
    """The folders of other projects. One inside a test project's folder may be test data."""
    own = [project.path for project in graph.built]
    test_folders = tuple(f"{folder_of(project.path)}/" for project in graph.tests)
    folders = {f"{folder_of(path)}/" for path in tree.files if path.endswith(PROJECT_SUFFIXES)}
    return tuple(
        folder
        for folder in folders
        if not folder.startswith(test_folders) and not any(path.startswith(folder) for path in own)
    )


def _hash_of_projects(tree: Tree, graph: ProjectGraph) -> str:
    """A hash of the evaluated projects, without the SDK and the other files of this machine."""
    described = []
    for project in graph.built:
        compiled = [path for path in project.compiled if path in tree.files]
        read = [path for path in project.read if path in tree.files]
        described.append(asdict(project) | {"compiled": sorted(compiled), "read": sorted(read), "sdk": ""})
    return digest_of(described)


def _hash_of_xml(tree: Tree, path: str) -> str:
    """A hash without comments and indentation. Any file that is no XML counts by its bytes."""

    def parts(element: Element) -> Iterator[object]:
        yield element.tag, element.attrib, (element.text or "").strip(), len(element)
        for child in element:
            yield from parts(child)

    try:
        return digest_of(list(parts(parse_xml(tree.read(path)))))
    except ValueError:
        return tree.hash(path)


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
