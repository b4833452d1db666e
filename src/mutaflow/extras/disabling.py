"""Which extras the user has switched off, by a comment or in the engine's config.

The engine cannot decide that. It sees only our switches, and never an extra's operator or place.
"""

import re
from collections.abc import Collection, Sequence

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import Extra
from mutaflow.model.mutants import LLM_PREFIX
from mutaflow.syntax import disable_comments
from mutaflow.syntax.program import parsed_like
from mutaflow.syntax.tree import Parsed


def disabled_by_name(
    model: TargetModel,
    extras: Sequence[Extra],
    excluded_mutators: Collection[str],
) -> dict[Extra, str]:
    """The extras whose operator a comment or the config switches off, each with the reason."""
    files = sorted({extra.file for extra in extras})
    commented = [file for file in files if disable_comments.may_occur_in(model.text(file).value)]
    language = model.engine.extras()
    trees = _parsed(model, commented)
    directives = {file: language.disable_directives(tree) for file, tree in trees.items()}
    excluded = {name.strip().lower() for name in excluded_mutators}

    reasons = {}
    for extra in extras:
        names = _names_of(extra.operator)
        in_its_file = directives.get(extra.file, ())
        if reason := disable_comments.reason_at(in_its_file, extra.span.start, names):
            reasons[extra] = reason
        elif not excluded.isdisjoint(names):
            reasons[extra] = f'Ignored because of excluded mutation "{extra.operator}"'
    return reasons


def in_ignored_calls(
    model: TargetModel,
    extras: Sequence[Extra],
    names: Sequence[str],
) -> dict[Extra, str]:
    """The extras that lie wholly in a call with one of these names, each with the reason."""
    if not names or not extras:
        return {}
    language = model.engine.extras()
    files = sorted({extra.file for extra in extras})
    trees = _parsed(model, [file for file in files if _may_call(model.text(file).value, names)])
    calls = {file: list(language.ignored_calls(tree, names)) for file, tree in trees.items()}
    return {
        extra: f'Ignored because it is in a call of "{name}"'
        for extra in extras
        for span, name in calls.get(extra.file, ())
        if span.holds(extra.span)
    }


def _may_call(code: str, names: Sequence[str]) -> bool:
    """Whether the code has all the words of one of the names. Otherwise it need not be parsed."""
    lower = code.lower()
    words = (re.findall(r"\w+", name.lower().removesuffix("ctor")) for name in names)
    return any(all(word in lower for word in of_one_name) for of_one_name in words)


def call_pattern(name: str) -> re.Pattern[str]:
    """A pattern for the dotted names that end in `name`, in any case.

    A `*` stands for any characters within one part.
    """
    ending = "[^.]*".join(map(re.escape, name.split("*")))
    return re.compile(rf"(?:^|\.){ending}$", re.IGNORECASE)


def _names_of(operator: str) -> set[str]:
    """The names by which a user can switch an operator off, in lower case."""
    names = {"all", operator.lower()}
    if operator.startswith(LLM_PREFIX):
        names.add("llm")
    return names


def _parsed(model: TargetModel, files: Sequence[str]) -> dict[str, Parsed]:
    if not files:
        return {}
    texts = [(file, model.text(file)) for file in files]
    return dict(zip(files, parsed_like(model.program, texts), strict=True))
