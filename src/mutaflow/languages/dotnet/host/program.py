"""The C# host, compiled against the tests' runtime and test framework."""

import json
from pathlib import Path

from mutaflow.languages.dotnet import compiler, toolchain
from mutaflow.languages.dotnet.bench import Framework, Suite, Unsupported

NAME = "mutaflow.host.dll"
DRIVERS = {
    Framework.XUNIT2: ("Xunit.cs", ("xunit.abstractions.dll", "xunit.core.dll", "xunit.execution.dotnet.dll")),
    Framework.NUNIT: ("NUnit.cs", ("nunit.framework.dll",)),
}
"""Each framework's source file, and the assemblies that it is compiled against."""

_SOURCES = Path(__file__).with_name("csharp")
_VSTEST = ("Microsoft.VisualStudio.TestPlatform.Common.dll", "Microsoft.VisualStudio.TestPlatform.ObjectModel.dll")
_OLDEST_RUNTIME = 6


def compiled(suite: Suite, *, filtered: bool) -> Path:
    driver, names = DRIVERS[suite.framework]
    others = {source for source, _ in DRIVERS.values()} - {driver}
    sources = sorted(path for path in _SOURCES.glob("*.cs") if path.name not in others)
    libraries = [suite.assembly.with_name(name) for name in (*names, *(_VSTEST if filtered else ()))]
    if missing := [path.name for path in libraries if not path.exists()]:
        raise Unsupported(f"{missing[0]} is not beside {suite.assembly.name}")
    return compiler.compiled(NAME, sources, _runtime(suite), libraries, ["FILTER"] if filtered else [])


def _runtime(suite: Suite) -> str:
    """The oldest installed runtime that the tests could run on."""
    config = suite.assembly.with_suffix(".runtimeconfig.json")
    options = json.loads(config.read_bytes())["runtimeOptions"] if config.exists() else {}
    frameworks = options.get("frameworks", [options.get("framework", {})])
    wanted = max((toolchain.numbers(entry["version"])[0] for entry in frameworks if "version" in entry), default=0)
    if wanted < _OLDEST_RUNTIME:
        raise Unsupported(f"{suite.assembly.name} does not run on a shared .NET {_OLDEST_RUNTIME} or later")
    for version in toolchain.require().runtimes:
        if toolchain.numbers(version)[0] >= wanted:
            return version
    raise Unsupported(f".NET {wanted}, which {suite.assembly.name} asks for, is not installed")
