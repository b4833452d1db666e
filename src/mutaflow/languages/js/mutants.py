"""Stock StrykerJS makes the mutants, instruments the sources and asks the user's checkers. It runs no test."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mutaflow.languages.js import workspaces
from mutaflow.languages.js.build import installed_for
from mutaflow.languages.js.config import OURS, config_of, for_stryker, other_plugins
from mutaflow.languages.js.frameworks import HELPERS
from mutaflow.languages.js.layout import mutate_option, sources_of
from mutaflow.languages.js.links import in_workspace, plugin_entry
from mutaflow.languages.js.rewriting import Rewriter
from mutaflow.languages.js.script import env_for
from mutaflow.languages.js.tools import node_env
from mutaflow.languages.protocol import ExtrasJob, InjectedJob, Job
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError, RunFailed, UsageError
from mutaflow.model.events import Phase, TypeCheckerChosen
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant, Status, Verdict
from mutaflow.model.text import Location, Position
from mutaflow.syntax.disable_comments import muted
from mutaflow.system import processes
from mutaflow.system.folder_state import FolderState
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.workspace import Workspace

_LOG_LINE = re.compile(r"\d\d:\d\d:\d\d \(\d+\) (\w+) \w+ (.*)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_COMPLAINTS = ("WARN", "ERROR", "FATAL")
_SAYS_NOTHING = "Unexpected error occurred while running Stryker Error: Something went wrong"
_MOST_LINES = 20


@dataclass(frozen=True)
class InstrumentedSources:
    mutants: tuple[DiscoveredMutant, ...]
    """They have no coverage yet."""
    files: Mapping[str, bytes]
    """Each file that Stryker rewrote, to instrument it or to turn its type checks off."""


def instrument(run: Run, job: Job) -> InstrumentedSources:
    with workspaces.reserved(run, job.target) as name:
        space = workspaces.for_tests(run, job.target, name, _carriers(job))
        before = FolderState(space.top, workspaces.is_installed)
        raws = _invoke(run, job, space, None)
        rewritten = (space.top / path for path in before.changes() if not before.is_new(path))
        files = _carriers(job) | {space.relative(path): path.read_bytes() for path in rewritten if path.is_file()}
    listed = (_listed(raw, space.relative(raw["fileName"])) for raw in raws)
    return InstrumentedSources(tuple(each for each in listed if _is_wanted(job, each.mutant)), files)


def rejected_by_checkers(run: Run, job: Job, mutants: Collection[Mutant]) -> dict[Mutant, Verdict]:
    by_id = {mutant.id: mutant for mutant in mutants}
    with workspaces.reserved(run, job.target) as name:
        raws = _invoke(run, job, workspaces.for_tests(run, job.target, name, {}), list(by_id))
    return {by_id[raw["id"]]: Verdict(Status.COMPILE_ERROR, reason=raw.get("statusReason") or "") for raw in raws}


def _invoke(run: Run, job: Job, space: Workspace, check: Sequence[str] | None) -> list[Mapping[str, Any]]:
    """Runs Stryker in place, with helpers/stryker-plugins.mjs. With `check`, it asks the checkers about those ids."""
    target, folder = job.target, space.temp / "stryker"
    folder.mkdir()
    options = _options(run, job, space, checks=check is not None) | {"tempDirName": str(folder / "backup")}
    (folder / "stryker.json").write_text(json.dumps(options, default=str))
    (folder / "order.json").write_text(json.dumps({"check": check, "ignoreCalls": target.ignore_calls}))
    installed = installed_for(run, target)
    run.count("engine_invocations")
    ended = processes.run(
        [
            "node",
            in_workspace(run, installed, space, installed.core) / "bin" / "stryker.js",
            "run",
            folder / "stryker.json",
        ],
        cwd=workspaces.project_folder(space, target),
        log=run.log(target.name),
        env={**node_env(), **space.env, "MUTAFLOW_INVOCATION": str(folder)},
        max_silence=target.max_silence,
    )
    try:
        return list(json.loads((folder / "answer.json").read_bytes()))
    except (FileNotFoundError, ValueError):
        output = workspaces.as_the_user_sees(ended.output, space)
        raise failure(ended.code, output, str(run.log(target.name))) from None


def _options(run: Run, job: Job, space: Workspace, *, checks: bool) -> dict[str, Any]:
    tree, target = run.tree, job.target
    config = config_of(run, target).placed(space.top)
    is_injected = isinstance(job, InjectedJob)
    options = for_stryker(config, carriers=is_injected, extras=isinstance(job, ExtrasJob))
    sources = sources_of(tree, target, config)
    chosen = {path: () if is_injected else sources.get(path, ()) for path in job.files}
    options["mutate"] = mutate_option(space.root.as_posix(), chosen, tree.files.keys() - chosen.keys())
    options["concurrency"] = run.workers
    options["plugins"] = other_plugins(config)
    options["appendPlugins"] = [str(HELPERS / "stryker-plugins.mjs")]
    if checks:
        options["checkers"] = [OURS, *config.words("checkers")]
        names = (f"@stryker-mutator/{checker}-checker" for checker in config.words("checkers"))
        entries = (plugin_entry(run, installed_for(run, target), space, name) for name in names)
        options["plugins"] += [str(entry) for entry in entries if entry]
    if target.ignore_calls and not is_injected:
        options["ignorers"] = [*config.words("ignorers"), OURS]
        options["plugins"].append(str(HELPERS / "ignore-calls.mjs"))
    return options


def _carriers(job: Job) -> dict[str, bytes]:
    """A comment that disables mutants would disable the carriers too. Its length must stay."""
    texts = {path: muted(text.value) for path, text in job.texts.items()}
    return {path: text.encode("utf-8", "replace") for path, text in texts.items()}


def _is_wanted(job: Job, mutant: Mutant) -> bool:
    if not isinstance(job, InjectedJob):
        return True
    if mutant.mutator != "BooleanLiteral" or mutant.file not in job.texts:
        return False
    span = job.texts[mutant.file].span(mutant.location)
    return any(switch.holds(span) for switch in job.switches.get(mutant.file, ()))


def _listed(raw: Mapping[str, Any], file: str) -> DiscoveredMutant:
    start, end = (Position(at["line"] + 1, at["column"] + 1) for at in map(raw["location"].get, ("start", "end")))
    mutant = Mutant(raw["id"], file, Location(start, end), raw["mutatorName"], raw["replacement"])
    settled = Verdict(Status(raw["status"]), reason=raw.get("statusReason") or "") if raw.get("status") else None
    return DiscoveredMutant(mutant, Coverage(), settled)


def failure(code: int, output: str, log: str) -> MutaflowError:
    """Why Stryker ended without an answer."""
    lines = relevant_lines(output)
    if "ERROR OptionsValidator" in output:
        return UsageError("StrykerJS rejects its options", "Correct its config, or the target's `stryker:`.", lines)
    ending = f"was killed by signal {-code}" if code < 0 else f"ended early, with exit code {code}"
    return RunFailed(f"StrykerJS {ending}", f"Read {log}.", lines)


def relevant_lines(output: str) -> list[str]:
    """Stryker's complaints without their stack frames, or the end of the output if it has none."""
    lines = [line.rstrip() for line in _COLOUR.sub("", output).expandtabs(2).splitlines()]
    lines = [line for line in lines if line and not line.lstrip().startswith("at ")]
    kept, keeping = [], False
    for line in lines:
        if entry := _LOG_LINE.match(line):
            keeping, line = entry[1] in _COMPLAINTS and not entry[2].startswith(_SAYS_NOTHING), entry[2]
        if keeping:
            kept.append(line)
    return kept[:_MOST_LINES] or lines[-_MOST_LINES:]


