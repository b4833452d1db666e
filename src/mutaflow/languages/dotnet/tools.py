"""The installed tools: the .NET SDK, Stryker.NET, and the report viewer inside it.

Finding them starts no process, because every command does it.
"""

import os
import posixpath
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from mutaflow.languages.documents import parse_mapping
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import installs, processes, store
from mutaflow.system.files import digest, stat_key
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

INSTALL_SDK = "Install the .NET 10 SDK (https://dot.net/download), and put it on PATH or set DOTNET_ROOT to its folder."

BASE_RUNTIME = "Microsoft.NETCore.App"
NEEDED_SDK = 10
"""Stryker.NET and our own helpers need this SDK, whatever the project does."""
_FIRST_SDK_PATCH = 100

_SUFFIX = ".exe" if sys.platform == "win32" else ""
_USUAL_PLACES = (
    "~/.dotnet",
    "/usr/share/dotnet",
    "/usr/lib/dotnet",
    "/usr/lib64/dotnet",
    "/snap/dotnet-sdk/current",
    "/usr/local/share/dotnet",
    "/opt/homebrew/opt/dotnet/libexec",
    f"{os.environ.get('PROGRAMFILES', 'C:/Program Files')}/dotnet",
)
_QUIET = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "TESTINGPLATFORM_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_ADD_GLOBAL_TOOLS_TO_PATH": "false",
    "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_UI_LANGUAGE": "en",
    "DOTNET_CLI_FORCE_UTF8_ENCODING": "true",  # on Windows, a pipe would get the console's code page
    "MSBUILDTERMINALLOGGER": "off",
    # Without this, Verify and Shouldly open a diff tool for each snapshot that differs.
    "DiffEngine_Disabled": "true",
}
_NO_SERVERS = {
    "MSBUILDDISABLENODEREUSE": "1",
    "DOTNET_CLI_USE_MSBUILD_SERVER": "0",
    "UseSharedCompilation": "false",
}
_SHORT_LIVED = {
    # These processes spend most of their time compiling code that runs once, and in handing over
    # between threads.
    "DOTNET_TieredPGO": "0",
    "DOTNET_TC_CallCountingDelayMs": "400",  # hexadecimal, like all of the runtime's numbers
    "DOTNET_EnableWriteXorExecute": "0",
    "DOTNET_ThreadPool_UnfairSemaphoreSpinLimit": "0",
}
ENV_FOR_TOOLS = {
    "DOTNET_gcServer": "0",
    "DOTNET_gcConcurrent": "0",
    "DOTNET_GCgen0size": "4000000",
    # The compiler of SDK 10 turns this off, and so optimises fully even what runs once.
    "DOTNET_TieredCompilation": "1",
}
"""These make garbage collection and the JIT cheaper, where none of the user's tests could tell."""

PINNED_STRYKER = "5.1.0"
STRYKER_VARIABLE = "MUTAFLOW_STRYKER_NET"
STRYKER_PACKAGE = "dotnet-stryker"

_VIEWER_START = b"var MutationTestElements"
_DELETE_THE_CACHE = "Delete mutaflow's cache folder."


# The SDK


@dataclass(frozen=True)
class Dotnet:
    """An installation of .NET."""

    root: Path

    @property
    def program(self) -> Path:
        return self.root / f"dotnet{_SUFFIX}"

    @property
    def sdks(self) -> list[str]:
        return _versions_in(self.root / "sdk")

    @property
    def runtimes(self) -> list[str]:
        return _versions_in(self.root / "shared" / BASE_RUNTIME)

    @property
    def shared_frameworks(self) -> dict[str, list[str]]:
        """The installed versions of each shared framework, such as Microsoft.AspNetCore.App."""
        return {folder.name: _versions_in(folder) for folder in sorted(self.root.glob("shared/*"))}

    @property
    def roslyn(self) -> Path:
        """The folder of the newest SDK's compiler."""
        return self.root / "sdk" / self.sdks[-1] / "Roslyn/bincore"

    @property
    def newest_sdk(self) -> list[Path]:
        """The command line of the newest SDK, which no global.json can turn into an older one."""
        return [self.program, self.root / "sdk" / self.sdks[-1] / "dotnet.dll"]

    @property
    def env(self) -> dict[str, str]:
        """The variables of every .NET process that we start.

        Stryker starts `dotnet` by name, and its own launcher finds the runtime by DOTNET_ROOT.
        """
        path = os.pathsep.join([str(self.root), os.environ.get("PATH", "")])
        location = {"DOTNET_ROOT": str(self.root), "PATH": path}
        return {**location, **_QUIET, **_NO_SERVERS, **_SHORT_LIVED}


