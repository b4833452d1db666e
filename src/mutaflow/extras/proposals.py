"""The LLM tier, as the runner sees it. While it is off, none of it is loaded."""

from collections.abc import Sequence

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.catalogue import heuristics_of
from mutaflow.extras.options import ExtrasOptions
from mutaflow.extras.protocol import Extra, LlmMutants
from mutaflow.system.run import Run


def asked(
    run: Run, target_model: TargetModel, files: Sequence[str], options: ExtrasOptions, *, dry_run: bool
) -> LlmMutants:
    """Those of all sources, so that the ledger stays whole, though a model is asked only about `files`."""
    own = _of(run, target_model, files, options, dry_run=dry_run)
    others = replayed(run, target_model, sorted(set(target_model.state.sources).difference(files)), options)
    return own._replace(extras=[*own.extras, *others])


def replayed(run: Run, target_model: TargetModel, files: Sequence[str], options: ExtrasOptions) -> Sequence[Extra]:
    return _of(run, target_model, files, options.frozen, dry_run=False).extras


def _of(
    run: Run, target_model: TargetModel, files: Sequence[str], options: ExtrasOptions, *, dry_run: bool
) -> LlmMutants:
    if not options.llm or not files:
        return LlmMutants()
    from mutaflow.extras.llm_mutants.proposing import proposed

    return proposed(
        run,
        target_model,
        files,
        options.llm,
        heuristics_of(run, target_model.target, options.heuristics),
        dry_run=dry_run,
    )
