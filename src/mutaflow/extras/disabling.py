"""Which extras the user has switched off, by a `Stryker disable` comment or in the engine's config."""

import re
from collections.abc import Collection, Iterator, Sequence

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import DisableDirective, Extra
from mutaflow.model.mutants import LLM_PREFIX
from mutaflow.model.text import Span
from mutaflow.syntax.linked import parsed_like
from mutaflow.syntax.tree import Parsed

# How a user switches extras off, in either language: `Stryker disable` comments, and names of calls.


def orders_in(comment: str, scope: Span, form: re.Pattern[str]) -> Iterator[DisableDirective]:
    """`form` matches what follows the comment's opening. Its groups are the verb, the names and the reason."""
    if match := form.match(comment[2:].removesuffix("*/")):
        reason = (match[3] or "").strip() or "Ignored using a comment"
        yield DisableDirective(scope, match[2].split(","), reason if match[1].lower() == "disable" else "")


def call_pattern(name: str) -> re.Pattern[str]:
    """The end of a dotted name, in any case. A `*` stays within one part."""
    return re.compile(r"(?:^|\.)" + "[^.]*".join(map(re.escape, name.split("*"))) + "$", re.IGNORECASE)


def disabled(target_model: TargetModel, extras: Sequence[Extra], excluded: Collection[str]) -> dict[Extra, str]:
    """Those that are Ignored, each with the reason."""
    files = sorted(
        file for file in {each.file for each in extras} if "stryker" in target_model.text(file).value.lower()
    )
    language = target_model.engine.extras()
    orders = {file: list(language.disable_directives(each)) for file, each in _parsed(target_model, files).items()}
    return {each: why for each in extras if (why := _reason_for(each, orders.get(each.file, ()), excluded))}


def in_ignored_calls(target_model: TargetModel, extras: Sequence[Extra], names: Sequence[str]) -> dict[Extra, str]:
    """Those that lie wholly in a call with one of these names, each with the reason."""
    if not names or not extras:
        return {}
    language, files = target_model.engine.extras(), sorted({each.file for each in extras})
    calls = {file: list(language.ignored_calls(each, names)) for file, each in _parsed(target_model, files).items()}
    return {
        each: f'Ignored because it is in a call of "{name}"'
        for each in extras
        for span, name in calls[each.file]
        if span.holds(each.span)
    }


def _parsed(target_model: TargetModel, files: Sequence[str]) -> dict[str, Parsed]:
    texts = [(file, target_model.text(file)) for file in files]
    return dict(zip(files, parsed_like(target_model.program, texts), strict=True)) if files else {}


def _reason_for(extra: Extra, orders: Sequence[DisableDirective], excluded: Collection[str]) -> str:
    """Of the orders that apply, the last one decides."""
    applying = (each for each in reversed(orders) if each.scope.start <= extra.span.start < each.scope.end)
    reason = next((each.reason for each in applying if _is_named(extra.operator, each.names)), "")
    if not reason and _is_named(extra.operator, excluded):
        return f'Ignored because of excluded mutation "{extra.operator}"'
    return reason


def _is_named(operator: str, names: Collection[str]) -> bool:
    spellings = ("all", operator.lower(), *(["llm"] if operator.startswith(LLM_PREFIX) else []))
    return any(name.strip().lower() in spellings for name in names)
