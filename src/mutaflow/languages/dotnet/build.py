"""Syncs a workspace and builds the tests in it, once: Stryker's own build is then left with nothing to do."""

import codecs
import os
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.dotnet import built_copies, layout, syntax, workspaces
from mutaflow.languages.dotnet.projects import (
    EvaluatedProject,
    ProjectGraph,
    msbuild_properties,
    project_graph,
    restore_key,
    restored_marker,
    shimmed,
)
from mutaflow.languages.protocol import CompilerCall
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Position, Span, Text
from mutaflow.syntax.disable_comments import DISABLE_FILE, muted
from mutaflow.system.files import digest_of, remove, write_atomically
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace, sync, workspace

_PACKAGES_ARE_GONE = ("NETSDK1004", "NETSDK1005", "NETSDK1064")
_REWRITERS = ("fody", "ilrepack", "ilmerge", "postsharp", "metalama", "publicize", "ignoresaccesschecks")
"""With such a package, the tests may use members that a reference assembly lacks."""


@dataclass(frozen=True)
class Build:
    space: Workspace
    graph: ProjectGraph
    overlay: Mapping[str, bytes]
    """The files that differ from the user's."""
    warnings_are_off: bool = False

    @property
    def warnings(self) -> dict[str, str]:
        """The variable that turns warnings off, in our build and in Stryker's."""
        return {"MutaflowNoWarnings": "true" if self.warnings_are_off else ""}

    @property
    def assemblies(self) -> list[Path]:
        """The test DLLs."""
        return [self.space.root / project.assembly for project in self.graph.tests]

    @property
    def mutated(self) -> list[Path]:
        """The copies of the project's DLL that lie beside the tests."""
        name = Path(self.graph.source.assembly).name
        return list(dict.fromkeys(assembly.with_name(name) for assembly in self.assemblies))

    @property
    def original(self) -> Path:
        """Where the project's DLL is kept as it was built."""
        return self.space.private / "original" / self.mutated[0].name

    @property
    def hook(self) -> dict[str, str]:
        """The variables that tell Stryker's MSBuild what is built."""
        projects = (*self.graph.linked, *self.graph.tools)
        built = "".join(f"{Path(each.path).name}:TargetFramework={each.framework}|" for each in projects)
        return {
            **self.warnings,
            "CustomBeforeDirectoryBuildProps": str(workspaces.HOOK),
            "MutaflowBuilt": f"|{built}",
            "MutaflowFramework": self.graph.source.framework,
            "MutaflowSource": os.path.normpath(self.space.root / self.graph.source.path),
        }

    @property
    def compiler_arguments(self) -> Path:
        """The file with the arguments of the project's last compile, one a line."""
        return self.space.private / "compiler-arguments"

    def run_settings_of(self, project: EvaluatedProject) -> Path | None:
        return self.space.root / project.run_settings if project.run_settings else None


def build(run: Run, target: Target) -> None:
    """Leaves the build for this run's next session."""
    project_graph(run, target)
    with workspaces.leased(run, target.name) as name:
        if name not in _unused(run):
            _unused(run)[name] = _build(run, target, name, {})


@contextmanager
def fresh_build(run: Run, target: Target, injected: Mapping[str, Text]) -> Iterator[Build]:
    """A build that no test has run in."""
    project_graph(run, target)
    with workspaces.leased(run, f"{target.name}/injected" if injected else target.name) as name:
        yield _unused(run).pop(name) if name in _unused(run) else _build(run, target, name, injected)


@until_refresh
def _unused(run: Run) -> dict[str, Build]:
    """The builds that no session has taken yet, by the name of their workspace."""
    return {}


def _build(run: Run, target: Target, name: str, injected: Mapping[str, Text]) -> Build:
    phase = Phase.BUILDING_WITH_INJECTED_MUTANTS if injected else Phase.BUILDING
    run.emit(PhaseBegan(phase, target.name))
    source = project_graph(run, target).source
    overlay = _overlay_for(run, target, source, set(injected or layout.layout(run, target).sources), injected)
    made = compile_tests(run, target, name, overlay, warnings_are_off=bool(injected))
    _keep_original(made)
    return made


def compile_tests(
    run: Run, target: Target, name: str, overlay: Mapping[str, bytes], *, warnings_are_off: bool
) -> Build:
    """Builds the tests in the leased workspace of that name, with `overlay` laid over the user's files."""
    graph = project_graph(run, target)
    _unused(run.outermost).pop(name, None)
    built_copies.remove_replaced(workspace(run.tree, name))
    made = Build(sync(run.tree, name, overlay), graph, overlay, warnings_are_off)
    _clear_output(made)
    marker, key = restored_marker(made.space), restore_key(run, target)

    rewritten = any(word in package for each in graph.linked for package in each.packages for word in _REWRITERS)
    env = {
        **made.warnings,
        "MutaflowReferenceAssemblyOf": "" if rewritten else Path(graph.source.path).name,
        "MutaflowArgumentsOf": f"{Path(graph.source.path).name}|{graph.source.framework}",
        "MutaflowArgumentsCopy": str(made.compiler_arguments),
    }

    def compile_all(*, restore: bool) -> None:
        properties = msbuild_properties(run.tree, target)
        if restore:
            remove(marker)
        for project in graph.tests:
            # A restore for one framework alone would force that framework on the referenced projects.
            if restore:
                workspaces.msbuild(run, target, made.space, project.path, ["-t:Restore", *properties], env)
            framework = [f"-p:TargetFramework={project.framework}"] if project.framework else []
            workspaces.msbuild(run, target, made.space, project.path, [*framework, *properties], env)
        write_atomically(marker, key)

    try:
        compile_all(restore=not marker.exists() or marker.read_text() != key)
    except RunFailed as failure:
        if not any(code in line for line in failure.evidence for code in _PACKAGES_ARE_GONE):
            raise
        compile_all(restore=True)
    return made


