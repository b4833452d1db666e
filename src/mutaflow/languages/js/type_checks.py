"""The user's Stryker checkers, which call a mutant a CompileError before any test runs."""

from collections.abc import Collection, Sequence

from mutaflow.languages.js import checkout, mutants, workspaces
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.rewriting import Rewriter
from mutaflow.languages.js.script import env_for
from mutaflow.languages.protocol import InjectedJob, Job
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import Fallback, Phase, RunnerChosen
from mutaflow.model.mutants import Mutant, Status, Verdict
from mutaflow.system import processes
from mutaflow.system.run import Run, until_refresh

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
            return mutants.rejected_by_checkers(run, job, chosen)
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
            run.emit(RunnerChosen(target.name, Fallback.TYPE_CHECKER, "tsc", why))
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
    space = checkout.for_tests(run, target, name, Rewriter(run, target).overlay(mutant, checks_types=True))
    project = str(config_of(run, target).placed(space.top).options.get("tsconfigFile", "tsconfig.json"))
    ended = processes.run(
        ["tsc", "--project", project, "--noEmit", "--pretty", "false", *flags],
        cwd=workspaces.project_folder(space, target),
        log=run.log(f"{target.name}-tsc"),
        env=env_for(run, target, space),
        max_silence=target.max_silence,
    )
    return checkout.as_the_user_sees(ended.output, space).strip() or "tsc failed" if ended.code else ""