def find_dotnet() -> Dotnet | None:
    """The first installation with an SDK: at DOTNET_ROOT, on PATH, or in a usual place."""
    places = [os.environ.get("DOTNET_ROOT", "")]
    if on_path := shutil.which("dotnet"):
        folder = Path(on_path).resolve().parent
        places += [str(folder), f"{folder}/../lib/dotnet"]
    for place in filter(None, (*places, *_USUAL_PLACES)):
        dotnet = Dotnet(Path(os.path.abspath(os.path.expanduser(place))))
        if dotnet.program.is_file() and dotnet.sdks:
            return dotnet
    return None


def require_dotnet() -> Dotnet:
    if dotnet := find_dotnet():
        return dotnet
    what = "no .NET SDK was found on PATH, at DOTNET_ROOT or in the usual places"
    raise UsageError(what, INSTALL_SDK)


def version_numbers(version: str) -> tuple[int, ...]:
    """The leading numbers of a version. Those of `v10.0.1-rc.2` are (10, 0, 1)."""
    parts = version.removeprefix("v").partition("-")[0].split(".")
    return tuple(map(int, takewhile(str.isdecimal, parts)))


def is_before(version: str, *release: int) -> bool:
    """Whether a version is older than a release. A version that is not known is not."""
    return (0,) < version_numbers(version) < release


def sdk_to_install(version: str, roll_forward: str) -> str:
    """What a CI service must set up so that a global.json is met: `8.0.204`, or `8.0.x`.

    The version in that file is a floor, which need not be an SDK that ever existed. The result is
    empty if the SDK that we need ourselves meets it.
    """
    major, minor, patch = (*version_numbers(version), 0, 0, 0)[:3]
    policy = roll_forward.lower().removeprefix("latest") or "patch"
    if not major or (policy == "major" and major < NEEDED_SDK):
        return ""
    is_a_preview = "-" in version and major > NEEDED_SDK  # `11.0.x` finds no preview
    is_bound_to_its_band = policy in ("patch", "disable") and patch >= _FIRST_SDK_PATCH
    return version if is_a_preview or is_bound_to_its_band else f"{major}.{minor}.x"


def _versions_in(folder: Path) -> list[str]:
    """The names in a folder that are versions, the oldest first."""
    names = (entry.name for entry in folder.glob("*"))
    return sorted(filter(version_numbers, names), key=version_numbers)


# Stryker.NET


@dataclass(frozen=True)
class StrykerTool:
    """A version of Stryker.NET, and where the choice of it comes from."""

    version: str
    origin: str
    program: Path | None = None
    """Its launcher. This is None where we install that version into the cache."""

    @property
    def is_too_old(self) -> bool:
        return is_before(self.version, 4, 16)

    @property
    def is_tested(self) -> bool:
        return (4, 16) <= version_numbers(self.version)[:2] <= version_numbers(PINNED_STRYKER)[:2]


OWN_STRYKER = StrykerTool(PINNED_STRYKER, "mutaflow's own copy")


def choose_stryker(tree: Tree, target: Target) -> StrykerTool:
    """The Stryker.NET that runs: the one that is asked for, the manifest's, a global one, or ours.

    This installs nothing.
    """
    if asked := os.environ.get(STRYKER_VARIABLE):
        return _asked_for(asked)
    if listed := _from_manifest(tree, target):
        return listed
    home = os.environ.get("DOTNET_CLI_HOME") or os.path.expanduser("~")
    for path in (None, Path(home, ".dotnet/tools")):
        if program := shutil.which(STRYKER_PACKAGE, path=path):
            return _installed(program, "a global install")
    return OWN_STRYKER


def stryker_program(tool: StrykerTool, run: Run) -> Path:
    """The tool's launcher. This installs the tool if need be."""
    if tool.program:
        return tool.program
    cached = store.tool(f"stryker-net-{tool.version}")
    folder = installs.once(cached, f"Stryker.NET {tool.version}", lambda to: _install(tool, run, to))
    return folder / f"{STRYKER_PACKAGE}{_SUFFIX}"


def stryker_folder(tool: StrykerTool, run: Run) -> Path | None:
    """The folder of the tool's own libraries. It is None where that cannot be found, as behind a script."""
    package = _package_of(stryker_program(tool, run))
    core = next(package.rglob("Stryker.Core.dll"), None) if package else None
    return core and core.parent


def stryker_file(tool: StrykerTool, run: Run, name: str) -> Path:
    """One of the tool's own files."""
    if file := next(_files_named(name, tool, run), None):
        return file
    raise UsageError(f"Stryker.NET {PINNED_STRYKER} lacks its {name}", _DELETE_THE_CACHE)


