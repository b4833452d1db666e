"""A run of Stryker that only makes mutants. It insists on running some test project first, so it gets ours.

That spares two starts of VSTest and the discovery of every test. The warm host runs the real ones.
"""

import shutil
from pathlib import Path

from mutaflow.languages.dotnet import compiler, guards, invocation, tool, toolchain
from mutaflow.languages.dotnet.bench import Unsupported
from mutaflow.languages.dotnet.building import Build
from mutaflow.languages.dotnet.invocation import Invoked
from mutaflow.languages.dotnet.options import Options
from mutaflow.model.config import Target
from mutaflow.system.files import remove, write_atomically
from mutaflow.system.run import Run

_PROJECT = Path(__file__).with_name("StandIn.csproj")
_ONLY_LISTS = {"test-runner": "mtp", "coverage-analysis": "off", "concurrency": 1}


def invoke(run: Run, target: Target, build: Build, config: Options) -> Invoked:
    """Leaves the instrumented DLL beside the real tests."""
    if toolchain.is_before(version := tool.choose(run.tree, target).version, 4, 16):
        raise Unsupported(f"Stryker.NET {version} is older than 4.16")
    project = _laid_out(build.space.private / "stand-in")
    config = {key: value for key, value in config.items() if key != "test-case-filter"} | _ONLY_LISTS
    # Most of this run is the JIT's work on Roslyn. With the last run's list of methods, another core does it ahead.
    env = {**toolchain.FOR_TOOLS, "DOTNET_MultiCoreJitProfile": str(build.space.private / "jit")}
    try:
        invoked = invocation.against([project], run, target, build, config, env)
    except guards.NoTestsRan:
        raise Unsupported(f"Stryker.NET {version} does not accept a stand-in for the tests") from None
    instrumented = project.parent / "bin" / build.original.name
    if not instrumented.exists():
        raise Unsupported(f"Stryker.NET {version} left no instrumented {instrumented.name}")
    build.put_beside_tests(instrumented.read_bytes())
    return invoked


def _laid_out(folder: Path) -> Path:
    program = compiler.compiled("StandIn.dll", [_PROJECT.with_suffix(".cs")], toolchain.require().runtimes[-1])
    remove(folder)
    for file in (program, program.with_suffix(".runtimeconfig.json")):
        write_atomically(folder / "bin" / file.name, file.read_bytes())
    return Path(shutil.copy(_PROJECT, folder))
