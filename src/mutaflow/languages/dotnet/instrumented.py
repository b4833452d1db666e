"""The instrumented build: a job's mutants, and the DLL that holds them all.

It takes three steps. Stryker makes and compiles the mutants. Roslyn finds the valid ones that Stryker dropped. And
helpers/Rewriter puts our probe in the place of Stryker's switch. The result serves again while only tests change.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mutaflow.languages.dotnet import (
    compiler,
    recovery,
    workspaces,
)
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.config import (
    SELECTS_NOTHING,
    StrykerOptions,
    config_for_stryker,
    mutate_scope,
    options_of,
)
from mutaflow.languages.dotnet.mutants import (
    ReportedMutant,
    enforce,
    leaves_files_out,
    make_mutants,
    mutants_of_job,
    parse_report,
)
from mutaflow.languages.dotnet.projects import restore_key
from mutaflow.languages.dotnet.recovery import Recompiler, Recovered
from mutaflow.languages.dotnet.runners import probe
from mutaflow.languages.dotnet.tools import choose_stryker, require_dotnet, stryker_file
from mutaflow.languages.protocol import InjectedJob, Job
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.mutants import Status
from mutaflow.system import own_code, processes
from mutaflow.system.files import digest, digest_of, read_record, remove, write_atomically
from mutaflow.system.run import Run

_CECIL = "Mono.Cecil.dll"
_SURE_TO_DROP = 20_000
"""Among the mutants of so many bytes of source, some nearly always fail to compile."""


@dataclass(frozen=True)
class Rewriting:
    """What helpers/Rewriter found."""

    watched: list[int] = field(default_factory=list)
    """The recovered mutants whose members now record their coverage."""
    generators: list[str] = field(default_factory=list)
    """The source generators that wrote other code for the instrumented source than for the real one."""
    failure: str = ""
    """Why there is no DLL for our runners. It completes "because ..."."""


@dataclass(frozen=True)
class _Notes:
    key: str
    recovered: dict[str, Recovered]
    rewriting: Rewriting


@dataclass(frozen=True)
class InstrumentedBuild:
    entries: Sequence[ReportedMutant]
    """The job's mutants, as Stryker reported them."""
    recovered: Mapping[str, Recovered]
    rewriting: Rewriting
    folder: Path

    @property
    def library(self) -> Path:
        """The DLL that asks our probe. runners/probe.py points a copy of it at a worker."""
        return self.folder / "probed.dll"

    @property
    def strykers_library(self) -> Path:
        return self.folder / "stryker.dll"


def of(run: Run, job: Job, build: Build, roslyn: Recompiler) -> InstrumentedBuild:
    own = options_of(run.tree, job.target)
    is_injected = isinstance(job, InjectedJob)
    scope = mutate_scope(job.target, {} if is_injected else own)
    config = config_for_stryker(own, choose_stryker(run.tree, job.target).version, injected=is_injected)
    config["mutate"] = [SELECTS_NOTHING]
    folder, key = _folder(build), _key(run, job, build, config)

    def entries() -> list[ReportedMutant]:
        listed = parse_report((folder / "report.json").read_bytes(), build.space.relative)
        enforce(leaves_files_out(listed, job.files))
        return mutants_of_job(listed, job, scope)

    notes = read_record(folder / "notes.json", _Notes)
    if notes and notes.key == key and (notes.rewriting.failure or (folder / "probed.dll").exists()):
        with suppress(OSError, ValueError):
            return InstrumentedBuild(entries(), notes.recovered, notes.rewriting, folder)
    remove(folder)
    if _expects_dropped_mutants(run, job):
        roslyn.start()
    output = make_mutants(run, job.target, build, config)
    write_atomically(folder / "report.json", output.report.read_bytes())
    made = entries()
    dropped = [entry for entry in made if entry.status == Status.COMPILE_ERROR and not is_injected]
    selected = [entry for entry in dropped if scope.selects(entry.mutant.file, entry.span)]
    recovered = recovery.recover(run, job.target, roslyn, selected, own) if selected else {}
    try:
        rewriting = _rewrite(run, job.target, build, output.library, recovered) if made else Rewriting()
    except Unsupported as unsupported:
        rewriting = Rewriting(failure=unsupported.why)
    write_atomically(folder / "notes.json", json.dumps(asdict(_Notes(key, recovered, rewriting))))
    return InstrumentedBuild(made, recovered, rewriting, folder)


