"""The instrumented build: a job's mutants, and the DLL that holds them all.

It takes three steps. Stryker makes and compiles the mutants. Roslyn finds the valid ones that
Stryker dropped. And helpers/Rewriter puts our probe in the place of Stryker's switch.
The result serves again while only tests change.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mutaflow.languages.dotnet import compiler, mutator, recovery
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.config import (
    MutateScope,
    StrykerOptions,
    config_for_stryker,
    mutate_scope,
    options_of,
)
from mutaflow.languages.dotnet.mutants import (
    ReportedMutant,
    mutants_of_job,
    parse_report,
    require_listed,
)
from mutaflow.languages.dotnet.projects import restore_key
from mutaflow.languages.dotnet.recovery import Recompiler, Recovered
from mutaflow.languages.dotnet.rewriter import NotRewritten, Rewriter
from mutaflow.languages.dotnet.tools import choose_stryker, require_dotnet
from mutaflow.languages.protocol import InjectedJob, Job
from mutaflow.model.errors import RunFailed
from mutaflow.model.mutants import Status
from mutaflow.system import processes, store
from mutaflow.system.files import digest, digest_of, remove, write_atomically
from mutaflow.system.run import Run


@dataclass(frozen=True)
class Rewriting:
    """What helpers/Rewriter found."""

    watched: list[int] = field(default_factory=list)
    """The recovered mutants whose members now record their coverage."""
    generators: list[str] = field(default_factory=list)
    """The source generators whose output the instrumentation has changed."""
    failure: str = ""
    """Why there is no DLL for our runners. It completes "because ..."."""


@dataclass(frozen=True)
class _SavedBuild:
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


def of(run: Run, job: Job, build: Build, roslyn: Recompiler, rewriter: Rewriter) -> InstrumentedBuild:
    """The instrumented build of a job. It is the last one, if that had the same inputs."""
    options, is_injected = options_of(run.tree, job.target), isinstance(job, InjectedJob)
    scope = mutate_scope(job.target, {} if is_injected else options)
    version = choose_stryker(run.tree, job.target).version
    config = config_for_stryker(options, version, injected=is_injected)
    folder, key = _folder(build), cache_key(run, job, build, config)

    def read_entries() -> list[ReportedMutant]:
        report = parse_report((folder / "report.json").read_bytes(), build.space.relative)
        require_listed(report, job.files)
        return mutants_of_job(report, job, scope)

    saved = _notes(build).load(key)
    if saved and (saved.rewriting.failure or (folder / "probed.dll").exists()):
        with suppress(OSError, ValueError):
            return InstrumentedBuild(read_entries(), saved.recovered, saved.rewriting, folder)

    remove(folder)
    output = mutator.mutate(run, job.target, build, config)
    write_atomically(folder / "report.json", output.report.read_bytes())
    entries = read_entries()

    dropped = [] if is_injected else _dropped_among(entries, scope)
    recovered = recovery.recover(run, job.target, build, roslyn, dropped, output.declarations) if dropped else {}

    rewriting = Rewriting()
    if entries:
        try:
            rewriting = _rewrite(rewriter, build, output.library, recovered)
        except Unsupported as unsupported:
            rewriting = Rewriting(failure=unsupported.why)
    _notes(build).save(_SavedBuild(recovered, rewriting), key)
    return InstrumentedBuild(entries, recovered, rewriting, folder)


def _dropped_among(entries: Sequence[ReportedMutant], scope: MutateScope) -> list[ReportedMutant]:
    """The mutants that Stryker could not compile, and that the user's patterns select."""
    failed = (entry for entry in entries if entry.status == Status.COMPILE_ERROR)
    return [entry for entry in failed if scope.selects(entry.mutant.file, entry.span)]


def forget(build: Build) -> None:
    """Keeps an instrumented build from serving again, once its results could not be trusted."""
    _notes(build).remove()


def throwing_stub(build: Build, instrumented: InstrumentedBuild) -> bytes:
    """The user's own DLL, in which every method of a type that holds a mutant throws.

    A test that passes on it is reflection-only, as a test of a public API is, and can kill nothing.
    Coverage cannot show that. On the instrumented DLL such a test ends at its failure, and might
    have gone on.
    """
    dotnet, stub = require_dotnet(), instrumented.folder / "stub.dll"
    program = compiler.compiled("ThrowingStub")
    argv = [dotnet.program, program, build.original, instrumented.strykers_library, stub]
    done = processes.capture(argv, cwd=stub.parent, env=dotnet.env)
    if done.code:
        remedy = "Check that the disk is not full, and run again."
        evidence = done.errors.splitlines()[:5]
        raise RunFailed(f"{build.original.name} could not be copied", remedy, evidence)
    return stub.read_bytes()


def _rewrite(
    rewriter: Rewriter,
    build: Build,
    library: Path,
    recovered: Mapping[str, Recovered],
) -> Rewriting:
    if not library.exists():
        raise Unsupported(f"Stryker.NET left no instrumented {library.name}")
    folder = _folder(build)
    library = library.replace(folder / "stryker.dll")
    request = {
        "instrumented": str(library),
        "original": str(build.original),
        "output": str(folder / "probed.dll"),
        "watched": [
            {"id": int(mutant_id), "type": mutant.type, "method": mutant.method}
            for mutant_id, mutant in recovered.items()
        ],
    }
    try:
        return Rewriting(**rewriter.call("switch", request))
    except NotRewritten as error:
        name = build.original.name
        raise Unsupported(f"no mutant can be switched on in Stryker's {name}: {error}") from None


def _notes(build: Build) -> store.CachedRecord[_SavedBuild]:
    """The record that is written last, and so says that the folder is whole."""
    return store.CachedRecord(_folder(build) / "notes.json", _SavedBuild)


def _folder(build: Build) -> Path:
    return build.space.private / "instrumented"


def cache_key(run: Run, job: Job, build: Build, config: StrykerOptions) -> str:
    """A key of all that the three steps read.

    The built DLL stands for resources, generated code and the version. It cannot stand for the
    source, in which a comment may move a mutant or disable it.
    """
    projects = [project for project in build.graph.built if project not in build.graph.tests]
    inputs = (path for project in projects for path in (*project.compiled, *project.read))
    files = [path for path in inputs if path in run.tree.files]
    return digest_of(
        [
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
