"""The build of a target's tests, in a workspace that has just been synced.

MSBuild does it, unless rebuild.py can bring the last one up to date. Some files of the workspace
differ from the user's: the shim, texts with injected mutants, and sources with a comment added.
They are called the overlay.
"""

import codecs
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mutaflow.languages.dotnet import built_copies, layout, syntax, workspaces
from mutaflow.languages.dotnet.projects import (
    EvaluatedProject,
    ProjectGraph,
    msbuild_properties,
    project_graph,
    restore_key,
    restored_marker,
    shim_files,
)
from mutaflow.languages.dotnet.rebuild import Builds
from mutaflow.languages.protocol import CompilerCall
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Position, Span, Text
from mutaflow.syntax.disable_comments import DISABLE_FILE, muted
from mutaflow.system import store
from mutaflow.system.files import digest_of, remove, write_atomically
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace, sync, workspace

_PACKAGES_ARE_GONE = ("NETSDK1004", "NETSDK1005", "NETSDK1064")
_REWRITERS = (
    *("fody", "ilrepack", "ilmerge", "postsharp", "metalama"),
    *("publicize", "ignoresaccesschecks"),
)
"""With such a package, the tests may use members that a reference assembly lacks."""
_LINE_DIRECTIVE = re.compile(r"([ \t]*)# *line\s")


@dataclass(frozen=True)
class Build:
    """A workspace in which a target's tests have been built."""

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
        """The file in which the project's DLL is kept as it was built."""
        return self.space.private / "original" / self.mutated[0].name

    @property
    def hook(self) -> dict[str, str]:
        """The variables that tell Stryker's MSBuild what is built."""
        built = "".join(
            f"{Path(project.path).name}:TargetFramework={project.framework}|" for project in self.graph.built
        )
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

    def backup_of(self, path: Path) -> Path:
        """Where a built file or folder is kept while tests run."""
        return self.space.private / "backup" / path.relative_to(self.space.top)

    def run_settings_of(self, project: EvaluatedProject) -> Path | None:
        return self.space.root / project.run_settings if project.run_settings else None


# Building the tests


def build(run: Run, target: Target) -> None:
    """Builds the tests, and leaves that build for this run's next session."""
    project_graph(run, target)  # which may need the workspace first
    with workspaces.leased(run, target.name) as name:
        if name not in _unused_builds(run):
            _unused_builds(run)[name] = _build(run, target, name, {})


@contextmanager
def fresh_build(run: Run, target: Target, injected: Mapping[str, Text]) -> Iterator[Build]:
    """A build that no test has run in. The `injected` texts stand in for their files."""
    project_graph(run, target)  # which may need the workspace first
    purpose = f"{target.name}/injected" if injected else target.name
    with run.residents.kept(), workspaces.leased(run, purpose) as name:
        unused = _unused_builds(run)
        yield unused.pop(name) if name in unused else _build(run, target, name, injected)


def compile_tests(
    run: Run,
    target: Target,
    name: str,
    overlay: Mapping[str, bytes],
    *,
    warnings_are_off: bool,
) -> Build:
    """Builds the tests in the leased workspace of that name, with an overlay."""
    graph = project_graph(run, target)
    _unused_builds(run.outermost).pop(name, None)
    built_copies.remove_replaced(workspace(run.tree, name))
    made = Build(sync(run.tree, name, overlay), graph, overlay, warnings_are_off)
    env = _env_for_building(made)
    builds = Builds(run, target, made.space, graph, digest_of([restore_key(run, target), env]), name)
    if not builds.repeat():
        arguments, notes = builds.watching()
        _run_msbuild(run, target, made, arguments, env | notes)
        builds.record()
    return made


def _run_msbuild(run: Run, target: Target, made: Build, arguments: list[str], env: dict[str, str]) -> None:
    _clear_output(made)
    marker, key = restored_marker(made.space), restore_key(run, target)
    properties = msbuild_properties(run.tree, target)

    def compile_all(*, restore: bool) -> None:
        if restore:
            marker.remove()
        for project in made.graph.tests:
            msbuild = partial(workspaces.msbuild, run, target, made.space, project.path, env=env)
            # A restore for one framework alone would force it on the referenced projects.
            if restore:
                msbuild(["-t:Restore", *properties])
            framework = [f"-p:TargetFramework={project.framework}"] if project.framework else []
            msbuild([*framework, *properties, *arguments])
        marker.save(key)

    try:
        compile_all(restore=marker.load() != key)
    except RunFailed as failure:
        if not any(code in line for line in failure.evidence for code in _PACKAGES_ARE_GONE):
            raise
        compile_all(restore=True)


@until_refresh
def _unused_builds(run: Run) -> dict[str, Build]:
    """The builds that no session has taken yet, by the name of their workspace."""
    return {}


def _build(run: Run, target: Target, name: str, injected: Mapping[str, Text]) -> Build:
    phase = Phase.BUILDING_WITH_INJECTED_MUTANTS if injected else Phase.BUILDING
    run.emit(PhaseBegan(phase, target.name))
    overlay = _overlay_for(run, target, injected)
    made = compile_tests(run, target, name, overlay, warnings_are_off=bool(injected))
    _keep_original(made)
    return made


def _env_for_building(made: Build) -> dict[str, str]:
    source = made.graph.source
    packages = [package for project in made.graph.linked for package in project.packages]
    is_rewritten = any(word in package for package in packages for word in _REWRITERS)
    return {
        **made.warnings,
        "MutaflowReferenceAssemblyOf": "" if is_rewritten else Path(source.path).name,
        "MutaflowArgumentsOf": f"{Path(source.path).name}|{source.framework}",
        "MutaflowArgumentsCopy": str(made.compiler_arguments),
    }


