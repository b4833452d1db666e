"""Runs Roslyn, through a small program that is built once for each set of installed SDKs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mutaflow.model.errors import UsageError
from mutaflow.syntax import tree
from mutaflow.system import processes
from mutaflow.system.files import built_once, digest

_PROJECT = Path(__file__).parent.parent / "helpers/Roslyn"
PROJECT_LOADER = _PROJECT / "Project.cs"
"""For programs that compile a user's project from its compiler's arguments."""
_QUIET = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1"}
_SHIELDS = {
    "NuGet.config": "<configuration><packageSources><clear/></packageSources></configuration>",
    "Directory.Build.props": "<Project/>",
    "Directory.Build.targets": "<Project/>",
    "Directory.Packages.props": "<Project/>",
    "global.json": "{}",
}
"""The cache folder may lie inside a repository, whose settings must not reach this build."""


def dump(sources: Sequence[tree.Source], env: processes.Env | None = None) -> list[str]:
    env = {**(env or {}), **_QUIET}
    dll = built("Parser", [_PROJECT / "Parser.cs"], env)
    return tree.dump(["dotnet", dll], sources, dll.parent, env)


def built(name: str, sources: Sequence[Path], env: processes.Env) -> Path:
    """The DLL of a program that uses the SDK's Roslyn."""
    files = {f"{name}.csproj": _PROJECT / "Parser.csproj"} | {path.name: path for path in sources}
    texts = {file: path.read_text("utf-8") for file, path in files.items()}
    sdks = processes.capture(["dotnet", "--list-sdks"], cwd=_PROJECT, env=env).output
    version = digest(sdks + "".join(texts.values()))[:12]
    return built_once(f"roslyn-{version}", lambda empty: _build(empty, texts, env)) / "out" / f"{name}.dll"


def _build(folder: Path, texts: Mapping[str, str], env: processes.Env) -> None:
    for name, content in {**texts, **_SHIELDS}.items():
        (folder / name).write_text(content, "utf-8")
    argv = ["dotnet", "build", "-c", "Release", "-o", "out", "--disable-build-servers", "-noAutoResponse"]
    finished = processes.capture(argv, cwd=folder, env=env)
    if finished.code:
        raise UsageError(
            f"the C# parser did not build in {folder}",
            "Install a .NET SDK of version 8 or later.",
            (finished.output + finished.errors).splitlines()[-12:],
        )
