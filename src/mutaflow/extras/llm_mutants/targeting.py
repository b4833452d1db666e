"""Which functions are worth a call, and in which order."""

from collections import Counter
from collections.abc import Iterable

from mutaflow.extras.llm_mutants.code import Code, Kind
from mutaflow.extras.llm_mutants.functions import Function
from mutaflow.extras.llm_mutants.options import LlmMutantOptions

_BRANCHES = ("If", "For", "While", "Do", "Switch", "Catch", "Conditional")
"""How both parsers' kinds for them start."""
_BOUNDS = ("<", "<=", ">", ">=")


def risk(function: Code) -> float:
    """How many ways it has of being slightly wrong."""
    return sum(map(_weight, function.walk()))


def expected_value(function: Code) -> float:
    """Risk counts double where the faults go beyond one operator: mixed operators, or values in a given order."""
    has_an_order = any(each.kind is Kind.LIST and each.is_expression and each.parts[1:] for each in function.walk())
    has_arguments = any(each.kind is Kind.CALL and each.parts[-1].parts[1:] for each in function.walk())
    is_rich = has_an_order or has_arguments or len(set(function.labels(Kind.OPERATOR)) - {"="}) > 1
    return risk(function) * (2 if is_rich else 1)


def ranked(functions: Iterable[Function], options: LlmMutantOptions) -> list[Function]:
    """Those with enough risk, best first. Of equal functions only the first, whose answer serves them all."""
    distinct: dict[str, Function] = {}
    for each in functions:
        distinct.setdefault(each.fingerprint, each)
    worthy = [each for each in distinct.values() if risk(each.code) >= options.min_risk]
    return sorted(worthy, key=lambda each: -expected_value(each.code))


def capped(functions: Iterable[Function], options: LlmMutantOptions) -> list[Function]:
    taken: Counter[str] = Counter()
    chosen = []
    for each in functions:
        taken[each.file.path] += 1
        if taken[each.file.path] <= options.functions_per_file:
            chosen.append(each)
    return chosen


def _weight(code: Code) -> float:
    if code.kind is Kind.INDEX or (code.kind is Kind.OPERATOR and code.label in _BOUNDS):
        return 2
    if code.kind is Kind.CALL:
        return 0.5 * len(code.parts[-1].parts)
    if code.kind in (Kind.STATEMENT, Kind.SCOPE, Kind.TERNARY, Kind.OTHER):
        return float(code.syntax.kind.startswith(_BRANCHES))
    return float(code.kind is Kind.NUMBER or (code.kind is Kind.OPERATOR and code.label != "="))
