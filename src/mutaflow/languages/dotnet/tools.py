"""The .NET installation, found by looking at folders: no process is started."""

import json
import os
import posixpath
import shutil
import sys
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import processes
from mutaflow.system.files import built_once, digest, stat_key
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

INSTALL_SDK = "Install the .NET 10 SDK (https://dot.net/download), and put it on PATH or set DOTNET_ROOT to its folder."

BASE_RUNTIME = "Microsoft.NETCore.App"

_PROGRAM = "dotnet.exe" if sys.platform == "win32" else "dotnet"
_USUAL_PLACES = (
    "~/.dotnet",
    "/usr/share/dotnet",
    "/usr/lib/dotnet",
    "/usr/lib64/dotnet",
    "/snap/dotnet-sdk/current",
    "/usr/local/share/dotnet",
    "/opt/homebrew/opt/dotnet/libexec",
    "C:/Program Files/dotnet",
)
_QUIET = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "TESTINGPLATFORM_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_UI_LANGUAGE": "en",
    "MSBUILDTERMINALLOGGER": "off",
    "DiffEngine_Disabled": "true",  # or Verify and Shouldly open a diff tool for each snapshot that differs
}
_NO_SERVERS = {"MSBUILDDISABLENODEREUSE": "1", "DOTNET_CLI_USE_MSBUILD_SERVER": "0", "UseSharedCompilation": "false"}
_SHORT_LIVED = {
    # These processes spend most of their time compiling code that runs once, and handing over between threads.
    "DOTNET_TieredPGO": "0",
    "DOTNET_TC_CallCountingDelayMs": "400",  # hexadecimal, like all of the runtime's numbers
    "DOTNET_EnableWriteXorExecute": "0",
    "DOTNET_ThreadPool_UnfairSemaphoreSpinLimit": "0",
}
ENV_FOR_TOOLS = {"DOTNET_gcServer": "0", "DOTNET_gcConcurrent": "0", "DOTNET_GCgen0size": "4000000"}
"""Fewer collections, where none of the user's tests runs and could tell."""


@dataclass(frozen=True)
class Dotnet:
    root: Path

    @property
    def program(self) -> Path:
        return self.root / _PROGRAM

    @property
    def sdks(self) -> list[str]:
        return _versions(self.root / "sdk")

    @property
    def runtimes(self) -> list[str]:
        return _versions(self.root / "shared" / BASE_RUNTIME)

    @property
    def shared_frameworks(self) -> dict[str, list[str]]:
        """The installed versions of each, such as Microsoft.AspNetCore.App."""
        return {folder.name: _versions(folder) for folder in sorted(self.root.glob("shared/*"))}

    @property
    def roslyn(self) -> Path:
        """The folder of the newest SDK's compiler."""
        return self.root / "sdk" / self.sdks[-1] / "Roslyn/bincore"

    @property
    def env(self) -> dict[str, str]:
        """Stryker starts `dotnet` by name, and its own launcher finds the runtime by DOTNET_ROOT."""
        path = os.pathsep.join([str(self.root), os.environ.get("PATH", "")])
        return {"DOTNET_ROOT": str(self.root), "PATH": path, **_QUIET, **_NO_SERVERS, **_SHORT_LIVED}


def find_dotnet() -> Dotnet | None:
    """The first installation with an SDK: at DOTNET_ROOT, on PATH, or in a usual place."""
    on_path = shutil.which("dotnet")
    folder = on_path and str(Path(on_path).resolve().parent)
    places = [os.environ.get("DOTNET_ROOT"), folder, folder and f"{folder}/../lib/dotnet", *_USUAL_PLACES]
    candidates = (Dotnet(Path(os.path.abspath(os.path.expanduser(place)))) for place in places if place)
    return next((each for each in candidates if each.program.is_file() and each.sdks), None)


def require_dotnet() -> Dotnet:
    if dotnet := find_dotnet():
        return dotnet
    raise UsageError("no .NET SDK was found on PATH, at DOTNET_ROOT or in the usual places", INSTALL_SDK)


def version_numbers(version: str) -> tuple[int, ...]:
    """`v10.0.1-rc.2` is (10, 0, 1)."""
    return tuple(map(int, takewhile(str.isdecimal, version.removeprefix("v").partition("-")[0].split("."))))


def is_before(version: str, *release: int) -> bool:
    """False for a version that is not known."""
    return (0,) < version_numbers(version) < release


def _versions(folder: Path) -> list[str]:
    """Oldest first."""
    return sorted((entry.name for entry in folder.glob("*") if version_numbers(entry.name)), key=version_numbers)


# Which Stryker.NET runs: the one that is asked for, the manifest's, a global one, or ours.


PINNED_STRYKER = "5.1.0"
STRYKER_VARIABLE = "MUTAFLOW_STRYKER_NET"
STRYKER_PACKAGE = "dotnet-stryker"


@dataclass(frozen=True)
class StrykerTool:
    version: str
    origin: str
    program: Path | None = None
    """None where we install that version into the cache."""

    @property
    def is_tested(self) -> bool:
        return (4, 16) <= version_numbers(self.version)[:2] <= version_numbers(PINNED_STRYKER)[:2]


OWN_STRYKER = StrykerTool(PINNED_STRYKER, "mutaflow's own copy")


