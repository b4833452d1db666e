"""Compiles the small C# programs in helpers/ with the SDK's own compiler, once each. It needs no network."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from mutaflow.languages.dotnet import toolchain
from mutaflow.system import processes
from mutaflow.system.files import built_once, digest, digest_of

HELPERS = Path(__file__).with_name("helpers")


class Unsupported(Exception):
    """A runner cannot give true verdicts here, so a slower one must. `why` completes "because ..."."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


def compiled(
    name: str, sources: Sequence[Path], runtime: str, libraries: Sequence[Path] = (), symbols: Sequence[str] = ()
) -> Path:
    """The program of this file name, for that version of the runtime, with its libraries and runtimeconfig.json."""
    return _compiled(name, sources, runtime, libraries, [f"-define:{symbol}" for symbol in symbols])


def compiled_library(name: str, sources: Sequence[Path], runtime: str, libraries: Sequence[Path] = ()) -> Path:
    return _compiled(name, sources, runtime, libraries, ["-target:library"])


def _compiled(name: str, sources: Sequence[Path], runtime: str, libraries: Sequence[Path], flags: list[str]) -> Path:
    dotnet = toolchain.require()
    config = json.dumps({"runtimeOptions": {"framework": {"name": toolchain.BASE_RUNTIME, "version": runtime}}})

    def build(folder: Path) -> None:
        platform = (dotnet.root / "shared" / toolchain.BASE_RUNTIME / runtime).glob("*.dll")
        references = [*(path for path in platform if _is_managed(path.name)), *libraries]
        lines = ["-nologo", "-nostdlib", "-optimize", "-unsafe", "-warn:0", f'-out:"{folder / name}"', *flags]
        lines += [*(f'-r:"{path}"' for path in references), *(f'"{path}"' for path in sources)]
        (folder / "csc.rsp").write_text("\n".join(lines), encoding="utf-8")
        (folder / name).with_suffix(".runtimeconfig.json").write_text(config, encoding="utf-8")
        for library in libraries:
            shutil.copyfile(library, folder / library.name)
        argv: processes.Argv = [dotnet.program, "exec", dotnet.roslyn / "csc.dll", "-noconfig", "@csc.rsp"]
        done = processes.capture(argv, cwd=folder, env={**dotnet.env, **toolchain.FOR_TOOLS})
        if done.code:
            error = (done.output + done.errors).strip().partition("\n")[0]
            raise Unsupported(f"{name} does not compile with this SDK and test framework: {error}")

    version = digest_of([config, flags, *(digest(path.read_bytes()) for path in (*sources, *libraries))])
    return built_once(f"{Path(name).stem}-{version[:16]}", build) / name


def _is_managed(name: str) -> bool:
    """On Windows, the runtime's native libraries are DLLs too."""
    return name.startswith(("System.", "Microsoft.Win32.", "netstandard.", "mscorlib.")) and ".Native." not in name
