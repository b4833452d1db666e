"""The heuristics for C#. The first seven have the names of JavaScript's."""

from collections.abc import Mapping

from mutaflow.languages.dotnet.extras.operators import calls, omissions, values
from mutaflow.languages.dotnet.extras.operators.code import Operator

__all__ = ["OPERATORS", "Operator"]

OPERATORS: Mapping[str, Operator] = {
    "NumberLiteralValue": values.number,
    "CallArgumentTweak": calls.swapped_arguments,
    "AwaitDrop": omissions.await_,
    "SpreadOperandDrop": omissions.spread,
    "ArrayMethodSwap": calls.other_end,
    "PromiseCombinatorSwap": calls.combinator,
    "StringMethodArgSwap": calls.string_search,
    "CharLiteralValue": values.character,
    "NamedConstantValue": values.named_constant,
    "EnumMemberSwap": values.enum_member,
    "StringComparisonSwap": values.string_comparison,
    "TimeUnitSwap": calls.time_unit,
    "CancellationTokenDrop": calls.cancellation,
    "AssignmentDrop": omissions.assignment,
    "InitializerMemberDrop": omissions.initialised_member,
    "NullConditionalDrop": omissions.null_check,
    "MethodCallDrop": omissions.cleaning_call,
    "WideningCastDrop": omissions.widening_cast,
    "ContinueToBreak": omissions.rest_of_the_loop,
}