def choose_stryker(tree: Tree, target: Target) -> StrykerTool:
    """Starts no process, and installs nothing."""
    if asked := os.environ.get(STRYKER_VARIABLE):
        if not (program := shutil.which(STRYKER_PACKAGE, path=asked) if os.path.isdir(asked) else shutil.which(asked)):
            raise UsageError(
                f'{STRYKER_VARIABLE} is "{asked}", which is no program', f"Set it to the path of {STRYKER_PACKAGE}."
            )
        return _installed(program, STRYKER_VARIABLE)
    if listed := _from_manifest(tree, target):
        return listed
    home = os.environ.get("DOTNET_CLI_HOME") or os.path.expanduser("~")
    if program := shutil.which(STRYKER_PACKAGE) or shutil.which(STRYKER_PACKAGE, path=Path(home, ".dotnet/tools")):
        return _installed(program, "a global install")
    return OWN_STRYKER


def stryker_program(tool: StrykerTool, run: Run) -> Path:
    """Installs the tool if need be."""
    return (
        tool.program or built_once(f"stryker-net-{tool.version}", lambda to: _install(tool, run, to)) / STRYKER_PACKAGE
    )


def _package_of(program: Path) -> Path | None:
    """Where `dotnet tool install` unpacked the tool behind a launcher."""
    versions = program.resolve().parent.glob(f".store/{STRYKER_PACKAGE}/*")
    return max(versions, key=lambda folder: version_numbers(folder.name), default=None)


def stryker_file(tool: StrykerTool, run: Run, name: str) -> Path:
    """One of the tool's own files. Where its package cannot be found, as behind a script, our own copy has it."""
    for candidate in (tool, OWN_STRYKER):
        package = _package_of(stryker_program(candidate, run))
        if file := package and next(package.rglob(name), None):
            return file
    raise UsageError(f"Stryker.NET {PINNED_STRYKER} lacks its {name}", "Delete mutaflow's cache folder.")


def _installed(program: str, origin: str) -> StrykerTool:
    path = Path(program).absolute()
    package = _package_of(path)
    return StrykerTool(package.name if package else f"unknown ({stat_key(path.stat())})", origin, path)


def _from_manifest(tree: Tree, target: Target) -> StrykerTool | None:
    start = Path(os.path.normpath(tree.root / posixpath.dirname((*target.tests, target.project)[0])))
    for folder in (start, *start.parents):
        for manifest in filter(Path.is_file, (folder / ".config/dotnet-tools.json", folder / "dotnet-tools.json")):
            name = Path(os.path.relpath(manifest, tree.root)).as_posix()
            version, is_root = _read_manifest(manifest, name)
            if version or is_root:
                return StrykerTool(version, name) if version else None
    return None


def _read_manifest(manifest: Path, name: str) -> tuple[str, bool]:
    try:
        content = json.loads(manifest.read_bytes())
        version = content.get("tools", {}).get(STRYKER_PACKAGE, {}).get("version", "")
        if version and (not version_numbers(version) or Path(version).name != version):
            raise ValueError(f'"{version}" is no version')
        return version, bool(content.get("isRoot"))
    except (ValueError, AttributeError) as error:
        raise UsageError(f"{name} is not a valid tool manifest: {error}", "Correct it.") from None


def _install(tool: StrykerTool, run: Run, folder: Path) -> None:
    run.emit(PhaseBegan(Phase.INSTALLING, subject=f"Stryker.NET {tool.version}"))
    dotnet = require_dotnet()
    argv: processes.Argv = [
        dotnet.program,
        "tool",
        "install",
        STRYKER_PACKAGE,
        "--version",
        tool.version,
        "--tool-path",
        folder,
    ]
    ended = processes.capture(argv, cwd=run.root, env=dotnet.env)  # there, so that the user's NuGet.config counts
    if ended.code:
        raise UsageError(
            f"Stryker.NET {tool.version} ({tool.origin}) could not be installed",
            f"Check that NuGet can be reached, or install it yourself and set {STRYKER_VARIABLE} to its path.",
            (ended.output + ended.errors).strip().splitlines()[:10],
        )


# The report viewer's script, taken from the resources of the installed Stryker.NET.


_START = b"var MutationTestElements"


def viewer(run: Run, target: Target) -> str:
    chosen = choose_stryker(run.tree, target)

    def extract(folder: Path) -> None:
        for candidate in (chosen, OWN_STRYKER):
            package = _package_of(stryker_program(candidate, run))
            for dll in package.rglob("Stryker.Core.dll") if package else ():
                if script := script_in(dll.read_bytes()):
                    (folder / "viewer.js").write_bytes(script)
                    return
        raise UsageError(f"Stryker.NET {PINNED_STRYKER} holds no report viewer", "Delete mutaflow's cache folder.")

    return (built_once(f"stryker-net-viewer-{digest(chosen.version)[:8]}", extract) / "viewer.js").read_text("utf-8")


def script_in(dll: bytes) -> bytes:
    """An embedded resource is stored as it is, after its length in four bytes. Empty if there is none."""
    start = dll.find(_START)
    end = start + int.from_bytes(dll[max(start - 4, 0) : start], "little")
    return dll[start:end] if start >= 4 and end <= len(dll) else b""
