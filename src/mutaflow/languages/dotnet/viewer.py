"""The report viewer's script, taken from the resources of the installed Stryker.NET."""

from pathlib import Path

from mutaflow.languages.dotnet import tool
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system.files import built_once, digest
from mutaflow.system.run import Run

_START = b"var MutationTestElements"


def viewer(run: Run, target: Target) -> str:
    chosen = tool.choose(run.tree, target)

    def extract(folder: Path) -> None:
        for candidate in (chosen, tool.OWN):
            package = tool.package_of(tool.program_of(candidate, run))
            for dll in package.rglob("Stryker.Core.dll") if package else ():
                if script := script_in(dll.read_bytes()):
                    (folder / "viewer.js").write_bytes(script)
                    return
        raise UsageError(f"Stryker.NET {tool.PINNED} holds no report viewer", "Delete mutaflow's cache folder.")

    return (built_once(f"stryker-net-viewer-{digest(chosen.version)[:8]}", extract) / "viewer.js").read_text("utf-8")


def script_in(dll: bytes) -> bytes:
    """An embedded resource is stored as it is, after its length in four bytes. Empty if there is none."""
    start = dll.find(_START)
    end = start + int.from_bytes(dll[max(start - 4, 0) : start], "little")
    return dll[start:end] if start >= 4 and end <= len(dll) else b""
