"""`mutaflow explain [FILE[:LINE]]`: says what the next run would test, and why."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from datetime import timedelta

from mutaflow.core.forecast import Focus, FullRun, NewCode, PartialRun, Retest
from mutaflow.model.text import counted
from mutaflow.pipeline.load import load
from mutaflow.pipeline.running import opened
from mutaflow.system.console import show

_MOST_PARAGRAPHS = 20
_MOST_NAMED = 5


def configure(parser: ArgumentParser) -> None:
    place = "speak only of the mutants here"
    parser.add_argument("place", nargs="?", metavar="FILE[:LINE]", help=place)


def main(arguments: Namespace) -> None:
    file, line = _file_and_line(arguments.place) if arguments.place else (None, None)
    with opened(load(arguments.pipeline), "explain", recorded=False) as project:
        explanation = project.explain(file, line)

    if explanation.unmutated:
        show(f"{explanation.unmutated} is not mutated, so this is about all files.")
    for forecast in explanation.forecasts:
        if isinstance(forecast, FullRun):
            show(f"{forecast.target}: all mutants would be tested, as {_why_all(forecast)}")
        else:
            for paragraph in _paragraphs(forecast, explanation.focus):
                show(paragraph)


def _file_and_line(place: str) -> tuple[str, int | None]:
    """A place that is pasted from a report has a column too, which is dropped."""
    file, line = place, None
    for _ in ("column", "line"):
        head, colon, number = file.rpartition(":")
        if colon and number.isdecimal():
            file, line = head, int(number)
    return file, line


def _why_all(forecast: FullRun) -> str:
    if forecast.seconds is None:
        return "there is no ledger yet"
    named = ", ".join(forecast.changed[:_MOST_NAMED])
    if others := forecast.changed[_MOST_NAMED:]:
        named += f" and {len(others)} more"
    return f"{named} changed, which any verdict may depend on; that takes {_time(forecast.seconds)}"


def _paragraphs(forecast: PartialRun, focus: Focus) -> Iterator[str]:
    if forecast.is_same_state and not forecast.retested:
        why = f"no token changed, and all {forecast.kept} verdicts hold"
        yield f"{forecast.target}: nothing would be tested: {why}"
        return
    yield (
        f"{forecast.target}: about {counted(forecast.retested, 'mutant')} would be tested again, "
        f"and {counted(forecast.kept, 'verdict')} kept; that takes {_time(forecast.seconds)}"
    )

    paragraphs = [*map(_retest, forecast.retests), *map(_new_code, forecast.new_code)]
    if not focus.file:
        yield from paragraphs[:_MOST_PARAGRAPHS]
        if more := len(paragraphs[_MOST_PARAGRAPHS:]):
            yield f"\n... and {more} more. Name a FILE or FILE:LINE to see all of its own."
    elif paragraphs:
        yield from paragraphs
    else:
        place = f"{focus.file}:{focus.line}" if focus.line else focus.file
        yield f"\n{place}: no edit reaches a mutant here"


def _retest(retest: Retest) -> str:
    change = f"{retest.first.original} -> {retest.first.replacement}"
    more = f", and {retest.count - 1} more" if retest.count > 1 else ""
    return "\n    ".join([f"\n{retest.file}:{retest.line}  {change}{more}", *retest.chain])


def _new_code(code: NewCode) -> str:
    if not code.declaration:
        return f"\n{code.file}\n    is new among the sources, so all its mutants would be tested"
    return f"\n{code.file}:{code.line}\n    {code.declaration} is new or edited, so any mutant in it would be tested"


def _time(seconds: float) -> str:
    whole = max(1, round(seconds))
    return f"about {whole} s" if whole < 120 else f"about {timedelta(seconds=whole)}"
