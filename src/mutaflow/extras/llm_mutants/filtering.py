"""The filters. Every proposal passes them each time it is used, whether it was just bought or is committed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise

from mutaflow.extras.llm_mutants import functions, safety
from mutaflow.extras.llm_mutants.alignment import Change, Drop, Fragments, aligned, written
from mutaflow.extras.llm_mutants.categories import category
from mutaflow.extras.llm_mutants.code import Code, Kind, descent, shapes
from mutaflow.extras.llm_mutants.functions import Function, SourceFile
from mutaflow.extras.llm_mutants.safety import is_unsafe
from mutaflow.extras.llm_mutants.store import ProposedEdit
from mutaflow.extras.protocol import Extra, Vocabulary

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", **{sign: sign for sign in ("==", "!=", "===", "!==")}}


class ProposalFilter:
    """Collects the mutants and the counts. Two mutants are the same if they make the same file."""

    def __init__(self, fragments: Fragments, heuristics: Sequence[Extra]) -> None:
        self.extras: list[Extra] = []
        self.dropped: Counter[Drop] = Counter()
        self._fragments = fragments
        self._heuristics: dict[str, list[Extra]] = {}
        for each in heuristics:
            self._heuristics.setdefault(each.file, []).append(each)
        self._made: dict[tuple[str, str], Drop] = {}
        self._declarations = cache(safety.declarations)

    def take(self, answers: Mapping[Function, Sequence[ProposedEdit]]) -> int:
        """The number of new mutants."""
        before, rivals = len(self.extras), {each: self._heuristics_in(each) for each in answers if answers[each]}
        texts = [
            (key.file, text) for key in rivals for each in answers[key] for text in (each.original, each.replacement)
        ]
        self._fragments.learn([*texts, *((key.file, each.replacement) for key in rivals for each in rivals[key])])
        for function, heuristics in rivals.items():
            self._note(function, heuristics)
            dangers = safety.hazards(function, self._declarations(function.file))
            for proposal in answers[function]:
                outcome = self._outcome(function, proposal, dangers)
                if isinstance(outcome, Drop):
                    self.dropped[outcome] += 1
                else:
                    self.extras.append(outcome)
        return len(self.extras) - before

    def _outcome(self, function: Function, proposal: ProposedEdit, dangers: safety.UnsafeNames) -> Extra | Drop:
        file = function.file
        change = aligned(
            function, *(self._fragments.of(file, each) for each in (proposal.original, proposal.replacement))
        )
        if isinstance(change, Drop):
            return change
        key = file.path, file.mutated(change.site, change.new).shape
        if fault := (_fault(function, change, dangers) or self._made.get(key)):
            return fault
        self._made[key] = Drop.REPEATED
        text = written(change, file.holders[change.site])
        return Extra(file.path, change.site.syntax.span, text, category(change.site, change.new))

    def _heuristics_in(self, function: Function) -> list[Extra]:
        start, end = function.code.syntax.span
        return [each for each in self._heuristics.get(function.file.path, ()) if start <= each.span.start < end]

    def _note(self, function: Function, heuristics: Sequence[Extra]) -> None:
        file, spans = function.file, {each.span for each in heuristics}
        candidates = [each for each in function.code.walk() if each.syntax.span in spans]
        sites = {each.syntax.span: each for each in candidates if each.is_expression or each.is_statement}
        for each in heuristics:
            readings, site = self._fragments.of(file, each.replacement), sites.get(each.span)
            if site and (new := readings.expression if site.is_expression else readings.statement):
                self._made[file.path, file.mutated(site, new.code).shape] = Drop.HEURISTIC


def _fault(function: Function, change: Change, dangers: safety.UnsafeNames) -> Drop | None:
    site, new, _ = change
    if _cannot_await(function.file, site, new):
        return Drop.SYNTAX
    if _changes_nothing(*descent(site, new)[-1]):
        return Drop.NO_OP
    if functions.loses_a_name(site) or functions.free_names(new) - functions.in_reach(function, site):
        suspect = dangers.powerful | function.file.dialect.VOCABULARY.barred
        added = set(new.labels(Kind.NAME, Kind.PROPERTY)) - set(site.labels(Kind.NAME, Kind.PROPERTY))
        return Drop.SCOPE if added.isdisjoint(suspect) else Drop.UNSAFE
    if _is_built_in(function, site, new):
        return Drop.BUILT_IN
    return Drop.UNSAFE if is_unsafe(function, site, new, dangers) else None


def _cannot_await(file: SourceFile, site: Code, new: Code) -> bool:
    """Outside an async function the same text may parse as something that was never looked at."""
    awaits = new.kind is not Kind.FUNCTION and any(each.label == "await x" for each in new.walk(Kind.FUNCTION))
    return awaits and not next(each for each in file.around(site) if each.kind is Kind.FUNCTION).syntax.has("async")


def _changes_nothing(old: Code, new: Code) -> bool:
    is_mirrored = old.kind is new.kind is Kind.OPERATOR and _MIRRORED.get(old.label) == new.label
    keeps_effects = is_mirrored and sum(bool(safety.callees(each)) for each in old.parts) < 2
    return old.shape == new.shape or (keeps_effects and shapes(old.parts) == shapes(new.parts[::-1]))


def _is_built_in(function: Function, site: Code, new: Code) -> bool:
    pairs = descent(function.code, function.file.mutated(site, new, function.code))
    return any(function.file.dialect.is_built_in(holder, *pair) for (holder, _), pair in pairwise(pairs))


# The mutants that both engines make. A dialect adds its engine's own.


BOOLEANS = ("true", "false")
_UNDONE = ("!x", "~x")


def is_common(vocabulary: Vocabulary, holder: Code, old: Code, new: Code) -> bool:
    labels = old.label, new.label
    if old.kind is Kind.OPERATOR and old.label in _UNDONE and old.parts[0].shape == new.shape:
        return True
    if is_nothing(new) and (old.syntax.kind.endswith(("Block", "BlockStatement")) or _is_alone(old, holder)):
        return True
    if new.kind is Kind.STRING and new.label == '"':
        return old.label.startswith('"') or old.syntax.kind in ("TemplateLiteral", "InterpolatedStringExpression")
    if old.kind is not new.kind or shapes(old.parts) != shapes(new.parts):
        return False
    if old.kind is Kind.PROPERTY:
        return labels in vocabulary.method_swaps and _is_called(holder)
    return labels in vocabulary.operator_swaps if old.kind is Kind.OPERATOR else set(labels) == set(BOOLEANS)


def is_nothing(statement: Code) -> bool:
    return not statement.parts and (statement.kind is Kind.SCOPE or statement.syntax.kind == "EmptyStatement")


def is_test_of(holder: Code, code: Code, *kinds: str) -> bool:
    return holder.syntax.kind in kinds and code is holder.parts[0]


def _is_alone(statement: Code, holder: Code) -> bool:
    return statement.is_statement and holder.syntax.kind in ("Block", "BlockStatement") and len(holder.parts) == 1


def _is_called(member: Code) -> bool:
    call = member.syntax.parent
    return call.kind.endswith(("CallExpression", "InvocationExpression")) and call.children[0] is member.syntax