def _expects_dropped_mutants(run: Run, job: Job) -> bool:
    """Stryker keeps one core busy, so another may load the project for their recovery meanwhile."""
    if isinstance(job, InjectedJob):
        return False
    return run.workers > 1 and sum(map(run.tree.size, job.files)) > _SURE_TO_DROP


def forget(build: Build) -> None:
    """An instrumented build that led to a refusal must not serve again."""
    remove(_folder(build) / "notes.json")


def throwing_stub(build: Build, instrumented: InstrumentedBuild) -> bytes:
    """The user's own DLL, in which every method of a type that holds a mutant throws.

    A test that passes on it only inspects the library, as a test of its public API does, and can kill nothing.
    Coverage cannot show that: on the instrumented DLL such a test ends at its failure, and might have gone on.
    """
    dotnet, stub = require_dotnet(), instrumented.folder / "stub.dll"
    program = compiler.compiled("ThrowingStub")
    argv: processes.Argv = [dotnet.program, program, build.original, instrumented.strykers_library, stub]
    done = processes.capture(argv, cwd=stub.parent, env=dotnet.env)
    if done.code:
        remedy = "Check that the disk is not full, and run again."
        raise RunFailed(f"{build.original.name} could not be copied", remedy, done.errors.splitlines()[:5])
    return stub.read_bytes()


def _rewrite(run: Run, target: Target, build: Build, library: Path, recovered: Mapping[str, Recovered]) -> Rewriting:
    if not library.exists():
        raise Unsupported(f"Stryker.NET left no instrumented {library.name}")
    dotnet, folder = require_dotnet(), _folder(build)
    library = library.replace(folder / "stryker.dll")
    cecil = stryker_file(choose_stryker(run.tree, target), run, _CECIL)
    program = compiler.compiled("Rewriter", libraries=[cecil])
    # Mono.Cecil reads the enums of other assemblies, where they are the types of constants.
    references = (line.strip() for line in build.compiler_arguments.read_text("utf-8-sig").splitlines())
    paths = (Path(line.partition(":")[2].strip('"')) for line in references if line.startswith("/reference:"))
    request = {
        "instrumented": str(library),
        "original": str(build.original),
        "output": str(folder / "probed.dll"),
        "placeholder": probe.PLACEHOLDER,
        "folders": list(dict.fromkeys(str(path.parent) for path in (*paths, *build.assemblies))),
        "watched": [{"id": int(id_), "type": found.type, "method": found.method} for id_, found in recovered.items()],
    }
    env = workspaces.env_for_tools(build.space)
    done = processes.capture([dotnet.program, program], cwd=folder, env=env, feed=json.dumps(request).encode())
    if done.code:
        error = done.errors.strip().partition("\n")[0]
        raise Unsupported(f"no mutant can be switched on in Stryker's {build.original.name}: {error}")
    return Rewriting(**json.loads(done.output))


def _folder(build: Build) -> Path:
    return build.space.private / "instrumented"


def _key(run: Run, job: Job, build: Build, config: StrykerOptions) -> str:
    """All that the three steps read. The built DLL stands for resources, generated code and the version."""
    graph = build.graph
    projects = [project for project in (*graph.linked, *graph.tools) if project not in graph.tests]
    files = [path for project in projects for path in (*project.compiled, *project.read) if path in run.tree.files]
    return digest_of(
        [
            own_code.digest(),
            digest(build.original.read_bytes()),
            run.tree.digest(files),
            job.files,
            {path: text.value for path, text in job.texts.items()},
            [project.packages for project in projects],
            restore_key(run, job.target),
            choose_stryker(run.tree, job.target).version,
            config,
            options_of(run.tree, job.target).get("mutate"),
            str(build.space.root),
        ]
    )
