"""Syncs a workspace and builds the tests in it, once: Stryker's own build is then left with nothing to do."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.dotnet import copies, evaluation, layout, overlays, workspaces
from mutaflow.languages.dotnet.projects import Graph, Project
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.model.text import Text
from mutaflow.system.files import remove, write_atomically
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace, sync, workspace

_PACKAGES_ARE_GONE = ("NETSDK1004", "NETSDK1005", "NETSDK1064")
_REWRITERS = ("fody", "ilrepack", "ilmerge", "postsharp", "metalama", "publicize", "ignoresaccesschecks")
"""With such a package, the tests may use members that a reference assembly lacks."""


@dataclass(frozen=True)
class Build:
    space: Workspace
    graph: Graph
    overlay: Mapping[str, bytes]
    """The files that differ from the user's."""
    warnings_are_off: bool = False

    @property
    def warnings(self) -> dict[str, str]:
        """The variable that turns warnings off, in our build and in Stryker's."""
        return {"MutaflowCarriers": "true" if self.warnings_are_off else ""}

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

    def run_settings_of(self, project: Project) -> Path | None:
        return self.space.root / project.run_settings if project.run_settings else None


def build(run: Run, target: Target) -> None:
    """Leaves the build for this run's next session."""
    evaluation.graph(run, target)
    with workspaces.leased(run, target.name) as name:
        if name not in _unused(run):
            _unused(run)[name] = _build(run, target, name, {})


@contextmanager
def built(run: Run, target: Target, carriers: Mapping[str, Text]) -> Iterator[Build]:
    """A build that no test has run in."""
    evaluation.graph(run, target)
    with workspaces.leased(run, f"{target.name}/carriers" if carriers else target.name) as name:
        yield _unused(run).pop(name) if name in _unused(run) else _build(run, target, name, carriers)


@until_refresh
def _unused(run: Run) -> dict[str, Build]:
    """The builds that no session has taken yet, by the name of their workspace."""
    return {}


def _build(run: Run, target: Target, name: str, carriers: Mapping[str, Text]) -> Build:
    phase = Phase.BUILDING_WITH_INJECTED_MUTANTS if carriers else Phase.BUILDING
    run.emit(PhaseBegan(phase, target.name))
    source = evaluation.graph(run, target).source
    overlay = overlays.of(run, target, source, set(carriers or layout.layout(run, target).sources), carriers)
    made = compile_tests(run, target, name, overlay, warnings_are_off=bool(carriers))
    _keep_original(made)
    return made


def compile_tests(
    run: Run, target: Target, name: str, overlay: Mapping[str, bytes], *, warnings_are_off: bool
) -> Build:
    """Builds the tests in the leased workspace of that name, with `overlay` laid over the user's files."""
    graph = evaluation.graph(run, target)
    _unused(run.outermost).pop(name, None)
    copies.remove_replaced(workspace(run.tree, name))
    made = Build(sync(run.tree, name, overlay), graph, overlay, warnings_are_off)
    _clear_output(made)
    marker, key = evaluation.restored_marker(made.space), evaluation.restore_key(run, target)

    rewritten = any(word in package for each in graph.linked for package in each.packages for word in _REWRITERS)
    env = {
        **made.warnings,
        "MutaflowReferenceAssemblyOf": "" if rewritten else Path(graph.source.path).name,
        "MutaflowArgumentsOf": f"{Path(graph.source.path).name}|{graph.source.framework}",
        "MutaflowArgumentsCopy": str(made.compiler_arguments),
    }

    def compile_all(*, restore: bool) -> None:
        properties = evaluation.properties(run.tree, target)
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