def _files_named(name: str, tool: StrykerTool, run: Run) -> Iterator[Path]:
    """The tool's files of this name, and then those of our own copy.

    Ours serve where the tool's package cannot be found, as behind a script.
    """
    for candidate in (tool, OWN_STRYKER):
        if package := _package_of(stryker_program(candidate, run)):
            yield from package.rglob(name)


def _package_of(program: Path) -> Path | None:
    """The folder into which `dotnet tool install` unpacked the tool behind a launcher."""
    versions = program.resolve().parent.glob(f".store/{STRYKER_PACKAGE}/*")
    return max(versions, key=lambda folder: version_numbers(folder.name), default=None)


def _asked_for(asked: str) -> StrykerTool:
    is_folder = os.path.isdir(asked)
    program = processes.find_program(os.path.join(asked, STRYKER_PACKAGE) if is_folder else asked)
    if not program:
        what = f'{STRYKER_VARIABLE} is "{asked}", which is no program'
        raise UsageError(what, f"Set it to the path of {STRYKER_PACKAGE}.")
    return _installed(program, STRYKER_VARIABLE)


def _installed(program: str, origin: str) -> StrykerTool:
    path = Path(program).absolute()
    package = _package_of(path)
    version = package.name if package else f"unknown ({stat_key(path.stat())})"
    return StrykerTool(version, origin, path)


def _from_manifest(tree: Tree, target: Target) -> StrykerTool | None:
    first_project = (*target.tests, target.project)[0]
    start = Path(os.path.normpath(tree.root / posixpath.dirname(first_project)))
    for folder in (start, *start.parents):
        manifests = (folder / ".config/dotnet-tools.json", folder / "dotnet-tools.json")
        for manifest in filter(Path.is_file, manifests):
            name = tree.relative(manifest)
            version, is_root = _read_manifest(manifest, name)
            if version or is_root:
                return StrykerTool(version, name) if version else None
    return None


def _read_manifest(manifest: Path, name: str) -> tuple[str, bool]:
    """The version of Stryker.NET that a tool manifest lists, and whether it ends the search."""
    content: Any = parse_mapping(manifest.read_bytes(), name)
    try:
        version = content.get("tools", {}).get(STRYKER_PACKAGE, {}).get("version", "")
        if version and (not version_numbers(version) or Path(version).name != version):
            raise ValueError(f'"{version}" is no version')
        return version, bool(content.get("isRoot"))
    except (ValueError, AttributeError) as error:
        raise UsageError(f"{name} is not a valid tool manifest: {error}", "Correct it.") from None


def _install(tool: StrykerTool, run: Run, folder: Path) -> None:
    run.emit(PhaseBegan(Phase.INSTALLING, subject=f"Stryker.NET {tool.version}"))
    dotnet = require_dotnet()
    argv: list[str | Path] = [*dotnet.newest_sdk, "tool", "install", STRYKER_PACKAGE]
    argv += ["--version", tool.version, "--tool-path", folder]
    # It runs in the user's folder, so that their NuGet.config counts. Their global.json must not.
    ended = processes.capture(argv, cwd=run.root, env=dotnet.env)
    if ended.code:
        raise UsageError(
            f"Stryker.NET {tool.version} ({tool.origin}) could not be installed",
            f"Check that NuGet can be reached, or install it yourself and set {STRYKER_VARIABLE} to its path.",
            (ended.output + ended.errors).strip().splitlines()[:10],
        )


# The report viewer


def viewer(run: Run, target: Target) -> str:
    """The viewer's script, which is taken from the resources of the installed Stryker.NET."""
    chosen = choose_stryker(run.tree, target)

    def extract(folder: Path) -> None:
        for dll in _files_named("Stryker.Core.dll", chosen, run):
            if script := _viewer_in(dll.read_bytes()):
                (folder / "viewer.js").write_bytes(script)
                return
        raise UsageError(f"Stryker.NET {PINNED_STRYKER} holds no report viewer", _DELETE_THE_CACHE)

    folder = store.tool(f"stryker-net-viewer-{digest(chosen.version)[:8]}").get(extract)
    return (folder / "viewer.js").read_text("utf-8")


def _viewer_in(dll: bytes) -> bytes:
    """The script that a DLL embeds, or nothing. A resource follows its length in four bytes."""
    start = dll.find(_VIEWER_START)
    end = start + int.from_bytes(dll[max(start - 4, 0) : start], "little")
    return dll[start:end] if start >= 4 and end <= len(dll) else b""
