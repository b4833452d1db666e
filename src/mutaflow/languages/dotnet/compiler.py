"""Compiles our small C# programs with the SDK's own compiler, once each. Needs no network."""

import json
from collections.abc import Sequence
from pathlib import Path

from mutaflow.languages.dotnet import toolchain
from mutaflow.languages.dotnet.bench import Unsupported
from mutaflow.system import processes
from mutaflow.system.files import built_once, digest, digest_of


def compiled(
    name: str, sources: Sequence[Path], runtime: str, libraries: Sequence[Path] = (), symbols: Sequence[str] = ()
) -> Path:
    """The program of this file name, for that version of the runtime, with its runtimeconfig.json beside it."""
    dotnet = toolchain.require()
    config = json.dumps({"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": runtime}}})

    def build(folder: Path) -> None:
        platform = (dotnet.root / "shared/Microsoft.NETCore.App" / runtime).glob("*.dll")
        references = [*(path for path in platform if _is_managed(path.name)), *libraries]
        lines = ["-nologo", "-nostdlib", "-optimize", "-unsafe", "-warn:0", f'-out:"{folder / name}"']
        lines += [f"-define:{symbol}" for symbol in symbols]
        lines += [*(f'-r:"{path}"' for path in references), *(f'"{path}"' for path in sources)]
        (folder / "csc.rsp").write_text("\n".join(lines), encoding="utf-8")
        (folder / name).with_suffix(".runtimeconfig.json").write_text(config, encoding="utf-8")
        compiler = dotnet.root / "sdk" / dotnet.sdks[-1] / "Roslyn/bincore/csc.dll"
        argv: processes.Argv = [dotnet.program, "exec", compiler, "-noconfig", "@csc.rsp"]
        done = processes.capture(argv, cwd=folder, env={**dotnet.env, **toolchain.FOR_TOOLS})
        if done.code:
            error = (done.output + done.errors).strip().partition("\n")[0]
            raise Unsupported(f"{name} does not compile with this SDK and test framework: {error}")

    version = digest_of([config, symbols, *(digest(path.read_bytes()) for path in (*sources, *libraries))])
    return built_once(f"{Path(name).stem}-{version[:16]}", build) / name


def _is_managed(name: str) -> bool:
    """On Windows, the runtime's native libraries are DLLs too."""
    return name.startswith(("System.", "Microsoft.Win32.", "netstandard.", "mscorlib.")) and ".Native." not in name
