"""Which Stryker.NET runs: the one that is asked for, the manifest's, a global one, or ours."""

import json
import os
import posixpath
import shutil
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.dotnet import toolchain
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import processes
from mutaflow.system.files import built_once
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree, stamp

PINNED = "5.1.0"
VARIABLE = "MUTAFLOW_STRYKER_NET"
NAME = "dotnet-stryker"


@dataclass(frozen=True)
class Tool:
    version: str
    origin: str
    program: Path | None = None
    """None where we install that version into the cache."""

    @property
    def is_tested(self) -> bool:
        return (4, 16) <= toolchain.numbers(self.version)[:2] <= toolchain.numbers(PINNED)[:2]


OWN = Tool(PINNED, "mutaflow's own copy")


def choose(tree: Tree, target: Target) -> Tool:
    """Starts no process, and installs nothing."""
    if asked := os.environ.get(VARIABLE):
        if not (program := shutil.which(NAME, path=asked) if os.path.isdir(asked) else shutil.which(asked)):
            raise UsageError(f'{VARIABLE} is "{asked}", which is no program', f"Set it to the path of {NAME}.")
        return _installed(program, VARIABLE)
    if listed := _from_manifest(tree, target):
        return listed
    home = os.environ.get("DOTNET_CLI_HOME") or os.path.expanduser("~")
    if program := shutil.which(NAME) or shutil.which(NAME, path=Path(home, ".dotnet/tools")):
        return _installed(program, "a global install")
    return OWN


def program_of(tool: Tool, run: Run) -> Path:
    """Installs the tool if need be."""
    return tool.program or built_once(f"stryker-net-{tool.version}", lambda to: _install(tool, run, to)) / NAME


def package_of(program: Path) -> Path | None:
    """Where `dotnet tool install` unpacked the tool behind a launcher."""
    versions = program.resolve().parent.glob(f".store/{NAME}/*")
    return max(versions, key=lambda folder: toolchain.numbers(folder.name), default=None)


def file_of(tool: Tool, run: Run, name: str) -> Path:
    """One of the tool's own files. Where its package cannot be found, as behind a script, our own copy has it."""
    for candidate in (tool, OWN):
        package = package_of(program_of(candidate, run))
        if file := package and next(package.rglob(name), None):
            return file
    raise UsageError(f"Stryker.NET {PINNED} lacks its {name}", "Delete mutaflow's cache folder.")


def _installed(program: str, origin: str) -> Tool:
    path = Path(program).absolute()
    package = package_of(path)
    return Tool(package.name if package else f"unknown ({stamp(path.stat())})", origin, path)


def _from_manifest(tree: Tree, target: Target) -> Tool | None:
    start = Path(os.path.normpath(tree.root / posixpath.dirname((*target.tests, target.project)[0])))
    for folder in (start, *start.parents):
        for manifest in filter(Path.is_file, (folder / ".config/dotnet-tools.json", folder / "dotnet-tools.json")):
            name = Path(os.path.relpath(manifest, tree.root)).as_posix()
            version, is_root = _read_manifest(manifest, name)
            if version or is_root:
                return Tool(version, name) if version else None
    return None


def _read_manifest(manifest: Path, name: str) -> tuple[str, bool]:
    try:
        content = json.loads(manifest.read_bytes())
        version = content.get("tools", {}).get(NAME, {}).get("version", "")
        if version and (not toolchain.numbers(version) or Path(version).name != version):
            raise ValueError(f'"{version}" is no version')
        return version, bool(content.get("isRoot"))
    except (ValueError, AttributeError) as error:
        raise UsageError(f"{name} is not a valid tool manifest: {error}", "Correct it.") from None


def _install(tool: Tool, run: Run, folder: Path) -> None:
    run.emit(PhaseBegan(Phase.INSTALLING, subject=f"Stryker.NET {tool.version}"))
    dotnet = toolchain.require()
    argv: processes.Argv = [dotnet.program, "tool", "install", NAME, "--version", tool.version, "--tool-path", folder]
    ended = processes.capture(argv, cwd=run.root, env=dotnet.env)  # there, so that the user's NuGet.config counts
    if ended.code:
        raise UsageError(
            f"Stryker.NET {tool.version} ({tool.origin}) could not be installed",
            f"Check that NuGet can be reached, or install it yourself and set {VARIABLE} to its path.",
            (ended.output + ended.errors).strip().splitlines()[:10],
        )
