"""The LLM tier, as the runner sees it. While it is off, none of it is loaded."""

from collections.abc import Sequence

from mutaflow.core.target_model import Survey
from mutaflow.extras.catalogue import heuristics_of
from mutaflow.extras.options import Options
from mutaflow.extras.protocol import Extra, Proposals
from mutaflow.system.run import Run


def asked(run: Run, survey: Survey, files: Sequence[str], options: Options, *, dry_run: bool) -> Proposals:
    """Those of all sources, so that the ledger stays whole, though a model is asked only about `files`."""
    own = _of(run, survey, files, options, dry_run=dry_run)
    others = replayed(run, survey, sorted(set(survey.state.sources).difference(files)), options)
    return own._replace(extras=[*own.extras, *others])


def replayed(run: Run, survey: Survey, files: Sequence[str], options: Options) -> Sequence[Extra]:
    return _of(run, survey, files, options.frozen, dry_run=False).extras


def _of(run: Run, survey: Survey, files: Sequence[str], options: Options, *, dry_run: bool) -> Proposals:
    if not options.llm or not files:
        return Proposals()
    from mutaflow.extras.llm_mutants.proposing import proposed

    return proposed(run, survey, files, options.llm, heuristics_of(run, survey, options.heuristics), dry_run=dry_run)
