"""The reports of slices, through which `mutate` hands its results to the later stages."""

from collections.abc import Iterable

from mutaflow.core.gate import require_a_score
from mutaflow.model.config import Slice
from mutaflow.model.errors import Untrusted
from mutaflow.model.results import SliceResult
from mutaflow.reports import outputs
from mutaflow.reports.decoding import decode
from mutaflow.reports.encoding import encode
from mutaflow.system import lock
from mutaflow.system.run import Run, until_refresh


def write_slice(run: Run, result: SliceResult) -> None:
    outputs.withdraw_review(run)
    outputs.write(run, outputs.slice_path(result.name), encode([result], about(result)))
    _known(run)[result.name] = result


def about(result: SliceResult) -> dict[str, str]:
    return {"slice": result.name, "target": result.target, "tool": result.tool, "language": result.language}


def read_slice(run: Run, name: str) -> SliceResult:
    """A file is parsed at most once a run, and not at all if the run wrote it."""
    known = _known(run)
    with lock.for_threads(run.root / outputs.slice_path(name)):
        if name not in known:
            known[name] = read_report(run, outputs.slice_path(name), f'slice "{name}"', "mutate")
    return known[name]


def read_scored(run: Run, slices: Iterable[Slice]) -> list[SliceResult]:
    """The results of these slices, refused unless there is a score to give."""
    results = [read_slice(run, each.name) for each in slices]
    require_a_score(results)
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


@until_refresh
def _known(run: Run) -> dict[str, SliceResult]:
    return {}