def _clear_output(made: Build) -> None:
    """What tests left beside the test DLLs. The build copies the rest back from `obj`."""
    for dll in made.mutated:
        remove(dll.parent if "bin" in dll.parent.relative_to(made.space.root).parts else dll)


def _keep_original(made: Build) -> None:
    if missing := [dll for dll in made.mutated if not dll.exists()]:
        raise RunFailed(
            f"the build did not put {made.space.relative(missing[0])} beside the tests, where its mutants must go",
            'Remove `Private="false"` from the ProjectReference, or whatever else keeps it from being copied.',
        )
    write_atomically(made.original, made.mutated[0].read_bytes())


# Files of a workspace that differ from the user's: the shim, carriers, and sources with a line added or cut.


_DIRECTIVE = re.compile(r"([ \t]*)# *line\s")


def _overlay_for(
    run: Run, target: Target, source: EvaluatedProject, wanted: Collection[str], injected: Mapping[str, Text]
) -> dict[str, bytes]:
    """`wanted` are the files whose mutants will be asked for."""
    compiled = [path for path in source.compiled if path in run.tree.files and path.endswith(".cs")]
    texts = {path: without_stryker_comments(text) for path, text in injected.items()}
    marked = [path for path in compiled if re.search(rb"# *line", run.tree.read(path))]
    if marked:
        parsed = syntax.program(run, dict.fromkeys(marked, source.symbols)).files
        for path in marked:
            own = syntax.read(run.tree.read(path))
            if lines := line_directives(own, parsed[path]):
                texts[path] = commented_out(texts.get(path, own), lines)
    edited = {path: text.value.encode("utf-8-sig") for path, text in texts.items()}
    spared = {path: without_mutants(edited.get(path) or run.tree.read(path)) for path in compiled if path not in wanted}
    return {**shimmed(run, target)[0], **edited, **spared}


def without_mutants(source: bytes) -> bytes:
    """Stryker instruments every file, whatever `mutate` says, and each switch slows the compile and the tests down.

    No line moves, so a file that starts with a directive is left alone; so is one in UTF-16.
    """
    body = source.removeprefix(codecs.BOM_UTF8)
    if body.lstrip(b" \t").startswith(b"#") or b"\0" in body[:4]:
        return source
    return source.removesuffix(body) + DISABLE_FILE.encode() + body


def line_directives(text: Text, tokens: CodeFile) -> list[int]:
    """The numbers of the lines that hold a `#line`. One inside a string is none."""
    found = ((number, _DIRECTIVE.match(text.line(number))) for number in range(1, text.line_count + 1))
    starts = {number: text.offset(Position(number, len(match[1]) + 1)) for number, match in found if match}
    return [number for number, at in starts.items() if not _inside_a_token(at, tokens.starts, tokens.ends)]


def commented_out(text: Text, lines: Iterable[int]) -> Text:
    """With `#line`, Stryker.NET 5.1 reports mapped positions but selects physical ones. Every offset stays as it is."""
    for number in lines:
        if match := _DIRECTIVE.match(text.line(number)):
            at = text.offset(Position(number, len(match[1]) + 1))
            text = text.replace(Span(at, at + 2), "//")
    return text


def without_stryker_comments(text: Text) -> Text:
    """A `// Stryker disable` would keep a carrier out of the build. Every offset stays as it is."""
    return syntax.read(muted(text.value).encode())


def _inside_a_token(offset: int, starts: Sequence[int], ends: Sequence[int]) -> bool:
    index = bisect_right(starts, offset - 1) - 1
    return index >= 0 and offset < ends[index]


# The compiler's arguments for a target's project, in a workspace that holds all that they name.


@contextmanager
def compiler_call(run: Run, target: Target) -> Iterator[CompilerCall]:
    graph = project_graph(run, target)
    with workspaces.leased(run, f"{target.name}/compiler") as name:
        space, key = sync(run.tree, name), _arguments_key(run, target, graph)
        arguments, marker = space.private / "arguments", space.private / "arguments-key"
        if not marker.exists() or marker.read_text() != key:
            run.emit(PhaseBegan(Phase.BUILDING_FOR_REFERENCES, target.name))
            remove(marker)
            framework = graph.source.framework and f"TargetFramework={graph.source.framework}"
            env = {"MutaflowNoWarnings": "true", "MutaflowArguments": str(arguments), "MutaflowFramework": framework}
            options = ["-restore", "-t:MutaflowCompilerCall", *msbuild_properties(run.tree, target)]
            workspaces.msbuild(run, target, space, graph.source.path, options, env)
            write_atomically(marker, key)
        yield CompilerCall(space.root, (space.root / graph.source.path).parent, arguments, workspaces.env_of(space))


def _arguments_key(run: Run, target: Target, graph: ProjectGraph) -> str:
    """All that the build reads, but for the project's own code."""
    others = [each for each in (*graph.linked, *graph.tools) if each not in (graph.source, *graph.tests)]
    read = [*graph.source.read, *(path for each in others for path in (*each.compiled, *each.read))]
    present = [path for path in read if path in run.tree.files]
    return digest_of(
        [restore_key(run, target), graph.source.framework, graph.source.compiled, run.tree.digest(present)]
    )
