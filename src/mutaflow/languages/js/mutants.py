"""Runs stock StrykerJS, which makes the mutants, instruments the sources and checks types.

Stryker runs no test here. helpers/instrumenter.mjs calls its classes, and stays up between edits.
Its command line does the same where those fail, and it runs the user's checkers. Our plug-ins in
helpers/stryker-plugins.mjs end it as soon as it has listed its mutants, or has checked the chosen ones.
"""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mutaflow.languages.js import syntax, workspaces
from mutaflow.languages.js.build import command_env, installation_for
from mutaflow.languages.js.config import OUR_PLUGIN, config_of, stryker_options, user_plugins
from mutaflow.languages.js.frameworks import HELPERS, IN_SOURCE_TEST
from mutaflow.languages.js.layout import in_range, mutate_option, sources_of
from mutaflow.languages.js.links import in_workspace, plugin_entry
from mutaflow.languages.js.projects import project_folder, strings_in
from mutaflow.languages.js.resident_helper import HelperFailed, ResidentHelper
from mutaflow.languages.js.rewriting import Rewriter
from mutaflow.languages.js.script import settings_of
from mutaflow.languages.js.tools import major, node_env
from mutaflow.languages.protocol import Exclusions, ExtrasJob, InjectedJob, Job
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError, RunFailed, UsageError
from mutaflow.model.events import Phase, TypeCheckerChosen
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant, Status, Verdict
from mutaflow.model.text import Location, Position, Span
from mutaflow.syntax.disable_comments import muted
from mutaflow.system import processes, secrets
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace

_MutantRecord = Mapping[str, Any]
"""A mutant as Stryker describes it."""
_Instrumented = tuple[list[_MutantRecord], dict[str, bytes]]
"""The mutants, and each file that Stryker rewrote."""

