"""Filtering: which of a model's proposals become mutants.

A proposal passes every filter each time that it is used, whether it is fresh or committed. It
must align with one node, change something, use only names that are in scope, be safe to run, and
repeat no other mutant.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise

from mutaflow.extras.llm_mutants import safety
from mutaflow.extras.llm_mutants.alignment import Change, Drop, Fragments, align, replacement_text
from mutaflow.extras.llm_mutants.categories import category
from mutaflow.extras.llm_mutants.code import Code, Kind, path_to_difference, shapes
from mutaflow.extras.llm_mutants.functions import (
    Function,
    SourceFile,
    declares_a_name,
    free_names,
    names_in_scope,
)
from mutaflow.extras.llm_mutants.safety import UnsafeNames
from mutaflow.extras.llm_mutants.store import ProposedEdit
from mutaflow.extras.protocol import Extra, FilterLists

_MIRRORED = {
    **{"<": ">", ">": "<", "<=": ">=", ">=": "<="},
    **{sign: sign for sign in ("==", "!=", "===", "!==")},
}
"""For each comparison, the one that says the same of its operands the other way round."""
_BLOCKS = ("Block", "BlockStatement")
_CALLS = ("CallExpression", "InvocationExpression")
_TEMPLATES = ("TemplateLiteral", "InterpolatedStringExpression")


class ProposalFilter:
    """Collects the mutants that proposals give, and counts the proposals that it drops."""

    def __init__(self, fragments: Fragments, heuristic_mutants: Sequence[Extra]) -> None:
        self.extras: list[Extra] = []
        self.dropped: Counter[Drop] = Counter()
        self._fragments = fragments
        self._heuristic_mutants: dict[str, list[Extra]] = {}
        for extra in heuristic_mutants:
            self._heuristic_mutants.setdefault(extra.file, []).append(extra)
        self._seen: dict[tuple[str, str], Drop] = {}
        """Why to drop a proposal that gives a file this shape, which another mutant gives it."""
        self._definitions = cache(safety.definitions_in)

    def add(self, proposals: Mapping[Function, Sequence[ProposedEdit]]) -> int:
        """Filters the proposals for some functions, and gives the number of new mutants."""
        functions = [function for function in proposals if proposals[function]]
        heuristic = {function: self._heuristic_mutants_in(function) for function in functions}
        pieces = []
        for function in functions:
            for proposal in proposals[function]:
                pieces += [(function.file, proposal.original), (function.file, proposal.replacement)]
            pieces += [(function.file, extra.replacement) for extra in heuristic[function]]
        self._fragments.parse_all(pieces)

        count_before = len(self.extras)
        for function in functions:
            self._mark_as_seen(function, heuristic[function])
            names = safety.unsafe_names(function, self._definitions(function.file))
            for proposal in proposals[function]:
                outcome = self._filter(function, proposal, names)
                if isinstance(outcome, Drop):
                    self.dropped[outcome] += 1
                else:
                    self.extras.append(outcome)
        return len(self.extras) - count_before

    def _filter(self, function: Function, proposal: ProposedEdit, names: UnsafeNames) -> Extra | Drop:
        file = function.file
        original = self._fragments.of(file, proposal.original)
        replacement = self._fragments.of(file, proposal.replacement)
        change = align(function, original, replacement)
        if isinstance(change, Drop):
            return change

        key = _mutated_file_key(file, change.site, change.new)
        if drop := _reason_to_drop(function, change, names) or self._seen.get(key):
            return drop
        self._seen[key] = Drop.REPEATED
        text = replacement_text(change, file.parents[change.site])
        return Extra(file.path, change.site.syntax.span, text, category(change.site, change.new))

    def _heuristic_mutants_in(self, function: Function) -> list[Extra]:
        start, end = function.code.syntax.span
        in_the_file = self._heuristic_mutants.get(function.file.path, ())
        return [extra for extra in in_the_file if start <= extra.span.start < end]

    def _mark_as_seen(self, function: Function, heuristic_mutants: Sequence[Extra]) -> None:
        spans = {extra.span for extra in heuristic_mutants}
        sites = {
            code.syntax.span: code
            for code in function.code.walk()
            if code.syntax.span in spans and (code.is_expression or code.is_statement)
        }
        for extra in heuristic_mutants:
            site = sites.get(extra.span)
            if site is None:
                continue
            readings = self._fragments.of(function.file, extra.replacement)
            if new := (readings.expression if site.is_expression else readings.statement):
                self._seen[_mutated_file_key(function.file, site, new.code)] = Drop.HEURISTIC


def _mutated_file_key(file: SourceFile, site: Code, new: Code) -> tuple[str, str]:
    """Two mutants are the same if they make the same file, at whichever node they do it."""
    return file.path, file.mutated(site, new).shape


def _reason_to_drop(function: Function, change: Change, names: UnsafeNames) -> Drop | None:
    """The first filter that a change fails, of those that need no other mutant."""
    site, new, _ = change
    if _awaits_outside_async(function.file, site, new):
        return Drop.SYNTAX
    if _changes_nothing(*path_to_difference(site, new)[-1]):
        return Drop.NO_OP
    if declares_a_name(site) or free_names(new) - names_in_scope(function, site):
        # People should hear that `process.exit()` was unsafe, and not that it was out of scope.
        suspect = names.dangerous | function.file.language.FILTER_LISTS.barred_members
        added = set(new.labels(Kind.NAME, Kind.PROPERTY)) - set(site.labels(Kind.NAME, Kind.PROPERTY))
        return Drop.SCOPE if added.isdisjoint(suspect) else Drop.UNSAFE
    if _is_built_in(function, site, new):
        return Drop.BUILT_IN
    if safety.is_unsafe(function, site, new, names):
        return Drop.UNSAFE
    return None


def _awaits_outside_async(file: SourceFile, site: Code, new: Code) -> bool:
    """Outside an async function, an `await` may parse as something that no filter has seen."""
    if new.kind is Kind.FUNCTION:
        return False
    awaits = any(code.label == "await x" for code in new.walk(Kind.FUNCTION))
    return awaits and not file.functions_around(site)[0].syntax.has("async")


def _changes_nothing(old: Code, new: Code) -> bool:
    """Whether two nodes have one shape, or are like `a < b` and `b > a`."""
    if old.shape == new.shape:
        return True
    if not (old.kind is new.kind is Kind.OPERATOR and _MIRRORED.get(old.label) == new.label):
        return False
    operands_with_calls = [operand for operand in old.parts if safety.callees(operand)]
    keeps_the_order_of_calls = len(operands_with_calls) < 2
    return keeps_the_order_of_calls and shapes(old.parts) == shapes(new.parts[::-1])


# Duplicates of built-in mutants


def _is_built_in(function: Function, site: Code, new: Code) -> bool:
    """Whether the engine makes the same change, at any node from the function down."""
    language = function.file.language
    mutated = function.file.mutated(site, new, function.code)
    for (parent, _), (before, after) in pairwise(path_to_difference(function.code, mutated)):
        if _every_engine_makes(parent, before, after, language.FILTER_LISTS):
            return True
        if language.is_built_in(parent, before, after):
            return True
    return False


def _every_engine_makes(parent: Code, old: Code, new: Code, lists: FilterLists) -> bool:
    is_a_negation = old.kind is Kind.OPERATOR and old.label in ("!x", "~x")
    if is_a_negation and old.parts[0].shape == new.shape:
        return True
    if new.is_empty_statement and _fills_a_block(old, parent):
        return True
    if new.kind is Kind.STRING and new.label == '"':  # the empty string
        return old.label.startswith('"') or old.syntax.kind in _TEMPLATES

    if old.kind is not new.kind or shapes(old.parts) != shapes(new.parts):
        return False
    swap = old.label, new.label
    if old.kind is Kind.PROPERTY:
        return swap in lists.method_swaps and _is_called(parent)
    if old.kind is Kind.OPERATOR:
        return swap in lists.operator_swaps
    return set(swap) == {"true", "false"}


def _fills_a_block(code: Code, parent: Code) -> bool:
    """Whether a node is a block, or the only statement of one."""
    if code.syntax.kind.endswith(_BLOCKS):
        return True
    return code.is_statement and parent.syntax.kind in _BLOCKS and len(parent.parts) == 1


def _is_called(member: Code) -> bool:
    call = member.syntax.parent
    return call.kind.endswith(_CALLS) and call.children[0] is member.syntax
