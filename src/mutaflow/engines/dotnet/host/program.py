"""Compiles the C# host with the SDK's own compiler, against the tests' runtime and test framework. Needs no network."""

import json
from pathlib import Path

from mutaflow.engines.dotnet import toolchain
from mutaflow.engines.dotnet.bench import Framework, Suite, Unsupported
from mutaflow.system import processes
from mutaflow.system.files import built_once, digest, digest_of

NAME = "mutaflow.host.dll"
DRIVERS = {
    Framework.XUNIT2: ("Xunit.cs", ("xunit.abstractions.dll", "xunit.core.dll", "xunit.execution.dotnet.dll")),
    Framework.NUNIT: ("NUnit.cs", ("nunit.framework.dll",)),
}
"""Each framework's source file, and the assemblies that it is compiled against."""

_SOURCES = Path(__file__).with_name("csharp")
_VSTEST = ("Microsoft.VisualStudio.TestPlatform.Common.dll", "Microsoft.VisualStudio.TestPlatform.ObjectModel.dll")
_OLDEST_RUNTIME = 6


def compiled(suite: Suite, env: processes.Env, *, filtered: bool) -> Path:
    driver, names = DRIVERS[suite.framework]
    others = {source for source, _ in DRIVERS.values()} - {driver}
    sources = sorted(path for path in _SOURCES.glob("*.cs") if path.name not in others)
    libraries = [suite.assembly.with_name(name) for name in (*names, *(_VSTEST if filtered else ()))]
    if missing := [path.name for path in libraries if not path.exists()]:
        raise Unsupported(f"{missing[0]} is not beside {suite.assembly.name}")
    dotnet = toolchain.require()
    runtime = _runtime(suite, dotnet)

    def build(folder: Path) -> None:
        platform = [path for path in runtime.glob("*.dll") if _is_managed(path.name)]
        options = ["-nologo", "-nostdlib", "-optimize", "-unsafe", "-warn:0", f'-out:"{folder / NAME}"']
        options += ["-define:FILTER"] if filtered else []
        lines = [*options, *(f'-r:"{path}"' for path in (*platform, *libraries)), *(f'"{path}"' for path in sources)]
        (folder / "csc.rsp").write_text("\n".join(lines), encoding="utf-8")
        compiler = dotnet.root / "sdk" / dotnet.sdks[-1] / "Roslyn/bincore/csc.dll"
        done = processes.capture(["dotnet", "exec", compiler, "-noconfig", "@csc.rsp"], cwd=folder, env=env)
        if done.code:
            error = (done.output + done.errors).strip().partition("\n")[0]
            raise Unsupported(f"the warm host does not compile with this SDK and {suite.framework}: {error}")

    version = digest_of([runtime.name, *(digest(path.read_bytes()) for path in (*sources, *libraries))])
    return built_once(f"host-{version[:16]}", build) / NAME


def _runtime(suite: Suite, dotnet: toolchain.Dotnet) -> Path:
    """The oldest installed runtime that the tests could run on."""
    config = suite.assembly.with_suffix(".runtimeconfig.json")
    options = json.loads(config.read_bytes())["runtimeOptions"] if config.exists() else {}
    frameworks = options.get("frameworks", [options.get("framework", {})])
    wanted = max((toolchain.numbers(entry["version"])[0] for entry in frameworks if "version" in entry), default=0)
    if wanted < _OLDEST_RUNTIME:
        raise Unsupported(f"{suite.assembly.name} does not run on a shared .NET {_OLDEST_RUNTIME} or later")
    for version in dotnet.runtimes:
        if toolchain.numbers(version)[0] >= wanted:
            return dotnet.root / "shared/Microsoft.NETCore.App" / version
    raise Unsupported(f".NET {wanted}, which {suite.assembly.name} asks for, is not installed")


def _is_managed(name: str) -> bool:
    """On Windows, the runtime's native libraries are DLLs too."""
    return name.startswith(("System.", "Microsoft.Win32.", "netstandard.", "mscorlib.")) and ".Native." not in name