def _clear_output(made: Build) -> None:
    """Removes what tests left beside the test DLLs. The build copies the rest back from `obj`."""
    for dll in made.mutated:
        remove(dll.parent if "bin" in dll.parent.relative_to(made.space.root).parts else dll)


def _keep_original(made: Build) -> None:
    if missing := [made.space.relative(dll) for dll in made.mutated if not dll.exists()]:
        raise RunFailed(
            f"the build did not put {missing[0]} beside the tests, where its mutants must go",
            'Remove `Private="false"` from the ProjectReference, or whatever else keeps it from being copied.',
        )
    write_atomically(made.original, made.mutated[0].read_bytes())


# The overlay


def source_bytes(texts: Mapping[str, Text]) -> dict[str, bytes]:
    """Source texts as files. The BOM tells the compiler that they are UTF-8."""
    return {path: text.value.encode("utf-8-sig") for path, text in texts.items()}


def _overlay_for(run: Run, target: Target, injected: Mapping[str, Text]) -> dict[str, bytes]:
    tree, source = run.tree, project_graph(run, target).source
    mutated = set(injected or layout.layout(run, target).sources)
    compiled = [path for path in source.compiled if path in tree.files and path.endswith(".cs")]
    texts = {path: without_stryker_comments(text) for path, text in injected.items()}
    encodings = layout.layout(run, target).encodings
    # Stryker takes any file for UTF-8. The compiler lets a BOM overrule the project's code page.
    recoded = {path: layout.source_data(run, target, path) for path in compiled if path in encodings}
    if marked := [path for path in compiled if re.search(rb"# *line", tree.read(path))]:
        parsed = syntax.program(run, dict.fromkeys(marked, source.symbols), encodings).files
        for path in marked:
            own = syntax.read(recoded.get(path) or tree.read(path))
            if lines := line_directives(own, parsed[path]):
                texts[path] = commented_out(texts.get(path, own), lines)
    edited = recoded | source_bytes(texts)
    others = (path for path in compiled if path not in mutated)
    disabled = {path: without_mutants(edited.get(path) or tree.read(path)) for path in others}
    return {**shim_files(run, target), **edited, **disabled}


def without_mutants(source: bytes) -> bytes:
    """A source file with a comment that keeps Stryker from mutating it.

    Stryker instruments every file, whatever `mutate` says, and each switch slows the compile and
    the tests down. No line may move, so a file that starts with a directive is left alone. So is
    one in UTF-16.
    """
    body = source.removeprefix(codecs.BOM_UTF8)
    if body.lstrip(b" \t").startswith(b"#") or b"\0" in body[:4]:
        return source
    return source.removesuffix(body) + DISABLE_FILE.encode() + body


def without_stryker_comments(text: Text) -> Text:
    """The text with no `// Stryker disable`, which could hide an injected mutant. Nothing moves."""
    return syntax.read(muted(text.value).encode())


def line_directives(text: Text, tokens: CodeFile) -> list[int]:
    """The numbers of the lines that hold a `#line`. One inside a string is none."""
    return [
        number
        for number in range(1, text.line_count + 1)
        if (at := _line_directive_at(text, number)) is not None and not _is_in_a_token(at, tokens)
    ]


def commented_out(text: Text, lines: Iterable[int]) -> Text:
    """The text with the `#line` on these lines made a comment. Nothing moves.

    With `#line`, Stryker.NET 5.1 reports mapped positions but selects physical ones.
    """
    for number in lines:
        if (at := _line_directive_at(text, number)) is not None:
            text = text.replace(Span(at, at + 2), "//")
    return text


def _line_directive_at(text: Text, number: int) -> int | None:
    match = _LINE_DIRECTIVE.match(text.line(number))
    return text.offset(Position(number, len(match[1]) + 1)) if match else None


def _is_in_a_token(offset: int, tokens: CodeFile) -> bool:
    index = bisect_right(tokens.starts, offset - 1) - 1
    return index >= 0 and offset < tokens.ends[index]


# The compiler's arguments, for the extras


@contextmanager
def compiler_call(run: Run, target: Target) -> Iterator[CompilerCall]:
    """How the target's project is compiled, in a workspace that holds all that this names."""
    graph = project_graph(run, target)
    source = graph.source
    with workspaces.leased(run, f"{target.name}/compiler") as name:
        space, key = sync(run.tree, name), _arguments_key(run, target, graph)
        file = space.private / "arguments"
        marker = store.CachedRecord(space.private / "arguments-key", str)
        if marker.load() != key:
            run.emit(PhaseBegan(Phase.BUILDING_FOR_REFERENCES, target.name))
            marker.remove()
            env = {
                "MutaflowNoWarnings": "true",
                "MutaflowArguments": str(file),
                "MutaflowFramework": source.framework and f"TargetFramework={source.framework}",
            }
            properties = msbuild_properties(run.tree, target)
            arguments = ["-restore", "-t:MutaflowCompilerCall", *properties]
            workspaces.msbuild(run, target, space, source.path, arguments, env)
            marker.save(key)
        folder = (space.root / source.path).parent
        yield CompilerCall(space.root, folder, file, workspaces.env_of(space))


def _arguments_key(run: Run, target: Target, graph: ProjectGraph) -> str:
    """A key of all that the project's build reads, but for the content of its own code."""
    source = graph.source
    read = list(source.read)
    for project in graph.built:
        if project not in (source, *graph.tests):
            read += [*project.compiled, *project.read]
    content = run.tree.digest(path for path in read if path in run.tree.files)
    return digest_of([restore_key(run, target), source.framework, source.compiled, content])