# The user's Stryker checkers, which call a mutant a CompileError before any test runs.


_AS_STRYKER_CHECKS = ("--allowUnreachableCode", "--noUnusedLocals", "false", "--noUnusedParameters", "false")


def rejected(run: Run, job: Job, chosen: Collection[Mutant]) -> dict[Mutant, Verdict]:
    """Where Stryker's checker cannot work with the project's TypeScript, that TypeScript's own `tsc` is asked."""
    target = job.target
    checkers = config_of(run, target).words("checkers")
    if isinstance(job, InjectedJob) or not checkers or not chosen:
        return {}
    needs_tsc = _targets_that_need_tsc(run)
    if target.name not in needs_tsc:
        try:
            return rejected_by_checkers(run, job, chosen)
        except RunFailed:
            if checkers != ["typescript"]:
                raise
    return _rejected_by_tsc(run, target, chosen, needs_tsc)


@until_refresh
def _targets_that_need_tsc(run: Run) -> set[str]:
    return set()


def _rejected_by_tsc(
    run: Run, target: Target, chosen: Collection[Mutant], needs_tsc: set[str]
) -> dict[Mutant, Verdict]:
    found = {}
    with workspaces.reserved(run, target) as name:
        if target.name not in needs_tsc:
            if errors := tsc_errors(run, target, name, None):
                remedy = "Correct that, or remove `checkers` from the Stryker config."
                raise RunFailed("the code has type errors before any mutation", remedy, errors.splitlines())
            needs_tsc.add(target.name)
            why = "Stryker's checker fails with this TypeScript"
            run.emit(TypeCheckerChosen(target.name, "tsc", why))
        with run.progress(Phase.CHECKING_TYPES, target.name, len(chosen)) as advance:
            for mutant in chosen:
                if errors := tsc_errors(run, target, name, mutant):
                    found[mutant] = Verdict(Status.COMPILE_ERROR, reason=errors)
                advance("rejected" if errors else "passed")
    return found


def tsc_errors(
    run: Run, target: Target, name: str, mutant: Mutant | None, flags: Sequence[str] = _AS_STRYKER_CHECKS
) -> str:
    """What `tsc` finds wrong in the workspace of this name, with this mutant or none."""
    space = workspaces.for_tests(run, target, name, Rewriter(run, target).overlay(mutant, checks_types=True))
    project = str(config_of(run, target).placed(space.top).options.get("tsconfigFile", "tsconfig.json"))
    ended = processes.run(
        ["tsc", "--project", project, "--noEmit", "--pretty", "false", *flags],
        cwd=workspaces.project_folder(space, target),
        log=run.log(f"{target.name}-tsc"),
        env=env_for(run, target, space),
        max_silence=target.max_silence,
    )
    return workspaces.as_the_user_sees(ended.output, space).strip() or "tsc failed" if ended.code else ""
