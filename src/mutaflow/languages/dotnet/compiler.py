"""Builds the C# helpers, once each, with the SDK's own compiler.

It needs neither MSBuild nor the network. A helper is a project of the solution in helpers/. Its
project file says what is compiled here too: the sources beside it, and those of the projects that
it references. They become one assembly.
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.dotnet.projects import read_as_written
from mutaflow.languages.dotnet.tools import BASE_RUNTIME, ENV_FOR_TOOLS, require_dotnet
from mutaflow.system import processes, store
from mutaflow.system.files import digest_of, digest_of_file, stat_key_at

HELPERS = Path(__file__).with_name("helpers")


class Unsupported(Exception):
    """A runner cannot give true verdicts, so a slower one must. `why` completes "because ..."."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


@dataclass(frozen=True)
class HelperProject:
    """What this build reads from a helper's project file."""

    file_name: str
    sources: tuple[Path, ...]
    is_a_program: bool
    is_invariant: bool
    """Whether it runs with no data about cultures."""


def read_project(name: str) -> HelperProject:
    folder = HELPERS / name
    properties, references = read_as_written(folder, f"{name}.csproj")
    sources = set(folder.glob("*.cs"))
    for reference in references:
        sources.update(read_project(Path(reference).stem).sources)
    return HelperProject(
        file_name=properties.get("AssemblyName", name) + ".dll",
        sources=tuple(sorted(sources)),
        is_a_program=properties.get("OutputType") == "Exe",
        is_invariant=properties.get("InvariantGlobalization") == "true",
    )


def compiled(
    name: str,
    runtime: str = "",
    libraries: Sequence[Path] = (),
    references: Sequence[Path] = (),
) -> Path:
    """The DLL of the helper of this name, with its libraries and runtimeconfig.json beside it.

    It is built for that version of the runtime, or for the newest. `libraries` stand for the
    project's packages, and so do `references`, which the process that loads the helper brings.
    This raises Unsupported if the helper does not compile.
    """
    dotnet, project = require_dotnet(), read_project(name)
    runtime = runtime or dotnet.runtimes[-1]
    config = _runtime_config(project, runtime)
    flags = ["-nologo", "-nostdlib", "-optimize", "-unsafe", "-warn:0"]
    flags += ["-target:exe" if project.is_a_program else "-target:library"]

    def build(folder: Path) -> None:
        output = folder / project.file_name
        platform = (dotnet.root / "shared" / BASE_RUNTIME / runtime).glob("*.dll")
        named = [*(path for path in platform if _is_managed(path.name)), *libraries, *references]
        lines = [*flags, f'-out:"{output}"']
        lines += [f'-r:"{path}"' for path in named]
        lines += [f'"{path}"' for path in project.sources]
        (folder / "csc.rsp").write_text("\n".join(lines), encoding="utf-8")
        output.with_suffix(".runtimeconfig.json").write_text(config, encoding="utf-8")
        for library in libraries:
            shutil.copyfile(library, folder / library.name)
        csc = dotnet.roslyn / "csc.dll"
        argv: processes.Argv = [dotnet.program, "exec", csc, "-noconfig", "@csc.rsp"]
        done = processes.capture(argv, cwd=folder, env={**dotnet.env, **ENV_FOR_TOOLS})
        if done.code:
            error = (done.output + done.errors).strip().partition("\n")[0]
            what = f"{output.name} does not compile with this SDK and test framework"
            raise Unsupported(f"{what}: {error}")

    # The SDK's version stands for its own libraries, which are too large to hash in every run.
    hashed = [path for path in (*project.sources, *libraries) if path.parent != dotnet.roslyn]
    hashes = [*map(digest_of_file, hashed), *map(stat_key_at, references)]
    key = digest_of([project.file_name, dotnet.sdks[-1], config, flags, *hashes])
    return store.tool(f"{name}-{key[:16]}").get(build) / project.file_name


def _runtime_config(project: HelperProject, runtime: str) -> str:
    options: dict[str, object] = {"framework": {"name": BASE_RUNTIME, "version": runtime}}
    if project.is_invariant:
        options["configProperties"] = {"System.Globalization.Invariant": True}
    return json.dumps({"runtimeOptions": options})


def _is_managed(name: str) -> bool:
    """Whether a DLL of the runtime is an assembly. On Windows, native libraries are DLLs too."""
    prefixes = ("System.", "Microsoft.Win32.", "netstandard.", "mscorlib.")
    return name.startswith(prefixes) and ".Native." not in name