_MAJORS_WITH_KNOWN_CLASSES = (9, 10)
_LOG_LINE = re.compile(r"\d\d:\d\d:\d\d \(\d+\) (?P<level>\w+) \w+ (?P<message>.*)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_COMPLAINTS = ("WARN", "ERROR", "FATAL")
_SAYS_NOTHING = "Unexpected error occurred while running Stryker Error: Something went wrong"
_MOST_LINES = 20
_AS_STRYKER_CHECKS = (
    "--allowUnreachableCode",
    *("--noUnusedLocals", "false"),
    *("--noUnusedParameters", "false"),
)
"""The flags that make `tsc` as lenient as Stryker's TypeScript checker is."""


# Making the mutants


@dataclass(frozen=True)
class InstrumentedSources:
    """A job's mutants, and the code in which any of them can be switched on."""

    mutants: tuple[DiscoveredMutant, ...]
    """The mutants, which have no coverage yet."""
    files: Mapping[str, bytes]
    """Each file that Stryker rewrote, to instrument it or to turn its type checks off."""


def instrument(run: Run, job: Job, *, by_command_line: bool = False) -> InstrumentedSources:
    files = _injected_files(job)
    # Runners that outlive an edit hold their workspaces, and the instrumenter needs the same one each time.
    with workspaces.reserved(run, "js-sources" if run.residents.outlive_edits else "js") as name:
        space = workspaces.for_tests(run, job.target, name, files)
        run.count("engine_invocations")
        by_classes = None if by_command_line else _instrument_by_classes(run, job, space)
        records, rewritten = by_classes or _instrument_by_command_line(run, job, space)
    paths = {file: space.relative(file) for file in {record["fileName"] for record in records}}
    mutants = [_discovered(record, paths[record["fileName"]]) for record in records]
    wanted = tuple(discovered for discovered in mutants if _is_wanted(job, discovered.mutant))
    return InstrumentedSources(wanted, files | rewritten)


def _instrument_by_classes(run: Run, job: Job, space: Workspace) -> _Instrumented | None:
    """It gives None where Stryker's classes fail. Its command line then works, or says what is wrong."""
    target = job.target
    installation = installation_for(run, target)
    if major(installation.stryker_version) not in _MAJORS_WITH_KNOWN_CLASSES:
        return None
    options_file, env = _invocation(run, job, space, check=None)
    stryker = in_workspace(run, installation, space, installation.stryker)
    folder = project_folder(space, target)
    helper = ResidentHelper("instrumenter.mjs", [stryker], folder, env, _loaded_once(run, target))
    try:
        answer = helper.ask(run, target, "instrument", {"options_file": str(options_file)})
    except HelperFailed as failure:
        answer = {"log": f"{failure}\n"}
    with secrets.masked_log(run.log(target.name)) as add_to_log:
        add_to_log(answer["log"])
    if "mutants" not in answer:
        return None
    files = {space.relative(path): text.encode(errors="replace") for path, text in answer["files"].items()}
    return answer["mutants"], files


def _loaded_once(run: Run, target: Target) -> object:
    """What Stryker may load as a module, such as a Babel config. A plug-in of the project's own may be any file."""
    if any(name.startswith((".", "/", "<")) for name in user_plugins(config_of(run, target))):
        return [target.ignore_calls, run.tree.digest()]
    return [target.ignore_calls, run.tree.digest(settings_of(run, target))]


def _instrument_by_command_line(run: Run, job: Job, space: Workspace) -> _Instrumented:
    before = workspaces.state_of(space)
    records = _run_stryker(run, job, space, check=None)
    changed = (space.top / path for path in before.changes() if not before.is_new(path))
    return records, {space.relative(file): file.read_bytes() for file in changed if file.is_file()}


def exclusions(run: Run, target: Target) -> Exclusions:
    """What the user's config keeps Stryker from mutating. Extras obey the same."""
    config = config_of(run, target)
    sources = sources_of(run.tree, target, config)
    texts = {path: syntax.read(run.tree.read(path)) for path, ranges in sources.items() if ranges}

    def selects(file: str, span: Span) -> bool:
        if file not in texts:
            return True
        return any(in_range(written, texts[file].location(span)) for written in sources[file])

    mutators = list(strings_in(config.table("mutator").get("excludedMutations")))
    return Exclusions(mutators, config.ignores_static, selects, (*target.ignore_calls, IN_SOURCE_TEST))


def _injected_files(job: Job) -> dict[str, bytes]:
    """The job's own texts. A disable directive would hit its mutants too, so each is muted."""
    return {path: muted(text.value).encode("utf-8", "replace") for path, text in job.texts.items()}


def _is_wanted(job: Job, mutant: Mutant) -> bool:
    """Whether the job asks for this mutant. One with injected mutants wants only their switches."""
    if not isinstance(job, InjectedJob):
        return True
    if mutant.mutator != "BooleanLiteral" or mutant.file not in job.texts:
        return False
    span = job.texts[mutant.file].span(mutant.location)
    return any(switch.holds(span) for switch in job.switches.get(mutant.file, ()))


def _discovered(record: _MutantRecord, file: str) -> DiscoveredMutant:
    def position(edge: str) -> Position:
        place = record["location"][edge]
        return Position(place["line"] + 1, place["column"] + 1)

    location = Location(position("start"), position("end"))
    mutant = Mutant(record["id"], file, location, record["mutatorName"], record["replacement"])
    settled = _verdict(record, Status(record["status"])) if record.get("status") else None
    return DiscoveredMutant(mutant, Coverage(), settled)


def _verdict(record: _MutantRecord, status: Status) -> Verdict:
    return Verdict(status, reason=record.get("statusReason") or "")


# Type checks


def compile_errors(run: Run, job: Job, mutants: Collection[Mutant]) -> dict[Mutant, Verdict]:
    """The verdicts of those mutants that the user's Stryker checkers reject.

    Where Stryker's checker cannot work with the project's TypeScript, its own `tsc` is asked.
    """
    target = job.target
    checkers = config_of(run, target).strings("checkers")
    if isinstance(job, InjectedJob) or not checkers or not mutants:
        return {}
    if target.name not in _targets_that_need_tsc(run):
        try:
            return _rejected_by_checkers(run, job, mutants)
        except RunFailed:
            if checkers != ["typescript"]:
                raise
    return _rejected_by_tsc(run, target, mutants)


def tsc_errors(
    run: Run,
    target: Target,
    workspace_name: str,
    mutant: Mutant | None,
    flags: Sequence[str] = _AS_STRYKER_CHECKS,
) -> str:
    """What `tsc` finds wrong with this mutant or with none. It is empty if all is well."""
    overlay = Rewriter(run, target).overlay(mutant, checks_types=True)
    space = workspaces.for_tests(run, target, workspace_name, overlay)
    tsconfig = config_of(run, target).in_workspace(space.top).tsconfig
    ended = processes.run(
        ["tsc", "--project", tsconfig, "--noEmit", "--pretty", "false", *flags],
        cwd=project_folder(space, target),
        log=run.log(f"{target.name}-tsc"),
        env=command_env(run, target, space),
        max_silence=target.max_silence,
    )
    if not ended.code:
        return ""
    return workspaces.with_user_paths(ended.output, space).strip() or "tsc failed"


@until_refresh
def _targets_that_need_tsc(run: Run) -> set[str]:
    return set()


def _rejected_by_checkers(run: Run, job: Job, mutants: Collection[Mutant]) -> dict[Mutant, Verdict]:
    with workspaces.reserved(run) as name:
        space = workspaces.for_tests(run, job.target, name, {})
        run.count("engine_invocations")
        described = {mutant: _description(mutant, space) for mutant in mutants}
        check = list(described.values())
        records = _run_stryker(run, job, space, check)
    verdicts = {check[record["index"]]: _verdict(record, Status.COMPILE_ERROR) for record in records}
    return {mutant: verdicts[words] for mutant, words in described.items() if words in verdicts}


def _description(mutant: Mutant, space: Workspace) -> tuple[object, ...]:
    """How our plug-ins know a mutant. Stryker's command line gives it another id than the helper does."""
    start, end = mutant.location.start, mutant.location.end
    place = [number - 1 for number in (start.line, start.column, end.line, end.column)]
    return os.path.normpath(space.root / mutant.file), *place, mutant.mutator, mutant.replacement


def _rejected_by_tsc(
    run: Run,
    target: Target,
    mutants: Collection[Mutant],
) -> dict[Mutant, Verdict]:
    rejected = {}
    with workspaces.reserved(run) as name:
        if target.name not in _targets_that_need_tsc(run):
            _switch_to_tsc(run, target, name)
        with run.progress(Phase.CHECKING_TYPES, target.name, len(mutants)) as advance:
            for mutant in mutants:
                if errors := tsc_errors(run, target, name, mutant):
                    rejected[mutant] = Verdict(Status.COMPILE_ERROR, reason=errors)
                advance("rejected" if errors else "passed")
    return rejected


def _switch_to_tsc(run: Run, target: Target, workspace_name: str) -> None:
    """Has `tsc` check this target from now on, provided that it passes the user's own code."""
    if errors := tsc_errors(run, target, workspace_name, None):
        remedy = "Correct that, or remove `checkers` from the Stryker config."
        raise RunFailed("the code has type errors before any mutation", remedy, errors.splitlines())
    _targets_that_need_tsc(run).add(target.name)
    why = "Stryker's checker fails with this TypeScript"
    run.emit(TypeCheckerChosen(target.name, "tsc", why))


# Starting Stryker


def _invocation(run: Run, job: Job, space: Workspace, check: Sequence[object] | None) -> tuple[Path, processes.Env]:
    """Writes Stryker's options and our plug-ins' request. It gives the first file, and the variables."""
    folder = space.temp / "stryker"
    folder.mkdir(exist_ok=True)
    options = _options(run, job, space, checks_types=check is not None)
    options["tempDirName"] = str(folder / "backup")
    request = {"check": check, "ignoreCalls": job.target.ignore_calls, "injected": isinstance(job, InjectedJob)}
    (folder / "stryker.json").write_text(json.dumps(options, default=str))
    (folder / "request.json").write_text(json.dumps(request))
    return folder / "stryker.json", {**node_env(), **space.env, "MUTAFLOW_INVOCATION": str(folder)}


def _run_stryker(
    run: Run,
    job: Job,
    space: Workspace,
    check: Sequence[object] | None,
) -> list[_MutantRecord]:
    """Runs Stryker's command line in place, and gives all its mutants.

    With the descriptions in `check`, it gives the indexes of those that the user's checkers reject.
    """
    target = job.target
    options_file, env = _invocation(run, job, space, check)
    installation = installation_for(run, target)
    stryker = in_workspace(run, installation, space, installation.stryker)
    log = run.log(target.name)
    ended = processes.run(
        ["node", stryker / "bin" / "stryker.js", "run", options_file],
        cwd=project_folder(space, target),
        log=log,
        env=env,
        max_silence=target.max_silence,
    )
    try:
        return list(json.loads(options_file.with_name("mutants.json").read_bytes()))
    except (FileNotFoundError, ValueError):
        output = workspaces.with_user_paths(ended.output, space)
        raise _stryker_error(ended.code, output, str(log)) from None


def _options(run: Run, job: Job, space: Workspace, *, checks_types: bool) -> dict[str, Any]:
    tree, target = run.tree, job.target
    config = config_of(run, target).in_workspace(space.top)
    is_injected = isinstance(job, InjectedJob)
    options = stryker_options(config, injected=is_injected, extras=isinstance(job, ExtrasJob))

    ranges = {} if is_injected else sources_of(tree, target, config)
    chosen = {path: ranges.get(path, ()) for path in job.files}
    others = tree.files.keys() - chosen.keys()
    options["mutate"] = mutate_option(space.root.as_posix(), chosen, others)
    options["concurrency"] = run.workers
    options["plugins"] = user_plugins(config)
    options["appendPlugins"] = [str(HELPERS / "stryker-plugins.mjs")]
    if checks_types:
        options["checkers"] = [OUR_PLUGIN, *config.strings("checkers")]
        for checker in config.strings("checkers"):
            package = f"@stryker-mutator/{checker}-checker"
            if entry := plugin_entry(run, installation_for(run, target), space, package):
                options["plugins"].append(str(entry))
    options["ignorers"] = [*strings_in(options.get("ignorers")), OUR_PLUGIN]
    options["plugins"].append(str(HELPERS / "ignore-calls.mjs"))
    return options


def _stryker_error(code: int, output: str, log: str) -> MutaflowError:
    """The error for a Stryker that ended before it had written its mutants."""
    lines = _complaints(output)
    if "ERROR OptionsValidator" in output:
        remedy = "Correct its config, or the target's `stryker:`."
        return UsageError("StrykerJS rejects its options", remedy, lines)
    ending = f"was killed by signal {-code}" if code < 0 else f"ended early, with exit code {code}"
    return RunFailed(f"StrykerJS {ending}", f"Read {log}.", lines)


def _complaints(output: str) -> list[str]:
    """Stryker's warnings and errors without stack frames, or the output's end if it has none."""
    plain = _COLOUR.sub("", output).expandtabs(2)
    lines = [line.rstrip() for line in plain.splitlines()]
    lines = [line for line in lines if line and not line.lstrip().startswith("at ")]
    complaints = []
    is_in_a_complaint = False
    for line in lines:
        if entry := _LOG_LINE.match(line):
            line = entry["message"]
            is_in_a_complaint = entry["level"] in _COMPLAINTS and not line.startswith(_SAYS_NOTHING)
        if is_in_a_complaint:
            complaints.append(line)
    return complaints[:_MOST_LINES] or lines[-_MOST_LINES:]
