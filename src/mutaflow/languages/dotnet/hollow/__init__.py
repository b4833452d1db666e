"""The hollow DLL: the user's own, in which every method of a type that holds a mutant throws.

A test that passes on it only inspects the library, as a test of its public API does, and can kill nothing. Coverage
cannot show that: on the instrumented DLL such a test ends at its failure, and might have gone on to run the code.
"""

from pathlib import Path

from mutaflow.languages.dotnet import compiler, toolchain
from mutaflow.languages.dotnet.bench import Unsupported
from mutaflow.model.errors import RunFailed
from mutaflow.system import processes


def write(original: Path, instrumented: Path, to: Path) -> Path:
    dotnet = toolchain.require()
    try:
        program = compiler.compiled("Hollow.dll", [Path(__file__).with_name("Hollow.cs")], dotnet.runtimes[-1])
    except Unsupported as error:
        raise RunFailed(str(error), "Install the .NET SDK 10 again.") from None
    done = processes.capture([dotnet.program, program, original, instrumented, to], cwd=to.parent, env=dotnet.env)
    if done.code:
        remedy = "Check that the disk is not full, and run again."
        raise RunFailed(f"{original.name} could not be copied", remedy, done.errors.splitlines()[:5])
    return to
