"""MSBuild's view of a target, kept until a project file changes or a file comes or goes."""

import json
import posixpath
from dataclasses import asdict, dataclass
from pathlib import Path

from mutaflow.languages.dotnet import options, overlays, projects, toolchain, workspaces
from mutaflow.languages.dotnet.checks import PROJECT_FILES
from mutaflow.languages.dotnet.projects import Graph, Project, Restored
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system.files import digest, digest_of, read_record, remove, write_atomically
from mutaflow.system.run import BASELINE, Run, until_refresh
from mutaflow.system.tree import Tree
from mutaflow.system.workspace import Workspace, sync

IMPORTS = (".props", ".targets", ".projitems", ".proj", ".tasks", ".msbuild", ".user", ".rsp")
_BY_NAME = ("global.json", "nuget.config", "packages.lock.json", "paket.lock", "packages.config")


@dataclass(frozen=True)
class _Saved:
    key: str
    projects: list[Project]


@until_refresh
def graph(run: Run, target: Target) -> Graph:
    wanted = str(options.of(run.tree, target).get("target-framework", ""))
    runtimes = {toolchain.numbers(version)[0] for version in toolchain.require().runtimes}
    tests = overlays.shimmed(run, target)[1]
    return projects.graph_of(_cached(run, target), target.project, tests, wanted, runtimes)


def is_msbuild_input(path: str) -> bool:
    return path.endswith((*PROJECT_FILES, *IMPORTS)) or posixpath.basename(path).lower() in _BY_NAME


def properties(tree: Tree, target: Target) -> list[str]:
    """MSBuild's arguments for the user's `configuration`, which may be `Release` or `Release|x64`."""
    chosen = str(options.of(tree, target).get("configuration", "")).split("|")
    return [f"-p:{name}={value}" for name, value in zip(("Configuration", "Platform"), chosen, strict=False) if value]


def restore_key(run: Run, target: Target) -> str:
    """Changes when a restore could give other packages."""
    overlay, tests = overlays.shimmed(run, target)
    generated = {path: digest(data) for path, data in overlay.items() if is_msbuild_input(path)}
    inputs = run.tree.digest(filter(is_msbuild_input, run.tree.files))
    dotnet = toolchain.require()
    return digest_of([inputs, generated, tests, properties(run.tree, target), dotnet.root, dotnet.sdks])


def restored_marker(space: Workspace) -> Path:
    """Holds the `restore_key` of the workspace's last restore."""
    return space.private / "restored"


def _cached(run: Run, target: Target) -> list[Project]:
    file = run.tree.home / f"dotnet-{digest(target.name)[:8]}.json"
    names = [*(path for path in run.tree.files if path != BASELINE), *overlays.shimmed(run, target)[0]]
    key = digest_of([restore_key(run, target), names, workspaces.HOOK.with_name("describe.targets").read_text()])
    if (saved := read_record(file, _Saved)) and saved.key == key:
        return saved.projects
    found = _evaluate(run, target)
    write_atomically(file, json.dumps(asdict(_Saved(key, found))))
    return found


def _evaluate(run: Run, target: Target) -> list[Project]:
    run.emit(PhaseBegan(Phase.EVALUATING_PROJECTS, target.name))
    overlay, tests = overlays.shimmed(run, target)
    with workspaces.leased(run, target.name) as name:
        space = sync(run.tree, name, overlay)
        folder = space.temp / "descriptions"
        folder.mkdir()
        remove(restored_marker(space))
        for project in tests:
            arguments = ["-restore", "-t:MutaflowDescribe", *properties(run.tree, target)]
            workspaces.msbuild(run, target, space, project, arguments, {"MutaflowDescriptions": str(folder)})
        write_atomically(restored_marker(space), restore_key(run, target))
        described = (
            projects.parse(file.read_text("utf-8-sig"), space.relative, restored_in) for file in folder.iterdir()
        )
        found = {(project.path, project.framework): project for project in described}
        _require_inside(run.tree, space, list(found.values()))
    return [found[key] for key in sorted(found)]


def restored_in(assets: str, framework: str) -> Restored:
    """Reads a project.assets.json."""
    if not assets or not Path(assets).exists():
        return Restored({}, ())
    content = json.loads(Path(assets).read_bytes())
    targets, own = content["targets"], content["project"]["frameworks"]
    libraries = targets.get(framework) or {name: entry for each in targets.values() for name, entry in each.items()}
    named = (name.lower().partition("/") for name, entry in libraries.items() if entry.get("type") == "package")
    users = (own.get(framework, {}), *libraries.values())
    # A name may end in a profile, as Microsoft.WindowsDesktop.App.WPF does.
    shared = {".".join(name.split(".")[:3]) for user in users for name in user.get("frameworkReferences", ())}
    return Restored({name: version for name, _, version in named}, tuple(sorted(shared)))


def _require_inside(tree: Tree, space: Workspace, found: list[Project]) -> None:
    for project in found:
        for path in (*project.compiled, *project.read):
            copy = Path(posixpath.normpath((space.root / path).as_posix()))
            if not copy.is_relative_to(space.top) and not copy.exists() and (tree.root / path).exists():
                raise UsageError(
                    f"{project.path} needs {path}, which lies outside the folder that mutaflow copies",
                    "List it under the target's `inputs:`.",
                )
        if not (space.root / project.assembly).resolve().is_relative_to(space.top.parent):
            raise UsageError(
                f"{project.path} builds into a fixed folder, which mutaflow's private copy would overwrite",
                "Make its OutputPath relative to the project or the repository.",
                [str((space.root / project.assembly).resolve())],
            )
