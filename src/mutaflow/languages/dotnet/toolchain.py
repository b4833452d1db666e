"""The .NET installation, found by looking at folders: no process is started."""

import os
import shutil
import sys
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from mutaflow.model.errors import UsageError

INSTALL = "Install the .NET 10 SDK (https://dot.net/download), and put it on PATH or set DOTNET_ROOT to its folder."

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
FOR_TOOLS = {"DOTNET_gcServer": "0", "DOTNET_gcConcurrent": "0", "DOTNET_GCgen0size": "4000000"}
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


def find() -> Dotnet | None:
    """The first installation with an SDK: at DOTNET_ROOT, on PATH, or in a usual place."""
    on_path = shutil.which("dotnet")
    folder = on_path and str(Path(on_path).resolve().parent)
    places = [os.environ.get("DOTNET_ROOT"), folder, folder and f"{folder}/../lib/dotnet", *_USUAL_PLACES]
    candidates = (Dotnet(Path(os.path.abspath(os.path.expanduser(place)))) for place in places if place)
    return next((each for each in candidates if each.program.is_file() and each.sdks), None)


def require() -> Dotnet:
    if dotnet := find():
        return dotnet
    raise UsageError("no .NET SDK was found on PATH, at DOTNET_ROOT or in the usual places", INSTALL)


def numbers(version: str) -> tuple[int, ...]:
    """`v10.0.1-rc.2` is (10, 0, 1)."""
    return tuple(map(int, takewhile(str.isdecimal, version.removeprefix("v").partition("-")[0].split("."))))


def is_before(version: str, *release: int) -> bool:
    """False for a version that is not known."""
    return (0,) < numbers(version) < release


def _versions(folder: Path) -> list[str]:
    """Oldest first."""
    return sorted((entry.name for entry in folder.glob("*") if numbers(entry.name)), key=numbers)
