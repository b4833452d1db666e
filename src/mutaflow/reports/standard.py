"""The reports of slices, through which `mutate` hands its results to the later stages."""

from collections.abc import Iterable

from mutaflow.model.config import Slice
from mutaflow.model.errors import Untrusted
from mutaflow.model.results import SliceResult
from mutaflow.model.scores import count
from mutaflow.reports import outputs
from mutaflow.reports.decoding import decode
from mutaflow.reports.encoding import encode
from mutaflow.system.run import Run


def write_slice(run: Run, result: SliceResult) -> None:
    outputs.withdraw_review(run)
    outputs.write(run, outputs.slice_path(result.name), encode([result], about(result)))
    _known(run)[result.name] = result


def about(result: SliceResult) -> dict[str, str]:
    return {"slice": result.name, "target": result.target, "tool": result.tool, "language": result.language}


def read_slice(run: Run, name: str) -> SliceResult:
    """A file is parsed at most once a run, and not at all if the run wrote it."""
    known = _known(run)
    with run.lock(("slice result", name)):
        if name not in known:
            known[name] = read_report(run, outputs.slice_path(name), f'slice "{name}"', "mutate")
    return known[name]


def read_scored(run: Run, slices: Iterable[Slice]) -> list[SliceResult]:
    """The results of these slices, refused unless there is a score to give."""
    results = [read_slice(run, each.name) for each in slices]
    counts = count(results)
    if not counts.scored:
        found = f"the only verdicts are {counts}" if counts.by_status else "there are no mutants"
        raise Untrusted(
            f"there is no score, as no mutant was killed, survived or went uncovered: {found}",
            "Check that pipeline.yaml has a target, and that its `mutate`, `exclude` and Stryker settings "
            "leave code to mutate.",
        )
    return results


def read_report(run: Run, path: str, owner: str, writer: str) -> SliceResult:
    try:
        return decode((run.root / path).read_bytes())
    except FileNotFoundError:
        raise Untrusted(
            f"{owner} has no report: {path} is missing",
            f"Make this stage need the `{writer}` stage in pipeline.yaml, and run the command again.",
        ) from None
    except ValueError as error:
        raise Untrusted(f"{path} cannot be read: {error}", "Delete it, and run the command again.") from None


def _known(run: Run) -> dict[str, SliceResult]:
    return run.once("slice results", dict)
