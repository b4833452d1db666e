"""The compiler's arguments for a target's project, in a workspace that holds all that they name."""

from collections.abc import Iterator
from contextlib import contextmanager

from mutaflow.languages.dotnet import evaluation, workspaces
from mutaflow.languages.dotnet.projects import Graph
from mutaflow.languages.protocol import CompilerCall
from mutaflow.model.config import Target
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system.files import digest_of, remove, write_atomically
from mutaflow.system.run import Run
from mutaflow.system.workspace import sync


@contextmanager
def compiler_call(run: Run, target: Target) -> Iterator[CompilerCall]:
    graph = evaluation.graph(run, target)
    with workspaces.leased(run, f"{target.name}/compiler") as name:
        space, key = sync(run.tree, name), _key(run, target, graph)
        arguments, marker = space.private / "arguments", space.private / "arguments-key"
        if not marker.exists() or marker.read_text() != key:
            run.emit(PhaseBegan(Phase.BUILDING_FOR_REFERENCES, target.name))
            remove(marker)
            framework = graph.source.framework and f"TargetFramework={graph.source.framework}"
            env = {"MutaflowCarriers": "true", "MutaflowArguments": str(arguments), "MutaflowFramework": framework}
            options = ["-restore", "-t:MutaflowCompilerCall", *evaluation.properties(run.tree, target)]
            workspaces.msbuild(run, target, space, graph.source.path, options, env)
            write_atomically(marker, key)
        yield CompilerCall(space.root, (space.root / graph.source.path).parent, arguments, workspaces.env_of(space))


def _key(run: Run, target: Target, graph: Graph) -> str:
    """All that the build reads, but for the project's own code."""
    others = [each for each in (*graph.linked, *graph.tools) if each not in (graph.source, *graph.tests)]
    read = [*graph.source.read, *(path for each in others for path in (*each.compiled, *each.read))]
    present = [path for path in read if path in run.tree.files]
    return digest_of(
        [evaluation.restore_key(run, target), graph.source.framework, graph.source.compiled, run.tree.digest(present)]
    )
