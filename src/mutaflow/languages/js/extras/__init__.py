"""Extras for JavaScript and TypeScript."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from mutaflow.core.target_model import TargetModel
from mutaflow.extras.disabling import call_pattern
from mutaflow.extras.protocol import Extra, Injection
from mutaflow.languages.js.extras import heuristics, injection
from mutaflow.languages.js.syntax import dialect_of
from mutaflow.languages.js.syntax.directives import directives
from mutaflow.languages.js.syntax.names import CALLS, MEMBERS, key_of
from mutaflow.model.config import Target
from mutaflow.model.events import Warned
from mutaflow.model.text import Span, Text, counted
from mutaflow.syntax.disable_comments import STRYKER_JS, DisableDirective
from mutaflow.syntax.linked import parsed_like
from mutaflow.syntax.tree import ABSENT, Parsed, Syntax
from mutaflow.system.run import Run, until_refresh

# What StrykerJS's comments and a target's `ignore_calls` switch off.


_AROUND_A_CALL = ("AwaitExpression", "ExpressionStatement", "ParenthesizedExpression")


def disable_directives(parsed: Parsed) -> list[DisableDirective]:
    return STRYKER_JS.read(directives(parsed))


def ignored_calls(parsed: Parsed, names: Sequence[str]) -> Iterator[tuple[Span, str]]:
    """Matched as `languages/js/helpers/ignore-calls.mjs` does. A call's `await` and its semicolon belong to it."""
    patterns = {name: call_pattern(name) for name in names}
    for call in (each for each in parsed.root.walk() if each.kind in CALLS):
        callee = _dotted(call["callee"])
        if name := next((name for name, pattern in patterns.items() if pattern.search(callee)), ""):
            while call.parent.kind in _AROUND_A_CALL:
                call = call.parent
            yield call.span, name


def _dotted(node: Syntax) -> str:
    """A part that has no name, such as `this` or a call, is empty."""
    parts = []
    while node.kind in MEMBERS:
        parts.append("" if node.has("[") else key_of(node, "property") or "")
        node = node["object"]
    return ".".join([node.value if node.kind == "Identifier" else "", *reversed(parts)])


__all__ = ["OPERATORS", "disable_directives", "find_heuristics", "ignored_calls", "inject", "parse"]

OPERATORS = tuple(heuristics.OPERATORS)


def parse(target_model: TargetModel, texts: Sequence[tuple[str, Text]]) -> Sequence[Syntax]:
    """Markup, such as a `.vue` file, gives ABSENT too."""
    trees = iter(parsed_like(target_model.program, [(path, text) for path, text in texts if dialect_of(path)]))
    found = (next(trees) if dialect_of(path) else None for path, _ in texts)
    return [each.root if each and not each.error else ABSENT for each in found]


def find_heuristics(
    run: Run, target_model: TargetModel, files: Sequence[str], names: Collection[str]
) -> Sequence[Extra]:
    roots = _roots(run, target_model, files)
    if unread := [file for file in files if not roots[file]]:
        what = f"{counted(len(unread), 'source')} with markup or a syntax error"
        run.emit(Warned(f"no extras are made in {what}, such as {unread[0]}", target_model.target.name))
    return [extra for file in files for extra in _extras_in(file, target_model.text(file), roots[file], names)]


def inject(run: Run, target_model: TargetModel, extras: Sequence[Extra]) -> Injection:
    roots = _roots(run, target_model, [each.file for each in extras])
    chains = _optional_chains(target_model, extras)
    placed = {
        each: injection.placed(target_model.text(each.file), roots[each.file], each, each in chains) for each in extras
    }
    whole = _written(target_model, placed)
    # The reuse rule asks for this program anyway, so the check costs no parse of its own.
    files = target_model.program.rewritten(whole.texts).files if whole.texts else {}
    suspects = [each for each in whole.switches if files[each.file].error]
    alone = [(each.file, _written(target_model, {each: placed[each]}).texts[each.file]) for each in suspects]
    broken = [each for each, root in zip(suspects, parse(target_model, alone), strict=True) if not root]
    return _written(target_model, placed | dict.fromkeys(broken, "it does not parse in its place")) if broken else whole


def _extras_in(file: str, text: Text, root: Syntax, names: Collection[str]) -> list[Extra]:
    found = (
        Extra(file, node.span, replacement, name)
        for node in root.walk({each for each in root.walk() if injection.is_never_mutated(each)})
        for name in OPERATORS
        if name in names
        for replacement in heuristics.OPERATORS[name](node, text)
    )
    return list(dict.fromkeys(found))


@until_refresh
def _parsed_roots(run: Run, target: Target) -> dict[str, Syntax]:
    return {}


def _roots(run: Run, target_model: TargetModel, files: Sequence[str]) -> Mapping[str, Syntax]:
    known = _parsed_roots(run, target_model.target)
    missing = sorted(set(files) - known.keys())
    known.update(zip(missing, parse(target_model, [(file, target_model.text(file)) for file in missing]), strict=True))
    return known


def _optional_chains(target_model: TargetModel, extras: Sequence[Extra]) -> set[Extra]:
    """The extras whose replacement is a chain with `?.` in it, which parentheses would cut short."""
    possible = [each for each in extras if "?." in each.replacement]
    roots = parse(target_model, [(each.file, Text(each.replacement)) for each in possible])
    return {each for each, root in zip(possible, roots, strict=True) if "Optional" in root["body"]["expression"].kind}


def _written(target_model: TargetModel, placed: Mapping[Extra, injection.Placement | str]) -> Injection:
    kept = sorted(((each, at) for each, at in placed.items() if not isinstance(at, str)), key=lambda pair: pair[0].file)
    texts: dict[str, Text] = {}
    switches: dict[Extra, Span] = {}
    for file, own in groupby(kept, lambda pair: pair[0].file):
        texts[file], found = injection.write(target_model.text(file), dict(own))
        switches |= found
    return Injection(texts, switches, {each: why for each, why in placed.items() if isinstance(why, str)})
