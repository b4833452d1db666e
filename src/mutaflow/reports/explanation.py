"""What the next run would test, and why, in words."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from mutaflow.core.forecast import (
    EditedCode,
    Explanation,
    Focus,
    FullRun,
    NewCode,
    PartialRun,
    Relation,
    Retest,
    RetestReason,
)
from mutaflow.model.text import counted, first_few

_MOST_PARAGRAPHS = 20
_MOST_NAMED = 5
_ROLES = {Relation.KILLER: "killed this mutant", Relation.COVERING_TEST: "runs this mutant"}
"""What a test has to do with a mutant."""


def paragraphs(explanation: Explanation) -> Iterator[str]:
    if explanation.unmutated:
        yield f"{explanation.unmutated} is not mutated, so this is about all files."
    for forecast in explanation.forecasts:
        if isinstance(forecast, FullRun) and forecast.missing:
            yield f"{forecast.target}: any mutant may be tested; {forecast.missing}"
        elif isinstance(forecast, FullRun):
            yield f"{forecast.target}: all mutants would be tested, as {_why_all(forecast)}"
        else:
            yield from _of_a_partial_run(forecast, explanation.focus)


def _why_all(forecast: FullRun) -> str:
    if forecast.seconds is None:
        return "there is no ledger of earlier verdicts yet"
    named = _named(forecast.changed)
    return f"{named} changed, which any verdict may depend on; that takes {_time(forecast.seconds)}"


def _named(changed: Sequence[str]) -> str:
    return first_few(changed, _MOST_NAMED)


def _of_a_partial_run(forecast: PartialRun, focus: Focus) -> Iterator[str]:
    if forecast.is_same_state and not forecast.retested:
        why = "this code was tested before, apart from comments and layout"
        kept = counted(forecast.kept, "verdict")
        yield f"{forecast.target}: nothing would be tested, and {kept} kept: {why}"
        return
    yield _headline(forecast)
    if forecast.for_a_build:
        yield f"\n{_named(forecast.for_a_build)} changed, and only a build can show what that reaches."

    reasons = [*map(_retest, forecast.retests), *map(_new_code, forecast.new_code)]
    if not focus.file:
        yield from reasons[:_MOST_PARAGRAPHS]
        if more := len(reasons[_MOST_PARAGRAPHS:]):
            yield f"\n... and {more} more. Name a FILE or FILE:LINE to see all of its own."
    elif reasons:
        yield from reasons
    else:
        place = f"{focus.file}:{focus.line}" if focus.line else focus.file
        yield f"\n{place}: no edit reaches a mutant here"


def _headline(forecast: PartialRun) -> str:
    """The mutants of new code are not known before a run, so the figures leave them out."""
    kept, time = counted(forecast.kept, "verdict"), _time(forecast.seconds)
    if not forecast.retested:
        tested = "only new mutants, if any, would be tested"
        return f"{forecast.target}: {tested}, and {kept} kept; that takes {time} or more"
    tested = f"about {counted(forecast.retested, 'mutant')} would be tested again"
    return f"{forecast.target}: {tested}, and {kept} kept; that takes {time}"


def _retest(retest: Retest) -> str:
    example, reason = retest.example, retest.reason
    lines = [f"\n{retest.file}:{retest.line}  {example.original} -> {example.replacement}"]
    lines.append(_sentence(reason))
    if retest.count > 1:
        subject = "That edit also reaches" if reason.edit else "The same goes for"
        others = counted(retest.count - 1, "other mutant")
        lines.append(f"{subject} {others} in {_called(example.declaration)}.")
    return "\n    ".join(lines)


def _sentence(reason: RetestReason) -> str:
    """What changed, and how that reaches a mutant."""
    if reason.read:
        change, does, did = f"There is a change to {reason.read}", "reads it", "read it"
    elif reason.edit:
        change, does, did = _change(reason.edit), "runs that code", "ran that code"
    else:
        change, does, did = "Some code was removed or moved", "ran it", "ran it"
    match reason.connection:
        case Relation.NONE:
            return "This mutant has no verdict that can be kept."
        case Relation.SAME_CODE:
            return f"{change}, and this mutant is in that code."
        case Relation.OTHER_RUN:
            return f"{change}, and a test that this verdict rests on {did}."
        case Relation.NEW_PATH:
            return f"{change}, and may now lead a test to this mutant."
    return f'{change}, and the test "{reason.test}", which {_ROLES[reason.connection]}, {does}.'


def _change(edit: EditedCode) -> str:
    if not _has_a_name(edit.declaration):
        return f"{edit.file} changed"
    return f"{edit.declaration} ({edit.file}:{edit.line}) {'is new' if edit.is_new else 'changed'}"


def _new_code(code: NewCode) -> str:
    if not code.declaration:
        return f"\n{code.file}\n    This source file is new, so all its mutants would be tested."
    why = f"{_called(code.declaration)} is new or changed, so any mutant in it would be tested."
    return f"\n{code.file}:{code.line}\n    {why}"


def _called(declaration: str) -> str:
    return declaration if _has_a_name(declaration) else "the top-level code"


def _has_a_name(declaration: str) -> bool:
    """False for the placeholders of code outside any declaration, such as `<file>`."""
    return bool(declaration) and not declaration.startswith("<")


def _time(seconds: float) -> str:
    whole = max(1, round(seconds))
    return f"about {whole} s" if whole < 120 else f"about {timedelta(seconds=whole)}"
