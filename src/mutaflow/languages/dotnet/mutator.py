"""Stock Stryker.NET as a library, whose caller is helpers/Mutator.

Stryker's own classes list the files, make the mutants, roll back those that do not compile and
apply the filters. They run inside the Roslyn server, on the arguments of the build that has just
been made. So there is no second build and no test project, and after an edit inside a function
only that file is mutated again.

The classes are public, but no promised interface. Wherever they do not serve, for a version or for
a project, the command line in mutants.py does the same work.
"""

import json
import os
from pathlib import Path

from mutaflow.languages.dotnet import compiler, roslyn, servers
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.config import StrykerOptions
from mutaflow.languages.dotnet.mutants import StrykerFiles, make_mutants, require_supported
from mutaflow.languages.dotnet.tools import choose_stryker, stryker_folder
from mutaflow.model.config import Target
from mutaflow.system.files import remove, write_atomically
from mutaflow.system.run import Run

_LIBRARIES = (
    *("Stryker.*.dll", "Buildalyzer.dll", "*Abstractions*.dll"),
    *("Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"),
)
"""The files of Stryker.NET that helpers/Mutator is compiled against."""


def mutate(run: Run, target: Target, build: Build, config: StrykerOptions) -> StrykerFiles:
    """Stryker's report and its instrumented DLL, from its classes or else from its command line."""
    require_supported(choose_stryker(run.tree, target))
    try:
        return with_its_classes(run, target, build, config)
    except Unsupported as unsupported:
        with run.log(f"{target.name}-compiler").open("a", encoding="utf-8") as log:
            log.write(f"Stryker's command line makes the mutants, because {unsupported.why}\n")
    return make_mutants(run, target, build, config)


def with_its_classes(run: Run, target: Target, build: Build, config: StrykerOptions) -> StrykerFiles:
    """It raises Unsupported if they cannot do the work."""
    stryker = stryker_folder(choose_stryker(run.tree, target), run)
    if not stryker:
        raise Unsupported("this Stryker.NET was not installed as a .NET tool")
    folder = build.space.private / "stryker"
    remove(folder)
    write_atomically(folder / "config.json", json.dumps({"stryker-config": config}))
    project = Path(os.path.normpath(build.space.root / build.graph.source.path))
    report, library = folder / "report.json", folder / build.original.name
    paths = {
        "stryker": stryker,
        "mutator": _program(stryker),
        "project": project,
        "folder": project.parent,
        "arguments": build.compiler_arguments,
        "properties": f"{build.compiler_arguments}.properties",
        "config": folder / "config.json",
        "report": report,
        "library": library,
    }
    try:
        with roslyn.lent(run, build.space) as server:
            answer = server.call("mutate", {name: str(path) for name, path in paths.items()})
            said = server.said()
    except servers.Failed as failed:
        raise Unsupported("\n".join(["its classes ended the compiler", *failed.said])) from None
    if "failure" in answer:
        raise Unsupported("\n".join([f"its classes failed: {answer['failure']}", *said]))
    run.count("engine_invocations")
    return StrykerFiles(report, library, answer["declarations"])


def _program(stryker: Path) -> Path:
    references = sorted({file for pattern in _LIBRARIES for file in stryker.glob(pattern)})
    return compiler.compiled("Mutator", references=references)
